package lua

import (
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/catena/catena/schemas"
)

// maxField bounds the names and descriptions that editors are sent.
const maxField = 4 << 10

// fields reads the table that a function was given. A mistake in it is raised.
type fields struct {
	L     *glua.LState
	of    string
	table *glua.LTable
}

func fieldsOf(L *glua.LState, of string, value glua.LValue, known string) fields {
	table, ok := value.(*glua.LTable)
	if !ok {
		L.RaiseError("%s takes a table, not a %s", of, value.Type())
	}
	names := strings.Fields(known)
	table.ForEach(func(key, _ glua.LValue) {
		if name := key.String(); !slices.Contains(names, name) {
			L.RaiseError("%s", strings.TrimSpace("the key \""+clip(name)+"\" of "+of+" "+outsideSubset+"; "+suggest(clip(name), names)))
		}
	})
	return fields{L, of, table}
}

func clip(name string) string { return name[:min(len(name), 100)] }

func suggest(name string, known []string) string {
	if hint := schemas.Suggest(name, known); hint != "" {
		return hint
	}
	return "it takes " + strings.Join(known, ", ")
}

func (f fields) fail(key, problem string) { f.L.RaiseError("%q of %s %s", key, f.of, problem) }

// get gives nil, or a value of the type.
func (f fields) get(key string, want glua.LValueType) glua.LValue {
	value := f.table.RawGetString(key)
	if value != glua.LNil && value.Type() != want {
		f.fail(key, "must be a "+want.String()+", not a "+value.Type().String())
	}
	return value
}

func (f fields) text(key string) string {
	text := glua.LVAsString(f.get(key, glua.LTString))
	if len(text) > maxField {
		f.fail(key, "is longer than 4 KiB")
	}
	return text
}

func (f fields) requiredText(key string) string {
	if f.text(key) == "" {
		f.fail(key, "is missing")
	}
	return f.text(key)
}

func (f fields) flag(key string, fallback bool) bool {
	if value, given := f.get(key, glua.LTBool).(glua.LBool); given {
		return bool(value)
	}
	return fallback
}

func (f fields) function(key string) *glua.LFunction {
	function, _ := f.get(key, glua.LTFunction).(*glua.LFunction)
	return function
}

func (f fields) list(key string) []glua.LValue {
	table, given := f.get(key, glua.LTTable).(*glua.LTable)
	if !given {
		return nil
	}
	items, isList := itemsOf(table)
	if !isList || len(items) > maxRegistered {
		f.fail(key, "must be a list, and not a long one")
	}
	return items
}

func itemsOf(table *glua.LTable) (items []glua.LValue, isList bool) {
	isList = true
	table.ForEach(func(key, item glua.LValue) {
		items = append(items, item)
		isList = isList && key == glua.LNumber(len(items))
	})
	return items, isList
}
