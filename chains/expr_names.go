package chains

import (
	"fmt"
	"slices"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/parser"
)

var exprWords = sync.OnceValue(func() []string {
	return slices.Concat(scopeNames(), []string{"output", "text", "lines", "shellquote", "chunks", "parseDiff", "fromCSV", "toCSV"}, builtin.Names)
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

// scopeUse is for after [exprNames.check].
func (n *exprNames) scopeUse() (use scopeUse) {
	mentions := 0
	for _, name := range n.used {
		use.names = append(use.names, name.Value)
		if name.Value == "tasks" {
			mentions++
		}
	}
	for _, read := range n.site.tasks {
		use.tasks = append(use.tasks, read.name)
	}
	use.anyTask = mentions > len(use.tasks)
	return use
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
