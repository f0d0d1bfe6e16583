package chains

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// The functions that [numberPatch] inserts. No expression can spell their names.
const (
	asNumber  = "as number"
	asNumbers = "as numbers"
	isEqual   = "is equal"
)

var exprOptions = sync.OnceValue(func() []expr.Option {
	return []expr.Option{
		expr.Env(&exprEnv{}),
		unary("text", Text),
		unary("lines", lines),
		chunksFunction,
		parseDiffFunction,
		unary("shellquote", shellQuote),
		unary(asNumber, approximate),
		unary(asNumbers, approximateAll),
		expr.Function(isEqual, func(args ...any) (any, error) { return exactlyEqual(args[0], args[1]), nil }, new(func(a, b any) bool)),
		expr.Function("fromJSON", func(args ...any) (any, error) { return DecodeJSON([]byte(Text(args[0]))) }, new(func(any) any)),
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

func approximate(value any) any {
	number, ok := value.(json.Number)
	if !ok {
		return value
	}
	if whole, ok := narrow(number).(int); ok {
		return whole
	}
	float, _ := number.Float64() // out of range gives an infinity, which still compares
	return float
}

func isLongNumber(value any) bool {
	_, ok := value.(json.Number)
	return ok
}

func approximateAll(value any) any {
	list, ok := value.([]any)
	if !ok || !slices.ContainsFunc(list, isLongNumber) {
		return approximate(value)
	}
	numbers := make([]any, len(list))
	for i, item := range list {
		numbers[i] = approximate(item)
	}
	return numbers
}

// exactlyEqual tells apart two long ids that differ in their last digit.
func exactlyEqual(a, b any) bool {
	if isLongNumber(a) || isLongNumber(b) {
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	}
	return runtime.Equal(a, b)
}

// numberPatch makes a [json.Number], which is a string to the library, act as
// a number wherever one is computed with. Elsewhere it keeps its digits.
type numberPatch struct{}

func (numberPatch) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			convert(&n.Node, asNumber)
		}
	case *ast.BinaryNode:
		patchOperator(node, n)
	case *ast.BuiltinNode:
		patchBuiltin(n)
	}
}

func patchOperator(node *ast.Node, n *ast.BinaryNode) {
	switch n.Operator {
	case "==", "!=":
		if !mayBeLongNumber(n.Left) || !mayBeLongNumber(n.Right) {
			convert(&n.Left, asNumber)
			convert(&n.Right, asNumber)
			return
		}
		ast.Patch(node, call(isEqual, n.Left, n.Right))
		if n.Operator == "!=" {
			ast.Patch(node, &ast.UnaryNode{Operator: "!", Node: *node})
		}
	case "+", "-", "*", "/", "%", "**", "^", "<", "<=", ">", ">=":
		convert(&n.Left, asNumber)
		convert(&n.Right, asNumber)
	}
}

func patchBuiltin(n *ast.BuiltinNode) {
	switch n.Name {
	case "abs", "ceil", "floor", "round", "int", "float", "min", "max", "mean", "median", "sum", "sort", "sortBy":
	default:
		return
	}
	for i, argument := range n.Arguments {
		if predicate, ok := argument.(*ast.PredicateNode); ok {
			convert(&predicate.Node, asNumber)
		} else if n.Name != "sortBy" {
			convert(&n.Arguments[i], asNumbers)
		}
	}
}

// mayBeLongNumber reports whether a node's type is known only when it runs.
func mayBeLongNumber(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.NilNode, *ast.UnaryNode:
		return false
	case *ast.BinaryNode:
		return n.Operator == "??"
	}
	return node.Type() == nil || node.Type().Kind() == reflect.Interface
}

func convert(node *ast.Node, function string) {
	if mayBeLongNumber(*node) || function == asNumbers && (*node).Type().Kind() == reflect.Slice {
		ast.Patch(node, call(function, *node))
	}
}

func call(function string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: arguments}
}
