package chains

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/sprig/v3"
)

var sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)

// goFunctions are the functions of text/template that keep their meaning.
func goFunctions() []string {
	return []string{"and", "or", "not", "call", "index", "len", "print", "println", "html", "js", "urlquery"}
}

var functionNames = sync.OnceValue(func() []string {
	names := append(goFunctions(), "eq", "ne", "lt", "le", "gt", "ge", "printf", "text", "lines", "shellquote", "raw")
	for _, name := range slices.Sorted(maps.Keys(sprigFunctions())) {
		if refusedFunction(name) == "" {
			names = append(names, name)
		}
	}
	return names
})

// refusedFunction says why a Sprig function is left out, or gives "".
func refusedFunction(name string) string {
	switch name {
	case "env", "expandenv":
		return "it reads the environment"
	case "getHostByName":
		return "it reads the network"
	case "bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey":
		return "it draws secret random bytes, which a resumed run could not repeat"
	}
	return ""
}

// function gives the function of a name. Sprig's own serves where it is exact,
// fails on what it cannot do, and takes no longer than its result is large.
func (r *renderer) function(name string) any {
	families := [...]func(*renderer, string) any{
		(*renderer).choiceFunction, (*renderer).textFunction, (*renderer).collectionFunction,
		(*renderer).numberFunction, (*renderer).patternFunction, (*renderer).scopedFunction,
	}
	for _, family := range families {
		if function := family(r, name); function != nil {
			return function
		}
	}
	if function := characterFunction(name); function != nil {
		return function
	}
	if reportsErrors := sprigFunctions()["must"+strings.ToUpper(name[:1])+name[1:]]; reportsErrors != nil {
		return reportsErrors
	}
	return pureFunction(name)
}

// plainName gives the name of the function that a name is another spelling of.
// Sprig's "must" forms are those that report errors, as all do here.
func plainName(name string) string {
	if rest, ok := strings.CutPrefix(name, "must"); ok {
		rest = strings.TrimPrefix(rest, "_")
		name = strings.ToLower(rest[:1]) + rest[1:]
	}
	switch name {
	case "push":
		return "append"
	case "tuple":
		return "list"
	case "biggest":
		return "max"
	case "toRawJson":
		return "toJson"
	case "toString":
		return "text"
	case "date_modify":
		return "dateModify"
	case "date_in_zone":
		return "dateInZone"
	}
	return name
}

// pureFunction gives a function that reads only its arguments, or nil.
func pureFunction(name string) any {
	switch name {
	case "text", "raw":
		return Text
	case "lines":
		return lines
	case "shellquote":
		return shellQuote
	case "printf":
		return format1Printf
	case "set":
		return setKey
	case "merge", "mustMerge":
		return mergeCopies("mustMerge")
	case "mergeOverwrite", "mustMergeOverwrite":
		return mergeCopies("mustMergeOverwrite")
	case "keys":
		return sortedKeys
	case "values":
		return sortedValues
	case "eq":
		return func(a, b any, more ...any) bool {
			return equal(a, b) || slices.ContainsFunc(more, func(c any) bool { return equal(a, c) })
		}
	case "ne":
		return func(a, b any) bool { return !equal(a, b) }
	case "lt":
		return ordering(-1)
	case "le":
		return ordering(-1, 0)
	case "gt":
		return ordering(1)
	case "ge":
		return ordering(0, 1)
	}
	return sprigFunctions()[name]
}

func sortedKeys(objects ...map[string]any) []string {
	keys := []string{}
	for _, object := range objects {
		keys = append(keys, slices.Sorted(maps.Keys(object))...)
	}
	return keys
}

func sortedValues(object map[string]any) []any {
	values := make([]any, 0, len(object))
	for _, key := range sortedKeys(object) {
		values = append(values, object[key])
	}
	return values
}

// compare stands in for Go's comparisons, which refuse an int beside a float.
// A chain's author cannot know which of the two a JSON number became.
func compare(a, b any) (order int, ok bool) {
	if order, ok := compareNumbers(a, b); ok {
		return order, true
	}
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	if x.Kind() != reflect.String || y.Kind() != reflect.String || isNumber(a) || isNumber(b) {
		return 0, false
	}
	return strings.Compare(x.String(), y.String()), true
}

func equal(a, b any) bool {
	if order, ok := compare(a, b); ok {
		return order == 0
	}
	return reflect.DeepEqual(a, b)
}

func ordering(wanted ...int) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		order, ok := compare(a, b)
		if !ok {
			return false, fmt.Errorf("only two numbers or two strings have an order, not %s and %s", describeValue(a), describeValue(b))
		}
		return slices.Contains(wanted, order), nil
	}
}
