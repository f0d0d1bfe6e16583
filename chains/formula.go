package chains

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// A Formula is an expression that stands outside any chain. It has a chain's functions and limits, and names of its own.
type Formula struct {
	// Spells, if set, says whether a text equals a number or a boolean, which in a chain it never does.
	Spells func(text, value any) bool

	expr  Expr
	reads formulaReads
}

// CompileFormula compiles an expression that can read the given names.
func CompileFormula(text string, names ...string) (*Formula, error) {
	if len(text) > maxExprBytes {
		return nil, errors.New("the expression is longer than the limit of 64 KiB")
	}
	tree, err := parser.Parse(maskLongNumbers(text))
	if err != nil {
		return nil, evalError(text, err)
	}
	f := &Formula{expr: Expr{text: text}, reads: formulaReads{paths: map[string][][]string{}}}
	ast.Walk(&tree.Node, &f.reads)
	for _, name := range f.reads.used {
		isFunction := slices.Contains(exprWords(), name) && !slices.Contains(scopeNames(), name) && name != "output"
		if !isFunction && !slices.Contains(names, name) && !slices.Contains(f.reads.declared, name) {
			return nil, fmt.Errorf("unknown name %q: the expression can read %s, and text needs quotes", name, strings.Join(names, ", "))
		}
	}
	for _, name := range f.reads.declared {
		if slices.Contains(names, name) {
			return nil, fmt.Errorf("%q is taken: give the let another name", name)
		}
	}
	f.expr.format1 = func() (*vm.Program, error) { return nil, errors.ErrUnsupported }
	if err := f.expr.compile(asVars(names)); err != nil {
		return nil, evalError(text, err)
	}
	return f, nil
}

// Eval gives the formula's value, with the values of its names.
func (f *Formula) Eval(values map[string]any) (any, error) {
	return f.expr.eval(&Scope{Vars: values, spells: f.Spells})
}

// Reads reports whether the formula uses a name.
func (f *Formula) Reads(name string) bool { return slices.Contains(f.reads.used, name) }

// Paths lists the fields within a name that the formula spells out: for row.a.b, first [a] and then [a b].
// An item of a list is listed as its index. What follows a ?. may be missing, and is not listed.
func (f *Formula) Paths(name string) [][]string { return f.reads.paths[name] }

type formulaReads struct {
	used, declared []string
	paths          map[string][][]string
}

func (r *formulaReads) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		r.declared = append(r.declared, n.Name)
	case *ast.IdentifierNode:
		r.used = append(r.used, n.Value)
	case *ast.MemberNode:
		if path := spelledPath(n); path != nil {
			r.paths[path[0]] = append(r.paths[path[0]], path[1:])
		}
	}
}

// spelledPath gives the name and the keys of a node such as row.a["b"], and nil for any other.
func spelledPath(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return []string{n.Value}
	case *ast.MemberNode:
		base := spelledPath(n.Node)
		if base == nil || n.Optional {
			return nil
		}
		switch key := n.Property.(type) {
		case *ast.StringNode:
			return append(base, key.Value)
		case *ast.IntegerNode:
			return append(base, strconv.Itoa(key.Value))
		}
	}
	return nil
}

// asVars has names read from vars. As names of their own they would be closed to the let of every chain.
type asVars []string

func (names asVars) Visit(node *ast.Node) {
	if name, ok := (*node).(*ast.IdentifierNode); ok && slices.Contains(names, name.Value) {
		ast.Patch(node, &ast.MemberNode{Node: &ast.IdentifierNode{Value: "vars"}, Property: &ast.StringNode{Value: name.Value}})
	}
}
