package cli

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/internal/sheet"
)

const errorField = "error"

// A record is one row of the output: an item of the result, and the input that it is known to come from, or nil.
type record struct{ input, result any }

// A column is a name and what it holds of each record.
type column struct {
	name string
	cell func(record) any
}

// tableOf gives the input's columns, the result's fields and the errors. No column is lost to a
// clash of names: the input's keeps its name, and the result's is left out only if it repeats the input.
// order is that of the input's columns, if they have one.
func tableOf(records []record, order []string) *sheet.Table {
	liftInputs(records, order)
	columns := columnsOf(records, "input", order, func(r record) any { return r.input })
	if len(records) == 0 {
		for _, name := range order {
			columns = append(columns, column{name: name})
		}
	}
	table, taken := &sheet.Table{}, map[string]bool{}
	for _, c := range columns {
		taken[c.name] = true
	}
	added := slices.DeleteFunc(columnsOf(records, "result", order, func(r record) any { return r.result }), func(c column) bool {
		return c.name == errorField || repeatsInput(records, c)
	})
	added = append(added, column{errorField, errorOf})
	clashes := maps.Clone(taken)
	for _, c := range added {
		taken[c.name] = true
	}
	for _, c := range added {
		if name := c.name; clashes[name] {
			c.name = sheet.FreeName("result_"+name, taken)
			table.Notes = append(table.Notes, fmt.Sprintf("the input has a column %q, so the result's is %q", name, c.name))
		}
		columns = append(columns, c)
	}
	for _, c := range columns {
		table.Columns = append(table.Columns, c.name)
	}
	for _, r := range records {
		cells := make([]string, len(columns))
		for i, c := range columns {
			cells[i] = chains.Text(c.cell(r))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// columnsOf gives a column for each field of one side of the records, and one named whole for what is no object.
// Those in order come first, and the rest by name.
func columnsOf(records []record, whole string, order []string, side func(record) any) (columns []column) {
	fields, hasOthers := map[string]bool{}, false
	for _, r := range records {
		object, isObject := side(r).(map[string]any)
		hasOthers = hasOthers || !isObject && side(r) != nil
		for name := range object {
			fields[name] = true
		}
	}
	rank := map[string]int{}
	for i, name := range order {
		rank[name] = i - len(order)
	}
	names := slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return cmp.Or(cmp.Compare(rank[a], rank[b]), strings.Compare(a, b)) })
	for _, name := range names {
		columns = append(columns, column{name, func(r record) any { return fieldOf(side(r), name) }})
	}
	if hasOthers {
		columns = append(columns, column{sheet.FreeName(whole, fields), func(r record) any {
			if _, isObject := side(r).(map[string]any); isObject {
				return nil
			}
			return side(r)
		}})
	}
	return columns
}

func fieldOf(value any, name string) any {
	object, _ := value.(map[string]any)
	return object[name]
}

// repeatsInput reports whether a column of the result holds nothing but the input's column of that name, or the whole input.
func repeatsInput(records []record, c column) bool {
	repeats := false
	for _, r := range records {
		cell := c.cell(r)
		if cell == nil {
			continue
		}
		_, resultIsObject := r.result.(map[string]any)
		repeats = resultIsObject && (reflect.DeepEqual(cell, fieldOf(r.input, c.name)) || isEcho(c.name, cell, r.input))
		if !repeats {
			return false
		}
	}
	return repeats
}

// isEcho is false for a text under a name of its own: a spelling that was right already is still an answer.
func isEcho(name string, cell, input any) bool {
	_, isObject := input.(map[string]any)
	return (isObject || name == "item" || name == "input") && reflect.DeepEqual(cell, input)
}

// errorOf leaves out an error that the result has only copied from its input.
func errorOf(r record) any {
	result, _ := r.result.(map[string]any)
	if hasKeysOf(result, r.input) && reflect.DeepEqual(result[errorField], fieldOf(r.input, errorField)) {
		return nil
	}
	return result[errorField]
}

func hasKeysOf(object map[string]any, other any) bool {
	fields, _ := other.(map[string]any)
	for name := range fields {
		if _, has := object[name]; !has {
			return false
		}
	}
	return true
}

// liftInputs pairs records whose results carry their own row in one field, as after a filter or a sort.
func liftInputs(records []record, columns []string) {
	if len(records) == 0 || len(columns) == 0 || records[0].input != nil {
		return
	}
	first, _ := records[0].result.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(first)) {
		if slices.ContainsFunc(records, func(r record) bool { return !isRow(fieldOf(r.result, name), columns) }) {
			continue
		}
		for i, r := range records {
			records[i].input = fieldOf(r.result, name)
		}
		return
	}
}

func isRow(value any, columns []string) bool {
	object, _ := value.(map[string]any)
	return len(object) == len(columns) && !slices.ContainsFunc(columns, func(name string) bool { return object[name] == nil })
}
