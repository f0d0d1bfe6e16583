package chains

import (
	"maps"
	"slices"
	"strings"
	"text/template/parse"
)

// A templateSearch sorts a template's reads of secrets, as if its text went to a call.
type templateSearch struct {
	graph *Graph
	reads secretReads
}

func templateSecrets(g *Graph, at *site, isCommand bool) secretReads {
	search := templateSearch{graph: g}
	for _, name := range at.macroVars {
		if g.IsSecret(name) {
			search.reads.add(name, true)
		}
	}
	if t := at.template; t != nil {
		for _, name := range slices.Sorted(maps.Keys(t.trees)) {
			search.visit(t.trees[name].Root, carriage{carries: name == t.name, quotes: isCommand})
		}
	}
	return search.reads
}

func (t *templateSearch) visit(node parse.Node, how carriage) {
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			t.visitAll(n.Nodes, how)
		}
	case *parse.ActionNode:
		t.visit(n.Pipe, how)
	case *parse.IfNode:
		t.visitBranch(&n.BranchNode, how)
	case *parse.RangeNode:
		t.visitBranch(&n.BranchNode, how)
	case *parse.WithNode:
		t.visitBranch(&n.BranchNode, how)
	case *parse.TemplateNode:
		t.visit(n.Pipe, carriage{})
	case *parse.ChainNode:
		t.visit(n.Node, carriage{})
	case *parse.PipeNode:
		if n != nil {
			t.visitPipe(n, how)
		}
	case *parse.FieldNode:
		t.read(n.Ident, how)
	case *parse.VariableNode:
		t.read(n.Ident[1:], how)
	}
}

func (t *templateSearch) visitAll(nodes []parse.Node, how carriage) {
	for _, node := range nodes {
		t.visit(node, how)
	}
}

func (t *templateSearch) visitBranch(n *parse.BranchNode, how carriage) {
	t.visit(n.Pipe, carriage{})
	t.visit(n.List, how)
	t.visit(n.ElseList, how)
}

// visitPipe goes from the last command to the first, since each takes what those before it give.
func (t *templateSearch) visitPipe(pipe *parse.PipeNode, how carriage) {
	how.carries = how.carries && len(pipe.Decl) == 0
	for _, command := range slices.Backward(pipe.Cmds) {
		function, isCall := command.Args[0].(*parse.IdentifierNode)
		if isCall && function.Ident == "index" && len(command.Args) == 3 && command.Args[1].String() == ".vars" {
			if key, literal := command.Args[2].(*parse.StringNode); literal {
				t.read([]string{"vars", key.Text}, how)
				continue
			}
		}
		if isCall {
			how = how.through(function.Ident, command.Args[1:])
		}
		t.visitAll(command.Args, how)
	}
}

// through gives the carriage of a template function's arguments.
func (how carriage) through(function string, args []parse.Node) carriage {
	switch function {
	case "print":
		return how
	case "printf":
		if len(args) > 0 && onlyJoins(args[0]) {
			return how
		}
	case "shellquote", "quote", "squote":
		if how.quotes {
			return how
		}
	case "b64enc":
		return carriage{carries: how.carries && !how.encoded, encoded: true}
	}
	return carriage{}
}

// onlyJoins reports a format that prints its arguments as they are.
func onlyJoins(format parse.Node) bool {
	text, literal := format.(*parse.StringNode)
	return literal && !strings.Contains(strings.NewReplacer("%%", "", "%s", "", "%v", "", "%d", "").Replace(text.Text), "%")
}

func (t *templateSearch) read(path []string, how carriage) {
	switch {
	case len(path) == 0 || path[0] != "vars":
	case len(path) == 1:
		t.reads.whole = true
	case t.graph.IsSecret(path[1]):
		t.reads.add(path[1], how.carries && len(path) == 2)
	}
}
