package chains

import (
	"regexp"
	"slices"
	"strings"
)

// A TextUse says what a list of tasks does with the text in a task's output. Text that
// is only handed on, to a model or a tool, may have a mark in place of a secret: a model
// gets no more anyway, and a tool call refuses the mark. Anything else would go wrong.
type TextUse struct {
	// Computed says that an expression, a function or a branch works on the text.
	Computed bool
	// Returned says that the text may be in the list's output.
	Returned bool
}

var (
	// plainField is an action that prints a value as it is, and plainPath an expression that gives one.
	plainField  = regexp.MustCompile(`\{\{-?\s*\.[\w.]*\s*-?\}\}`)
	plainPath   = regexp.MustCompile(`^\s*[\w.]+\s*$`)
	numericKeys = regexp.MustCompile(`\.(exit_code|success|duration_seconds|ExitCode|Success|DurationSeconds)\b`)
)

// TextUse follows the task's output through the tasks that can run after it. In doubt it is computed on.
func (t *Task) TextUse() TextUse {
	for _, r := range t.readings {
		if r.field == "/output_template" && !r.isPlain() {
			return TextUse{Computed: true}
		}
	}
	return textTrace{}.output(t)
}

func (u TextUse) or(other TextUse) TextUse {
	return TextUse{u.Computed || other.Computed, u.Returned || other.Returned}
}

// A textTrace holds the tasks that were found to pass the text on.
type textTrace map[*Task]bool

// output follows the output of a task that holds the text.
func (trace textTrace) output(holder *Task) (use TextUse) {
	if trace[holder] {
		return use
	}
	trace[holder] = true
	use.Computed = slices.ContainsFunc(holder.readings, func(r reading) bool {
		return strings.HasSuffix(r.field, "/if") && r.readsText("output", holder.ID)
	})
	use.Returned = len(holder.Branches) == 0
	branchesOnText := holder.Handler != Tools || holder.OutputTemplate != nil
	var next []*Task
	for _, branch := range holder.Branches {
		use.Computed = use.Computed || branchesOnText && branch.When != "" && branch.Operator != EdgeTaken
		if branch.Goto == nil {
			use.Returned = true
			continue
		}
		next = append(next, branch.Goto)
		use = use.or(trace.reader(branch.Goto, "previous_output", true))
	}
	for _, task := range reachedFrom(append(next, holder), nil) {
		use = use.or(trace.reader(task, holder.ID, false))
	}
	return use
}

// reader looks at a task that can read the text under a name, and is handed it or not.
func (trace textTrace) reader(t *Task, name string, handed bool) (use TextUse) {
	takes := t.Prompt == nil && t.Expr == nil && (t.InputVar == name || t.InputVar == "" && handed)
	for _, r := range t.readings {
		switch {
		case !r.readsText(name), r.field == "/print", r.field == "/prompt_template" && t.AsksModel():
		case r.isPlain() && (r.field == "/prompt_template" || r.field == "/expr"):
			takes = true
		default:
			return TextUse{Computed: true}
		}
	}
	for _, body := range t.Bodies() {
		body.eachReader(name, takes, func(t *Task, name string, handed bool) { use = use.or(trace.reader(t, name, handed)) })
	}
	if use.Returned || takes && (t.Handler == Noop || t.Handler == Wait || t.Handler == Eval || t.Handler == Tools) {
		return trace.output(t).or(TextUse{Computed: use.Computed})
	}
	return use
}

func (r reading) readsText(names ...string) bool {
	return slices.ContainsFunc(r.paths, func(path *access) bool { return slices.Contains(names, path.name) && !path.hasKey(numericKeys) })
}

// isPlain reports whether the reading only copies what it reads.
func (r reading) isPlain() bool {
	if r.field == "/expr" {
		return plainPath.MatchString(r.text)
	}
	return !strings.Contains(plainField.ReplaceAllString(r.text, ""), "{{")
}
