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

// goFunctions are the functions of text/template that stay as they are.
func goFunctions() []string {
	return []string{"and", "or", "not", "call", "index", "len", "print", "println", "html", "js", "urlquery"}
}

var functionNames = sync.OnceValue(func() []string {
	names := append(goFunctions(), "eq", "ne", "lt", "le", "gt", "ge", "printf", "text", "lines", "shellquote")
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

// pureFunction gives a function that reads only its arguments, or nil.
func pureFunction(name string) any {
	switch name {
	case "text":
		return Text
	case "lines":
		return lines
	case "shellquote":
		return shellQuote
	case "printf":
		return printf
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
	if x.Kind() != reflect.String || y.Kind() != reflect.String {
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
			return false, fmt.Errorf("only two numbers or two strings have an order, not %T and %T", a, b)
		}
		return slices.Contains(wanted, order), nil
	}
}

// printf lets %.1f format a JSON number that happened to be whole.
func printf(format string, args ...any) string {
	for i, arg := range args {
		if whole, ok := arg.(int); ok {
			args[i] = wholeNumber(whole)
		}
	}
	return fmt.Sprintf(format, args...)
}

type wholeNumber int

func (n wholeNumber) Format(state fmt.State, verb rune) {
	var value any = int(n)
	if strings.ContainsRune("eEfFgG", verb) {
		value = float64(n)
	}
	_, _ = fmt.Fprintf(state, fmt.FormatString(state, verb), value) // it writes to memory
}
