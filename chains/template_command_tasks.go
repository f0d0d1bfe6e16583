package chains

import (
	"bytes"
	"slices"
	"text/template/parse"

	"github.com/catena/catena/schemas"
)

// markCommandLines finds the templates whose text a shell reads: the task's
// own, and one whose text goes from task to task unchanged.
func (s *step) markCommandLines() {
	if s.TakesCommandLine() {
		s.Prompt.markCommandLine()
		if source := s.source(s.wholeInput()); source != nil {
			source.resultTemplate().markCommandLine()
		}
	}
	for _, out := range s.exits {
		handsOn := out.to != nil && out.branch != nil && out.branch.Compose == nil
		if handsOn && out.to.TakesCommandLine() && out.to.wholeInput() == "previous_output" {
			s.resultTemplate().markCommandLine()
		}
	}
}

func (t *Template) markCommandLine() {
	if t != nil {
		t.isCommand = true
	}
}

// TakesCommandLine reports whether the text that a task is given becomes a line for a shell.
func (t *Task) TakesCommandLine() bool {
	if t.Handler != Tools || schemas.CanonicalToolset(t.Tool.Toolset) != schemas.ShellToolset || t.Tool.ArgsExpr != nil {
		return false
	}
	_, hasCommand := t.Tool.Args["command"]
	// With "args" and no "shell", the text is a program's name, which no shell reads.
	arguments := Text(t.Tool.Args["args"])
	isProgram := arguments != "" && arguments != "[]" && Text(t.Tool.Args["shell"]) != "true"
	return !hasCommand && !isProgram
}

// resultTemplate gives the template whose text is the task's output, or nil.
func (t *Task) resultTemplate() *Template {
	switch t.Handler {
	case Noop:
		return t.Prompt
	case Tools:
		return t.OutputTemplate
	}
	return nil
}

// wholeInput names the variable that a task takes unchanged as its input, or gives "".
func (t *Task) wholeInput() string {
	switch {
	case t.Prompt == nil && t.InputVar == "":
		return "previous_output"
	case t.Prompt == nil:
		return t.InputVar
	case t.Prompt.trees == nil:
		return ""
	}
	action, ok := onlyPrinted(t.Prompt.trees[t.Prompt.name].Root).(*parse.ActionNode)
	if !ok || len(action.Pipe.Cmds) > 1 {
		return ""
	}
	field, ok := action.Pipe.Cmds[0].Args[0].(*parse.FieldNode)
	if !ok || len(field.Ident) > 2 || len(field.Ident) == 2 && field.Ident[0] != "tasks" {
		return ""
	}
	return field.Ident[len(field.Ident)-1]
}

// isWholeLine reports whether an action is all that a template prints, when it
// is reached. The template's shape decides, so that no value can become the
// line because another happens to be empty.
func isWholeLine(action *parse.ActionNode, list *parse.ListNode) bool {
	switch n := onlyPrinted(list).(type) {
	case *parse.IfNode:
		return isWholeLine(action, n.List) || isWholeLine(action, n.ElseList)
	case *parse.WithNode:
		return isWholeLine(action, n.List) || isWholeLine(action, n.ElseList)
	case *parse.ActionNode:
		return n == action
	}
	return false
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
