package chains

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

const maxExprBytes = 64 << 10

// An exprRole is the field that an expression stands in.
type exprRole int

const (
	valueExpr     exprRole = iota // expr
	conditionExpr                 // if
	objectExpr                    // args_expr
	varsExpr                      // vars
	listExpr                      // over
)

func (s *site) compileExpr(text string, role exprRole) *Expr {
	compiled := &Expr{text: text}
	s.isExpr, s.keys.open = true, true
	if len(text) > maxExprBytes {
		s.report(problem{message: "the expression is longer than the limit of 64 KiB", hint: "split it over several eval tasks"})
		return compiled
	}
	tree, err := parser.Parse(text)
	if err != nil {
		s.report(exprProblem(text, err))
		return compiled
	}
	s.keys = keysOf(tree.Node, text)
	names := exprNames{site: s, text: text, role: role, declared: map[string]bool{}, paths: map[ast.Node]*access{}}
	if !names.check(tree) {
		return compiled
	}
	options := append(slices.Clip(exprOptions()), expr.Patch(numberPatch{}))
	if compiled.program, err = expr.Compile(text, options...); err != nil {
		s.report(exprProblem(text, err))
		return compiled
	}
	s.checkResult(compiled.program.Node().Type(), role)
	compiled.selects = selects(tree.Node, true)
	return compiled
}

func (s *site) checkResult(result reflect.Type, role exprRole) {
	switch {
	case result == nil || result.Kind() == reflect.Interface:
	case role == conditionExpr && result.Kind() != reflect.Bool:
		s.report(problem{message: `"if" must give true or false`, hint: "compare the value, as in len(output) > 0"})
	case role == objectExpr && result.Kind() != reflect.Map:
		s.report(problem{message: `"args_expr" must give an object`, hint: "name each argument, as in {path: input}"})
	case role == varsExpr && result.Kind() != reflect.Map:
		s.report(problem{message: `"vars" must give an object`, hint: "name each variable, as in {threshold: 4}"})
	case role == listExpr && result.Kind() != reflect.Slice:
		s.report(problem{message: `"over" must give a list`, hint: "split a text with lines(…), or write the items as [1, 2]"})
	}
}

func keysOf(node ast.Node, text string) (keys objectKeys) {
	object, ok := node.(*ast.MapNode)
	if !ok {
		return objectKeys{open: true}
	}
	for _, pair := range object.Pairs {
		if key, literal := pair.(*ast.PairNode).Key.(*ast.StringNode); literal {
			keys.known = append(keys.known, reference{key.Value, byteOffset(text, key.Location().From)})
		} else {
			keys.open = true
		}
	}
	return keys
}

// selects reports whether a node is a path such as tasks.a.b[0]. All of
// "tasks" is not one, since the run goes on changing that map.
func selects(node ast.Node, whole bool) bool {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return !whole || n.Value != "tasks"
	case *ast.MemberNode:
		return selects(n.Node, false)
	}
	return false
}

func exprProblem(text string, err error) problem {
	p := problem{message: "expression: " + err.Error(), hint: "this field is an expr-lang expression, such as len(tasks.list) > 0"}
	if located := (*file.Error)(nil); errors.As(err, &located) {
		p.message, p.offset = "expression: "+located.Message, byteOffset(text, located.From)
	}
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "{{"):
		p.hint = "an expression is not a template: write input, not {{.input}}"
	case strings.Contains(p.message, `Operator(":")`) && strings.Contains(text[:p.offset], "{"):
		p.hint = "an object made for each item needs parentheses, as in map(list, ({name: .name}))"
	}
	return p
}

// evalError puts an error on one line, without the library's drawing.
func evalError(err error) error {
	if located := (*file.Error)(nil); errors.As(err, &located) {
		if located.Message == "memory budget exceeded" {
			located.Message = "more than the limit of 10,000,000 items would be built"
		}
		return fmt.Errorf("%s, at %d:%d of the expression", located.Message, located.Line, located.Column+1)
	}
	return err
}

func byteOffset(text string, runes int) int {
	for offset := range text {
		if runes <= 0 {
			return offset
		}
		runes--
	}
	return len(text)
}
