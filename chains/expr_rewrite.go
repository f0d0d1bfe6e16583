package chains

import (
	"regexp"
	"slices"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
)

// replacements are the operations for the library's operators and functions of the same names.
var replacements = sync.OnceValue(func() map[string]operation {
	type e = *evaluation
	return map[string]operation{
		"+": e.add, "-": arithmetic("-"), "*": arithmetic("*"), "/": arithmetic("/"), "%": arithmetic("%"),
		"**": arithmetic("**"), "^": arithmetic("**"),
		"==": e.isEqual, "!=": e.isUnequal, "in": e.isIn, "matches": e.matches,
		"<": ordered(-1), "<=": ordered(-1, 0), ">": ordered(1), ">=": ordered(0, 1),

		"abs": e.abs, "int": e.toInt, "float": e.toFloat, "type": e.typeOf, "log2": e.log2,
		"ceil": rounding("ceil"), "floor": rounding("floor"), "round": rounding("round"),
		"min": extreme("min", -1), "max": extreme("max", 1), "mean": e.mean, "median": e.median,

		"sort": e.sort, "uniq": e.uniq, "flatten": e.flatten, "concat": e.concat,
		"reverse": making("reverse"), "merge": making("merge"), "fromPairs": e.fromPairs,

		"repeat": e.repeat, "replace": e.replace, "join": e.join, "split": splitting("split"), "splitAfter": splitting("splitAfter"),
		"trim": e.trim, "contains": e.contains, "indexOf": e.indexOf, "lastIndexOf": e.lastIndexOf,
		"upper": making("upper"), "lower": making("lower"), "toBase64": making("toBase64"), "fromBase64": e.fromBase64,
		"string": e.toString, "toJSON": e.toJSON, "fromJSON": e.fromJSON, "toCSV": e.toCSV, "fromCSV": e.fromCSV,
		"text": e.text, "lines": e.lines, "shellquote": e.shellQuote,
	}
})

// A rewriter turns a checked tree into one that keeps every digit of a number,
// stays within the limits and can be stopped. The library's machine has no hook
// for these, so each node that computes, builds or loops becomes a call of an
// [operation]. A new node has the type of the one that it replaces, and the
// tree is not checked again.
type rewriter struct {
	source []rune
	config *conf.Config
}

func (r *rewriter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.FloatNode, *ast.IntegerNode:
		keepLiteral(node, r.source)
	case *ast.UnaryNode:
		if _, literal := n.Node.(*ast.IntegerNode); n.Operator == "-" && !literal {
			r.replace(node, "negate", (*evaluation).negate, n.Node)
		}
	case *ast.BinaryNode:
		r.operator(node, n)
	case *ast.MemberNode:
		r.operands(&n.Property)
	case *ast.SliceNode:
		r.replace(node, "slice", (*evaluation).slice, n.Node, orNil(n.From), orNil(n.To))
	case *ast.BuiltinNode:
		if builtin.Builtins[builtin.Index[n.Name]].Predicate {
			r.loop(node, n)
		} else {
			r.function(node, n.Name, n.Arguments)
		}
	case *ast.CallNode:
		name := ""
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			name = callee.Value
		}
		r.function(node, name, n.Arguments)
		if replacements()[name] == nil {
			r.replace(node, "made", (*evaluation).made, n)
		}
	}
}

func orNil(node ast.Node) ast.Node {
	if node == nil {
		return &ast.NilNode{}
	}
	return node
}

func (r *rewriter) operator(node *ast.Node, n *ast.BinaryNode) {
	span, isRange := n.Right.(*ast.BinaryNode)
	if n.Operator == "in" && isRange && span.Operator == ".." {
		r.replace(node, "in range", (*evaluation).isInRange, n.Left, span.Left, span.Right)
		return
	}
	if n.Operator == "+" && isCallOf(n.Left, "+", "extend") {
		r.replace(node, "extend", (*evaluation).extend, n.Left, n.Right)
		return
	}
	if pattern, constant := n.Right.(*ast.StringNode); constant && n.Operator == "matches" {
		if compiled, err := regexp.Compile(pattern.Value); err == nil {
			n.Right = &ast.ConstantNode{Value: compiled}
		}
	}
	switch replacement := replacements()[n.Operator]; {
	case replacement != nil:
		r.replace(node, n.Operator, replacement, n.Left, n.Right)
	case slices.Contains([]string{"..", "startsWith", "endsWith"}, n.Operator):
		r.operands(&n.Left, &n.Right)
	}
}

func (r *rewriter) function(node *ast.Node, name string, arguments []ast.Node) {
	switch replacement := replacements()[name]; {
	case replacement != nil:
		r.replace(node, name, replacement, arguments...)
	case name != "first" && name != "last": // these only pick, and end a filter early
		for i := range arguments {
			r.operands(&arguments[i])
		}
	}
}

func (r *rewriter) loop(node *ast.Node, n *ast.BuiltinNode) {
	if len(n.Arguments) == 1 { // sum(list) or count(list)
		n.Arguments = append(n.Arguments, &ast.PredicateNode{Node: &ast.PointerNode{}})
	}
	r.replace(&n.Arguments[0], "begin loop", (*evaluation).beginLoop, n.Arguments[0])
	body := &n.Arguments[1].(*ast.PredicateNode).Node
	switch n.Name {
	case "sum": // the library's adds with its own +
		n.Name, n.Arguments = "reduce", append(n.Arguments, &ast.IntegerNode{})
		r.replace(body, "+", (*evaluation).add, *body, &ast.PointerNode{Name: "acc"})
	case "groupBy":
		r.replace(&n.Arguments[0], "made", (*evaluation).made, n.Arguments[0])
		r.operands(body)
	}
	arguments := []ast.Node{r.call("begin item", (*evaluation).beginItem), *body}
	if n.Name == "reduce" {
		arguments = append(arguments, &ast.PointerNode{Name: "acc"})
	}
	r.replace(body, "end item", (*evaluation).endItem, arguments...)
	if n.Name == "sortBy" { // the library's sorts with its own <
		order := n.Arguments[2:]
		n.Name, n.Arguments = "map", n.Arguments[:2]
		r.replace(body, "with key", (*evaluation).withKey, *body, &ast.PointerNode{})
		r.replace(node, "sortBy", (*evaluation).sortByKey, append([]ast.Node{n}, order...)...)
	}
}

// operands passes what the library is left to work on through [evaluation.operand].
func (r *rewriter) operands(nodes ...*ast.Node) {
	for _, node := range nodes {
		switch (*node).(type) {
		case *ast.StringNode, *ast.IntegerNode:
		default:
			r.replace(node, "operand", (*evaluation).operand, *node)
		}
	}
}

func (r *rewriter) replace(node *ast.Node, name string, do operation, arguments ...ast.Node) {
	replacement := r.call(name, do, arguments...)
	replacement.SetNature(*(*node).Nature())
	ast.Patch(node, replacement)
}

// operationPrefix has a space, so that no expression can spell an operation's name.
const operationPrefix = "operation "

func (r *rewriter) call(name string, do operation, arguments ...ast.Node) ast.Node {
	name = operationPrefix + name
	r.config.Functions[name] = &builtin.Function{Name: name, Func: func(args ...any) (any, error) {
		return do(&args[0].(*exprEnv).evaluation, args[1:]), nil
	}}
	return call(name, append([]ast.Node{&ast.IdentifierNode{Value: "$env"}}, arguments...)...)
}

func call(function string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: arguments}
}

func isCallOf(node ast.Node, operations ...string) bool {
	called, ok := node.(*ast.CallNode)
	return ok && slices.ContainsFunc(operations, func(name string) bool {
		callee, named := called.Callee.(*ast.IdentifierNode)
		return named && callee.Value == operationPrefix+name
	})
}
