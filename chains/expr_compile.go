package chains

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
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

var exprWords = sync.OnceValue(func() []string {
	return slices.Concat(scopeNames(), []string{"output", "text", "lines", "shellquote"}, builtin.Names)
})

// exprNames finds every unknown name, where the library stops at the first.
type exprNames struct {
	site     *site
	text     string
	role     exprRole
	declared map[string]bool // by let
	used     []*ast.IdentifierNode
	paths    map[ast.Node]*access
	items    []*access // reads of # that no predicate has claimed yet
}

func (n *exprNames) Visit(node *ast.Node) {
	switch v := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		n.declared[v.Name] = true
	case *ast.IdentifierNode:
		n.used = append(n.used, v)
		switch v.Value {
		case "output", "previous_output", "last_error", "index":
			n.start(&n.site.reads, v, n.reference(v.Value, v))
		}
	case *ast.BuiltinNode:
		if v.Name == "now" {
			n.site.needs |= NeedClock
		}
		n.readItems(v)
	case *ast.PointerNode:
		if v.Name == "" {
			n.start(&n.items, v, n.reference("#", v))
		}
	case *ast.MemberNode:
		n.member(v)
	}
}

// readItems turns what a predicate reads of # into reads of the list that it is
// given. Nodes are visited inside out, so inner predicates have taken theirs.
func (n *exprNames) readItems(call *ast.BuiltinNode) {
	if len(call.Arguments) < 2 {
		return
	}
	predicate, ok := call.Arguments[1].(*ast.PredicateNode)
	if !ok {
		return
	}
	var own []*access
	ast.Find(predicate, func(node ast.Node) bool {
		if i := slices.Index(n.items, n.paths[node]); i >= 0 {
			own, n.items = append(own, n.items[i]), slices.Delete(n.items, i, i+1)
		}
		return false
	})
	list := n.paths[call.Arguments[0]]
	if list == nil || !slices.Contains(n.site.tasks, list) {
		return
	}
	for _, item := range own {
		fields := slices.Concat(list.fields, []reference{{offset: item.offset}}, item.fields)
		n.site.itemReads = append(n.site.itemReads, &access{reference: list.reference, fields: fields})
	}
}

func (n *exprNames) reference(name string, node ast.Node) reference {
	return reference{name, byteOffset(n.text, node.Location().From)}
}

// start begins a path, which the members around its node then extend.
func (n *exprNames) start(list *[]*access, node ast.Node, name reference) {
	n.paths[node] = &access{reference: name}
	*list = append(*list, n.paths[node])
}

func (n *exprNames) member(m *ast.MemberNode) {
	key, isKey := m.Property.(*ast.StringNode)
	_, isItem := m.Property.(*ast.IntegerNode)
	var name string
	if isKey {
		name = key.Value
	}
	base, named := m.Node.(*ast.IdentifierNode)
	switch path := n.paths[m.Node]; {
	case m.Method || !isKey && !isItem:
	case named && isKey && base.Value == "tasks":
		n.start(&n.site.tasks, m, n.reference(name, key))
	case named && isKey && base.Value == "vars":
		n.start(&n.site.vars, m, n.reference(name, key))
	case path != nil:
		path.needed = path.needed || path.fields == nil && !m.Optional
		path.fields, n.paths[m] = append(path.fields, n.reference(name, m.Property)), path
	}
}

func (n *exprNames) check(tree *parser.Tree) (ok bool) {
	ast.Walk(&tree.Node, n)
	n.site.reads = slices.DeleteFunc(n.site.reads, func(read *access) bool { return n.declared[read.name] })
	before := len(n.site.problems)
	for _, use := range n.used {
		switch name := use.Value; {
		case n.declared[name]:
		case name == "now":
			n.site.needs |= NeedClock
		case name == "output" && n.role != conditionExpr:
			n.site.report(problem{offset: byteOffset(n.text, use.Location().From),
				message: `"output" is set only in a branch's "if"`, hint: "use previous_output or tasks.ID"})
		case !slices.Contains(exprWords(), name):
			n.site.report(problem{offset: byteOffset(n.text, use.Location().From), word: name, candidates: exprWords(),
				message: fmt.Sprintf("unknown name %q", name),
				hint:    `a task's output is tasks.ID, or tasks["my-task"] for an id with a hyphen; text needs quotes`})
		}
	}
	return len(n.site.problems) == before
}
