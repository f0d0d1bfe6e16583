package chains

import (
	"slices"
	"text/template/parse"
)

// templateFeeds gives what a template reads. Only a whole line passes on more than words.
func (s *stepDraft) templateFeeds(t *Template, at *site) (feeds []feed) {
	paths, others := at.paths(), asWord
	for _, action := range t.wholeLines() {
		path := pathPassedOn(action.Pipe)
		if path != nil && slices.ContainsFunc(paths, func(read []string) bool { return read[0] == path[0] }) {
			feeds = append(feeds, s.variableFeeds(path, whole)...)
		} else if lineFormat(action) == nil && !callsAny(action, quotingFunctions()) {
			others = changed
		}
	}
	for _, path := range t.rawReads() {
		feeds = append(feeds, s.variableFeeds(path, changed)...)
	}
	for _, path := range paths {
		feeds = append(feeds, s.variableFeeds(path, others)...)
	}
	return feeds
}

// rawReads gives the paths that a template puts within its text as shell code.
func (t *Template) rawReads() (paths [][]string) {
	if t.trees == nil || len(t.wholeLines()) > 0 {
		return nil
	}
	for _, node := range templateNodes(t.trees[t.name].Root) {
		if action, ok := node.(*parse.ActionNode); ok && callsAny(action, []string{"raw"}) {
			if path := pathPassedOn(action.Pipe); path != nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// paths gives the reads of the scope, each from its top.
func (s *site) paths() (paths [][]string) {
	add := func(reads []*access, start ...string) {
		for _, read := range reads {
			path := append(slices.Clip(start), read.name)
			for _, field := range read.fields {
				path = append(path, field.name)
			}
			paths = append(paths, path)
		}
	}
	add(s.reads)
	add(s.tasks, "tasks")
	add(s.vars, "vars")
	return paths
}

// pathPassedOn gives the path whose text is a pipeline's, as in {{.a | trim}}, or nil.
func pathPassedOn(pipe *parse.PipeNode) []string {
	passesOn := func(node parse.Node) bool {
		return slices.Contains([]string{"trim", "text", "toString", "raw"}, node.String())
	}
	for _, command := range pipe.Cmds[1:] {
		if !passesOn(command.Args[0]) && command.Args[0].String() != "default" {
			return nil
		}
	}
	args := pipe.Cmds[0].Args
	if len(args) == 2 && passesOn(args[0]) {
		args = args[1:]
	}
	if len(args) == 3 && args[0].String() == "index" {
		key, literal := args[2].(*parse.StringNode)
		if owner := args[1].String(); literal && (owner == "." || owner == ".tasks") {
			return append(pathOfField(args[1]), key.Text)
		}
	}
	if len(args) != 1 {
		return nil
	}
	return pathOfField(args[0])
}

func pathOfField(node parse.Node) []string {
	if field, ok := node.(*parse.FieldNode); ok {
		return slices.Clip(field.Ident)
	}
	return nil
}
