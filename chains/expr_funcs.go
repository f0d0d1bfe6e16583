package chains

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
)

// exprOptions declare the functions. The [rewriter] gives some of them a body that keeps to the limits.
var exprOptions = sync.OnceValue(func() []expr.Option {
	return []expr.Option{
		expr.Env(&exprEnv{}),
		unary("text", Text),
		unary("lines", lines),
		chunksFunction,
		parseDiffFunction,
		fromCSVFunction,
		toCSVFunction,
		unary("shellquote", shellQuote),
		expr.Function("fromJSON", func(args ...any) (any, error) { return decodeJSON([]byte(Text(args[0])), lossless) }, new(func(any) any)),
		inKeyOrder("keys", func(key, _ any) any { return key }),
		inKeyOrder("values", func(_, value any) any { return value }),
		inKeyOrder("toPairs", func(key, value any) any { return []any{key, value} }),
	}
})

func unary[T any](name string, function func(any) T) expr.Option {
	return expr.Function(name, func(args ...any) (any, error) { return function(addressed(args[0])), nil }, function)
}

// inKeyOrder replaces a function that lists a map in Go's random order.
func inKeyOrder(name string, entry func(key, value any) any) expr.Option {
	return expr.Function(name, func(args ...any) (any, error) {
		object := reflect.ValueOf(args[0])
		if object.Kind() != reflect.Map {
			return nil, fmt.Errorf("%s takes an object, not %T", name, args[0])
		}
		keys := object.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return compareKeys(a.Interface(), b.Interface()) })
		entries := make([]any, len(keys))
		for i, key := range keys {
			entries[i] = entry(key.Interface(), object.MapIndex(key).Interface())
		}
		return entries, nil
	}, new(func(any) []any))
}

// compareKeys is a total order, since groupBy makes keys of any type.
func compareKeys(a, b any) int {
	if reflect.TypeOf(a) != reflect.TypeOf(b) {
		return strings.Compare(fmt.Sprintf("%T", a), fmt.Sprintf("%T", b))
	}
	if order, ok := compare(a, b); ok {
		return order
	}
	return strings.Compare(Text(a), Text(b))
}
