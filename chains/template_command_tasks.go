package chains

import (
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// TakesCommandLine reports whether the text that a task is given becomes a line for a shell.
func (t *Task) TakesCommandLine() bool {
	_, hasCommand := t.Tool.Args["command"]
	return t.startsShell() && t.Tool.ArgsExpr == nil && !hasCommand
}

func (t *Task) startsShell() bool {
	// With "args" and no "shell", the command is a program's name, which no shell reads.
	arguments := Text(t.Tool.Args["args"])
	isProgram := arguments != "" && arguments != "[]" && Text(t.Tool.Args["shell"]) != "true"
	return t.Handler == Tools && schemas.CanonicalToolset(t.Tool.Toolset) == schemas.ShellToolset && !isProgram
}

// commandOrigin gives where a task's line for a shell comes from, if it has one.
func (s *stepDraft) commandOrigin() (o origin, ok bool) {
	if !s.startsShell() || s.Tool.ArgsExpr == nil {
		return origin{s, taskInput, ""}, s.TakesCommandLine()
	}
	keys := s.siteAt("/tools/args_expr").keys
	return origin{s, taskArgs, "command"}, !keys.has("args") || keys.has("shell")
}

// A lineSearch follows each command of a chain back to the templates that write it.
// It runs once all files are compiled, since a line may pass into a named body or out of one.
type lineSearch struct {
	seen     map[feed]bool
	lines    []origin // of the templates that it has marked
	quoted   map[origin]bool
	warnings schemas.Diagnostics
}

// findCommandLines marks the templates whose text a shell reads, and warns of values that stay unquoted.
func findCommandLines(bodies []*body) schemas.Diagnostics {
	search := lineSearch{seen: map[feed]bool{}, quoted: map[origin]bool{}}
	for _, b := range bodies {
		for i := range b.steps {
			if o, ok := b.steps[i].commandOrigin(); ok {
				search.follow(feed{o, whole}, o.step)
			}
		}
	}
	for _, o := range search.lines {
		search.findQuotedReads(o)
	}
	search.warnings.Sort()
	return slices.Compact(search.warnings)
}

func (l *lineSearch) follow(f feed, command *stepDraft) {
	if f.passage == asWord || l.seen[f] {
		return
	}
	l.seen[f] = true
	t, at := f.template()
	switch {
	case t != nil && f.passage == whole && f.field == "":
		l.mark(f.origin, t, at)
	case t != nil && t.printsValues():
		l.warn(f.step, at.pointer, "put each value through shellquote or raw, or let the task take the text whole",
			"this text may become part of the command of task %q, and its values are not quoted", command.ID)
	case joinsUnquoted(f.exprNode()) && f.passage == whole:
		l.warn(f.step, f.step.pointer+f.exprField(), `write shellquote(…) around the value, or give it to the program in "args"`,
			"a value is joined into the command of task %q unquoted, so it can run as shell code", command.ID)
	}
	for _, from := range f.feeds() {
		l.follow(feed{from.origin, max(from.passage, f.passage)}, command)
	}
}

func (l *lineSearch) mark(o origin, t *Template, at *site) {
	t.markCommandLine()
	l.lines = append(l.lines, o)
	for _, kind := range t.lines {
		if kind == lineJoined {
			message, hint, _ := strings.Cut(errJoinedLine.Error(), "; ")
			l.warn(o.step, at.pointer, hint, "%s, so the task fails", message)
		}
	}
}

func (l *lineSearch) warn(s *stepDraft, pointer, hint, format string, args ...any) {
	l.warnings = append(l.warnings, s.doc.Warnf(pointer, hint, format, args...))
}

// findQuotedReads tells a command's template which of its reads may have been through shellquote.
func (l *lineSearch) findQuotedReads(o origin) {
	t, at := o.template()
	if o.point != taskInput {
		return // an output_template reads only its tool's result
	}
	for _, path := range at.paths() {
		if slices.ContainsFunc(o.step.variableFeeds(path, whole), l.isQuoted) {
			t.quotedReads = append(t.quotedReads, path)
		}
	}
}

func (l *lineSearch) isQuoted(f feed) bool {
	quoted, known := l.quoted[f.origin]
	if known {
		return quoted
	}
	l.quoted[f.origin] = false // ends a loop
	t, _ := f.template()
	quoted = t != nil && slices.Contains(t.uses.functions, "shellquote") || mentions(f.exprNode(), "shellquote") ||
		slices.ContainsFunc(f.feeds(), l.isQuoted)
	l.quoted[f.origin] = quoted
	return quoted
}
