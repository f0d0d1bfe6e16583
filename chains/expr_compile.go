package chains

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	bytecode "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/optimizer"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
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
	folderExpr                    // dir
)

func (s *site) compileExpr(text string, role exprRole) *Expr {
	compiled := &Expr{text: text, field: s.field()}
	s.expr, s.isExpr, s.keys.open = compiled, true, true
	if len(text) > maxExprBytes {
		s.report(problem{message: "the expression is longer than the limit of 64 KiB", hint: "split it over several eval tasks"})
		return compiled
	}
	tree, err := parser.Parse(maskLongNumbers(text))
	if err != nil {
		s.report(exprProblem(text, err))
		return compiled
	}
	s.keys = keysOf(tree.Node, text)
	names := exprNames{site: s, text: text, role: role, declared: map[string]bool{}, paths: map[ast.Node]*access{}}
	if !names.check(tree) {
		return compiled
	}
	compiled.uses = names.scopeUse()
	compiled.format1 = sync.OnceValues(func() (*vm.Program, error) { return compileFormat1(text) })
	if err := compiled.compile(); err != nil {
		s.report(exprProblem(text, err))
		return compiled
	}
	s.checkResult(compiled.program.Node().Type(), role)
	compiled.selects = selects(tree.Node, true)
	return compiled
}

// compile is [expr.Compile] with the [rewriter] between the check and the machine code.
func (e *Expr) compile(patches ...ast.Visitor) error {
	config := conf.CreateNew()
	for _, option := range exprOptions() {
		option(config)
	}
	tree, err := parser.ParseWithConfig(maskLongNumbers(e.text), config)
	if err != nil {
		return err
	}
	ast.Walk(&tree.Node, letRenamer{})
	for _, patch := range patches {
		ast.Walk(&tree.Node, patch)
	}
	if _, err := checker.Check(tree, config); err != nil {
		// Format 1 knew less of some types, and the chain of a stored run must compile.
		if _, stillWrong := e.format1(); stillWrong != nil {
			return err
		}
	}
	ast.Walk(&tree.Node, &rewriter{source: []rune(e.text), config: config})
	if err := optimizer.Optimize(&tree.Node, config); err != nil {
		return err
	}
	e.program, err = bytecode.Compile(tree, config)
	return err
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
	case role == folderExpr && result.Kind() != reflect.String:
		s.report(problem{message: `"dir" must give a folder's path`, hint: "write it in quotes, as in 'services/api'"})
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
func evalError(text string, err error) error {
	located, ok := errors.AsType[*file.Error](err)
	if !ok {
		return err
	}
	cause := located.Unwrap()
	switch {
	case located.Message == "memory budget exceeded":
		cause = errBuildsTooMany
	case cause == nil:
		cause = errors.New(located.Message)
	}
	message := fmt.Sprintf("%v, at %d:%d of the expression", cause, located.Line, located.Column+1)
	return &offsetError{message, cause, byteOffset(text, located.From)}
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
