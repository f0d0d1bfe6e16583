package chains

import (
	"bytes"
	"errors"
	"slices"
	"text/template/parse"

	"github.com/catena/catena/chains/internal/shellline"
)

// wholeLines gives the actions that are all that a template prints, when they
// are reached. The template's shape decides, so that no value can become the
// line because another happens to be empty.
func (t *Template) wholeLines() []*parse.ActionNode {
	if t.trees == nil {
		return nil
	}
	return wholeLinesOf(t.trees[t.name].Root)
}

func wholeLinesOf(list *parse.ListNode) []*parse.ActionNode {
	switch n := onlyPrinted(list).(type) {
	case *parse.IfNode:
		return append(wholeLinesOf(n.List), wholeLinesOf(n.ElseList)...)
	case *parse.WithNode:
		return append(wholeLinesOf(n.List), wholeLinesOf(n.ElseList)...)
	case *parse.ActionNode:
		return []*parse.ActionNode{n}
	}
	return nil
}

// A lineKind says what an action that is a whole command line stands for.
type lineKind uint8

const (
	lineAsGiven   lineKind = iota + 1 // one value, which is the line
	lineFormatted                     // a printf, whose format is the author's text
	lineJoined                        // values and text that cannot be told apart
)

var errJoinedLine = errors.New("this action joins values into a whole command line, where they cannot stay one word each; " +
	"write the line as text around them, as in echo {{.input}}, or opt out with raw")

// markCommandLine has the template keep each value one word.
func (t *Template) markCommandLine() {
	t.isCommand, t.lines = true, map[parse.Node]lineKind{}
	for _, action := range t.wholeLines() {
		t.lines[action] = lineAsGiven
		if format := lineFormat(action); format != nil {
			t.lines[format] = lineFormatted
		} else if t.joinsValues(action) {
			t.lines[action] = lineJoined
		}
	}
}

// lineFormat gives the printf that an action ends in, or nil.
func lineFormat(action *parse.ActionNode) parse.Node {
	if function := action.Pipe.Cmds[len(action.Pipe.Cmds)-1].Args[0]; function.String() == "printf" {
		return function
	}
	return nil
}

func quotingFunctions() []string { return []string{"raw", "shellquote", "quote", "squote"} }

// joinsValues reports whether an action's text may be made of several, with no thought for the shell.
func (t *Template) joinsValues(action *parse.ActionNode) bool {
	var maker parse.Node = action
	if slices.ContainsFunc(templateNodes(action), isLocal) {
		maker = t.trees[t.name].Root
	}
	isQuoted := callsAny(maker, quotingFunctions()) && !losesQuoting(action)
	return !isQuoted && slices.ContainsFunc(templateNodes(maker), joins)
}

// losesQuoting reports whether an action quotes only some of its values, and ends in a function that forgets which.
func losesQuoting(action *parse.ActionNode) bool {
	last := action.Pipe.Cmds[len(action.Pipe.Cmds)-1].Args[0]
	if last.Type() != parse.NodeIdentifier || keepsQuoting(plainName(last.String())) || callsAny(action, []string{"raw"}) {
		return false
	}
	unquoted := 0
	for _, node := range templateNodes(action) {
		switch {
		case node.Type() == parse.NodeField:
			unquoted++
		case node.Type() == parse.NodeIdentifier && slices.Contains(quotingFunctions(), node.String()):
			unquoted--
		}
	}
	return unquoted > 0 && !slices.Contains(quotingFunctions(), last.String())
}

// quotesOwnCode reports whether shell code that an action spells out has become
// a word, as "rm " does in {{print "rm " (shellquote .input)}}.
func quotesOwnCode(action *parse.ActionNode, line shellText) bool {
	code := map[string]bool{}
	for _, node := range templateNodes(action) {
		if literal, ok := node.(*parse.StringNode); ok {
			code[literal.Text] = !shellline.IsPlainWord(literal.Text)
		}
	}
	return slices.ContainsFunc(line.words, func(w shellline.Word) bool { return w.Quoting == shellline.NotQuoted && code[line.text[w.Start:w.End]] })
}

// isLocal reports whether a node's value may have been made elsewhere in the template.
func isLocal(node parse.Node) bool {
	return node.Type() == parse.NodeVariable || node.Type() == parse.NodeDot
}

func joins(node parse.Node) bool {
	command, ok := node.(*parse.CommandNode)
	if !ok || command.Args[0].Type() != parse.NodeIdentifier {
		return false
	}
	isValueAt := func(i int) bool { return i >= len(command.Args) || command.Args[i].Type() != parse.NodeString }
	switch plainName(command.Args[0].String()) {
	case "printf", "print", "println", "cat", "join":
		return true
	case "replace":
		return isValueAt(2)
	case "regexReplaceAll", "regexReplaceAllLiteral":
		return isValueAt(3)
	}
	return false
}

func callsAny(node parse.Node, functions []string) bool {
	return slices.ContainsFunc(templateNodes(node), func(n parse.Node) bool {
		return n.Type() == parse.NodeIdentifier && slices.Contains(functions, n.String())
	})
}

// printsValues reports whether a template puts a value that it has not quoted in other text.
func (t *Template) printsValues() bool {
	if t.trees == nil {
		return len(t.macros) > 0
	}
	lines := t.wholeLines()
	return slices.ContainsFunc(templateNodes(t.trees[t.name].Root), func(node parse.Node) bool {
		action, ok := node.(*parse.ActionNode)
		return ok && prints(action) && !callsAny(action, quotingFunctions()) && (len(lines) == 0 || t.joinsValues(action))
	})
}

// templateNodes gives a node and all within it, but for the tests of an {{if}}.
func templateNodes(node parse.Node) []parse.Node {
	nodes := []parse.Node{node}
	addLists := func(n *parse.BranchNode) {
		if nodes = append(nodes, n.List); n.ElseList != nil {
			nodes = append(nodes, n.ElseList)
		}
	}
	for i := 0; i < len(nodes); i++ {
		switch n := nodes[i].(type) {
		case *parse.ListNode:
			nodes = append(nodes, n.Nodes...)
		case *parse.ActionNode:
			nodes = append(nodes, n.Pipe)
		case *parse.IfNode:
			addLists(&n.BranchNode)
		case *parse.RangeNode:
			addLists(&n.BranchNode)
		case *parse.WithNode:
			nodes = append(nodes, n.Pipe)
			addLists(&n.BranchNode)
		case *parse.PipeNode:
			for _, command := range n.Cmds {
				nodes = append(nodes, command)
			}
		case *parse.CommandNode:
			nodes = append(nodes, n.Args...)
		case *parse.ChainNode:
			nodes = append(nodes, n.Node)
		}
	}
	return nodes
}

// onlyPrinted gives the one node of a list that prints more than white space, or nil.
func onlyPrinted(list *parse.ListNode) parse.Node {
	if list == nil {
		return nil
	}
	first := slices.IndexFunc(list.Nodes, prints)
	if first < 0 || slices.ContainsFunc(list.Nodes[first+1:], prints) {
		return nil
	}
	return list.Nodes[first]
}

func prints(node parse.Node) bool {
	switch n := node.(type) {
	case *parse.TextNode:
		return len(bytes.TrimSpace(n.Text)) > 0
	case *parse.ActionNode:
		return len(n.Pipe.Decl) == 0
	}
	return true
}
