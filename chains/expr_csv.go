package chains

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr"

	"github.com/catena/catena/internal/sheet"
)

var (
	fromCSVFunction = expr.Function("fromCSV", func(args ...any) (any, error) { return new(evaluation).fromCSV(args), nil }, new(func(any) []any))
	toCSVFunction   = expr.Function("toCSV", func(args ...any) (any, error) { return new(evaluation).toCSV(args), nil },
		new(func(rows any) string), new(func(rows, columns any) string))
)

func (e *evaluation) fromCSV(args []any) any {
	text := e.text(args).(string)
	e.reserve(len(text), 1)
	table, err := sheet.Read(text, sheet.Limits{Rows: MaxValueItems, Cells: MaxValueItems})
	if errors.Is(err, sheet.ErrTooManyRows) || errors.Is(err, sheet.ErrTooManyCells) {
		panic(errBuildsTooMany)
	}
	if err != nil {
		panic(fmt.Errorf("fromCSV: %w", err))
	}
	e.reserveItems(len(table.Rows) * (1 + len(table.Columns)))
	if len(table.Notes) > 0 && e.tell != nil {
		raise(e.tell("fromCSV: " + strings.Join(table.Notes, "; ")))
	}
	return table.Objects()
}

func (e *evaluation) toCSV(args []any) any {
	objects := e.plainList(args[0], "toCSV takes a list of objects")
	rows, fields := make([]map[string]any, len(objects)), map[string]bool{}
	for i, item := range objects {
		row, isObject := item.(map[string]any)
		if !isObject {
			panic(fmt.Errorf("toCSV takes a list of objects, and item %d is %.40q", i+1, Text(item)))
		}
		rows[i] = row
		for field := range row {
			fields[field] = true
		}
	}
	table := sheet.Table{Columns: slices.Sorted(maps.Keys(fields))}
	if len(args) > 1 {
		table.Columns = e.columnsAmong(args[1], table.Columns)
	}
	e.reserveItems(len(rows) * len(table.Columns))
	for _, row := range rows {
		cells := make([]string, len(table.Columns))
		for i, column := range table.Columns {
			cells[i] = Text(row[column])
		}
		table.Rows = append(table.Rows, cells)
	}
	return e.made([]any{table.CSV()})
}

func (e *evaluation) columnsAmong(names any, fields []string) (columns []string) {
	for _, name := range e.plainList(names, "toCSV takes its columns as a list of names") {
		columns = append(columns, Text(name))
	}
	// One column may be a field that no row happens to have, such as error.
	if len(fields) > 0 && !slices.ContainsFunc(columns, func(name string) bool { return slices.Contains(fields, name) }) {
		panic(fmt.Errorf("toCSV: no row has any of the columns %q; the rows have %.200q", columns, Text(fields)))
	}
	return columns
}

func (e *evaluation) plainList(value any, refusal string) []any {
	value, err := plain(e.writable(addressed(value), false))
	raise(err)
	list, isList := value.([]any)
	if !isList {
		panic(fmt.Errorf("%s, not %.40q", refusal, Text(value)))
	}
	return list
}
