package policies

import (
	"slices"

	"github.com/catena/catena/policies/internal/shell"
)

// A GitView is a command of a line, such as "git diff", that shows what files
// hold without naming them. Only git can tell which files those are, so a
// decision does not cover them: whoever runs the line looks first.
type GitView struct {
	Text string
	// Dirs are the folders that it may run in, and Globals git's options before the subcommand.
	Dirs, Globals []string
	// Lister is the subcommand that lists the files, as "git grep -l -z" or "git diff --raw -z" does.
	// It is empty if there are none, and nil if they may be any that the repository has held.
	Lister []string
	// ObjectIDs are the words that may be a file's content by its hash.
	ObjectIDs []string
	// Withholds reports whether the floor, or a rule with a path, keeps a file from
	// being read unasked. It does not hold for one that the command names, which the decision covers.
	Withholds func(path string) bool
}

// GitViews lists the views in a call's line.
func (p *Policy) GitViews(call Call) []GitView {
	whole := callSubject(p.anchored(call))
	whole.line = p.lineOf(whole)
	var views []GitView
	changed := false // an earlier command may have changed what git will show
	for i := range whole.line.Steps {
		s := *whole
		s.step = &whole.line.Steps[i]
		if s.step.Kind != shell.Run || whole.line.base(s.step) != "git" {
			continue
		}
		found, isView := shell.AsGitView(s.step.Words)
		if !isView {
			_, readOnly := shell.ReadOnly(s.step.Words)
			changed = changed || !readOnly
			continue
		}
		view := GitView{Text: s.step.Text, Dirs: s.step.Dirs, Globals: found.Globals, Lister: found.Lister, ObjectIDs: found.ObjectIDs, Withholds: p.withholdsFrom(&s)}
		if view.Dirs == nil {
			view.Dirs, view.Lister = []string{s.real.onDisk}, nil
		}
		if changed {
			view.Lister = nil
		}
		views = append(views, view)
	}
	return views
}

func (p *Policy) withholdsFrom(command *subject) func(path string) bool {
	var named []string
	p.mentions(command, func(f finding) { named = append(named, f.subject.real.onDisk, f.subject.written.onDisk) })
	var bounds []func(string) bool
	for _, bound := range p.bounds {
		bounded := *command
		bounded.call = bound.anchored(*command.call)
		bounds = append(bounds, bound.withholdsFrom(&bounded))
	}
	return func(path string) bool {
		return !slices.Contains(named, cleanPath(path)) && p.searchOf(command, path).Action != "" ||
			slices.ContainsFunc(bounds, func(withholds func(string) bool) bool { return withholds(path) })
	}
}
