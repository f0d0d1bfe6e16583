package chains

import (
	"reflect"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"
)

// compileFormat1 compiles an expression with the library's own arithmetic. A
// step from a record of format 1 must compute what it did then, to the last
// digit, or its run would take another branch than the one that is stored.
func compileFormat1(text string) (*vm.Program, error) {
	return expr.Compile(text, append(slices.Clip(exprOptions()),
		unary(asNumber, approximate),
		unary(asNumbers, approximateAll),
		expr.Function(isEqual, func(args ...any) (any, error) { return exactlyEqual(args[0], args[1]), nil }, new(func(a, b any) bool)),
		expr.Patch(letRenamer{}),
		expr.Patch(numberPatch{}),
	)...)
}

// The functions that [numberPatch] inserts. No expression can spell their names.
const (
	asNumber  = "as number"
	asNumbers = "as numbers"
	isEqual   = "is equal"
)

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
