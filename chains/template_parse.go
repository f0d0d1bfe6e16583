package chains

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// usage is what a template takes from its scope.
type usage struct {
	scopeUse
	everything bool // it uses the variable map whole, as {{toJson .}} does
	mutates    bool // it calls a function that changes a map in place
	functions  []string
}

func parseTrees(name, text string) (map[string]*parse.Tree, error) {
	trees := map[string]*parse.Tree{}
	tree := parse.New(name)
	tree.Mode = parse.SkipFuncCheck // the parser would stop at the first unknown function
	_, err := tree.Parse(text, "", "", trees)
	return trees, err
}

func (s *site) parseTemplate(name string, source *rewritten) (map[string]*parse.Tree, usage) {
	trees, err := parseTrees(name, string(source.text))
	if err != nil {
		s.report(syntaxProblem(name, source, err))
		return nil, usage{}
	}
	w := templateWalk{site: s, source: source, trees: trees}
	for _, treeName := range slices.Sorted(maps.Keys(trees)) {
		w.inMain = treeName == name
		w.node(trees[treeName].Root, w.inMain)
	}
	if w.uses.everything {
		w.uses.names = scopeNames()
	}
	slices.Sort(w.uses.names)
	w.uses.names = slices.Compact(w.uses.names)
	slices.Sort(w.uses.functions)
	w.uses.functions = slices.Compact(w.uses.functions)
	return trees, w.uses
}

func syntaxProblem(name string, source *rewritten, err error) problem {
	_, message := splitParseError(name, err)
	if keyword, offset := source.unclosedBlock(); message == "unexpected EOF" && keyword != "" {
		return problem{offset: offset, message: fmt.Sprintf("template: this {{%s}} is never closed", keyword), hint: "add {{end}}"}
	}
	p := problem{message: "template: " + message, hint: `this field is a Go template; write {{"{{"}} for the braces themselves`}
	if strings.Contains(message, "U+002D") {
		p.hint = `a name with a hyphen is read with index, as in {{index . "my-task"}}`
	}
	if _, err := parseTrees(name, source.actionPerLine()); err != nil {
		line, _ := splitParseError(name, err)
		p.offset = source.actions[max(0, min(line-2, len(source.actions)-1))].written
	}
	return p
}

// splitParseError takes apart "template: NAME:LINE: MESSAGE".
func splitParseError(name string, err error) (line int, message string) {
	number, message, _ := strings.Cut(strings.TrimPrefix(err.Error(), "template: "+name+":"), ": ")
	line, _ = strconv.Atoi(number)
	message, _, _ = strings.Cut(message, " started at "+name)
	return line, message
}

// A templateWalk finds the variables and functions that a template uses.
type templateWalk struct {
	site   *site
	source *rewritten
	trees  map[string]*parse.Tree
	inMain bool // outside any {{define}}, where $ is the variable map
	uses   usage
}

// node visits a node. atRoot says that dot is the variable map.
func (w *templateWalk) node(node parse.Node, atRoot bool) {
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			w.node(child, atRoot)
		}
	case *parse.ActionNode:
		w.node(n.Pipe, atRoot)
	case *parse.IfNode:
		w.block(&n.BranchNode, atRoot, atRoot)
	case *parse.RangeNode:
		w.block(&n.BranchNode, atRoot, false)
	case *parse.WithNode:
		w.block(&n.BranchNode, atRoot, false)
	case *parse.TemplateNode:
		w.templateCall(n, atRoot)
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			w.command(command.Args, atRoot)
		}
	case *parse.ChainNode:
		w.node(n.Node, atRoot)
	case *parse.IdentifierNode:
		w.function(n.Ident, w.offset(n))
	default:
		if path, ok := w.rootPath(node, atRoot); ok {
			w.read(path, node)
		}
	}
}

func (w *templateWalk) block(n *parse.BranchNode, atRoot, bodyAtRoot bool) {
	w.node(n.Pipe, atRoot)
	w.node(n.List, bodyAtRoot)
	if n.ElseList != nil {
		w.node(n.ElseList, atRoot)
	}
}

func (w *templateWalk) templateCall(n *parse.TemplateNode, atRoot bool) {
	if w.trees[n.Name] == nil {
		w.site.report(problem{offset: w.offset(n), message: fmt.Sprintf("template %q is not defined", n.Name),
			hint: "add a {{define}} for it in the same field"})
	}
	if n.Pipe != nil {
		w.node(n.Pipe, atRoot)
	}
}

func (w *templateWalk) command(args []parse.Node, atRoot bool) {
	if function, ok := args[0].(*parse.IdentifierNode); ok && function.Ident == "index" && len(args) > 2 {
		path, fromRoot := w.rootPath(args[1], atRoot)
		if key, literal := args[2].(*parse.StringNode); fromRoot && literal {
			w.read(append(slices.Clip(path), key.Text), key)
			args = args[3:]
		}
	}
	for _, arg := range args {
		w.node(arg, atRoot)
	}
}

// rootPath gives the fields that a node follows from the variable map.
func (w *templateWalk) rootPath(node parse.Node, atRoot bool) (path []string, ok bool) {
	switch n := node.(type) {
	case *parse.DotNode:
		return nil, atRoot
	case *parse.FieldNode:
		return n.Ident, atRoot
	case *parse.VariableNode:
		return n.Ident[1:], n.Ident[0] == "$" && w.inMain
	}
	return nil, false
}

func (w *templateWalk) read(path []string, node parse.Node) {
	if len(path) == 0 {
		w.uses.everything = true
		return
	}
	w.uses.names = append(w.uses.names, path[0])
	start := w.offset(node)
	list := &w.site.reads
	if path[0] == "tasks" && len(path) > 1 {
		list, path = &w.site.tasks, path[1:]
		w.uses.tasks = append(w.uses.tasks, path[0])
	} else if path[0] == "tasks" {
		w.uses.anyTask = true
	} else if path[0] == "vars" && len(path) > 1 {
		list, path = &w.site.vars, path[1:]
	}
	read := &access{reference: reference{path[0], start}}
	for _, field := range path[1:] {
		read.fields = append(read.fields, reference{field, start})
	}
	*list = append(*list, read)
}

func (w *templateWalk) offset(node parse.Node) int { return w.source.actions.offsetOf(node) }

// offsetOf gives a node's place in the text as written.
func (actions actionStarts) offsetOf(node parse.Node) int {
	offset := int(node.Position())
	// The parser places .a.b at its second part.
	if field, ok := node.(*parse.FieldNode); ok && len(field.Ident) > 1 {
		offset -= len(field.Ident[0]) + 1
	}
	return actions.writtenOffset(offset)
}

func (w *templateWalk) function(name string, offset int) {
	if reason := refusedFunction(name); reason != "" {
		w.site.report(problem{offset: offset, message: fmt.Sprintf("the template function %q is not available: %s", name, reason),
			hint: "get the value from a tools task, such as a local_shell command"})
		return
	}
	if slices.Contains(goFunctions(), name) {
		return
	}
	w.uses.functions = append(w.uses.functions, name)
	if new(renderer).scopedFunction(name) != nil {
		if name != macroText && name != macroOperand {
			w.site.needs |= NeedClock
		}
		return
	}
	if pureFunction(name) == nil {
		w.site.report(problem{offset: offset, word: name, candidates: functionNames(),
			message: fmt.Sprintf("unknown template function %q", name),
			hint:    fmt.Sprintf("a variable starts with a dot, as in {{.%s}}", name)})
		return
	}
	w.uses.mutates = w.uses.mutates || mutatesMap(name)
}
