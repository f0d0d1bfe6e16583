package chains

import (
	"regexp"
	"slices"
	"sync"
)

// MayRead reports whether the body can read this name of the [Scope.Tasks]
// around it. Where that cannot be told from its text, it may.
func (b *Body) MayRead(name string) bool {
	return b != nil && slices.ContainsFunc(b.Tasks, func(t *Task) bool { return t.mayRead(name) })
}

func (t *Task) mayRead(name string) bool {
	exprs := []*Expr{t.Expr, t.Over, t.BodyVars, t.Tool.ArgsExpr}
	for _, branch := range t.Branches {
		if branch.Compose != nil && branch.Compose.WithVar == name {
			return true
		}
		exprs = append(exprs, branch.If)
	}
	return t.InputVar == name || t.Prompt.mayRead(name) || t.Print.mayRead(name) || t.Body.MayRead(name) ||
		slices.ContainsFunc(exprs, func(e *Expr) bool { return mayPickTask(e.String(), name) }) ||
		slices.ContainsFunc(t.Lanes, func(l Lane) bool { return l.Body.MayRead(name) })
}

func (t *Template) mayRead(name string) bool {
	return t != nil && (t.uses.everything || slices.Contains(t.uses.variables, name) ||
		slices.Contains(t.uses.variables, "tasks") && mayPickTask(t.text, name))
}

// taskPicks finds each use of all the tasks, and the one name that it picks, if it is that plain.
var taskPicks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$env|\btasks\b(?:\??\.([\pL\pN_$]+)|\[["']([^"'\\]+)["']\])?`)
})

func mayPickTask(text, name string) bool {
	return slices.ContainsFunc(taskPicks().FindAllStringSubmatch(text, -1), func(pick []string) bool {
		picked := pick[1] + pick[2]
		return picked == "" || picked == name
	})
}

var outputNames = regexp.MustCompile(`\$env|\b(tasks|previous_output|last_error)\b`)

// ReadsOutputs reports whether the expression may read what a task has given.
func (e *Expr) ReadsOutputs() bool { return outputNames.MatchString(e.String()) }

// AsksModel reports whether a task of the body, however deep, asks a model.
func (b *Body) AsksModel() bool {
	tasks := b.Tasks
	if b.Chain != nil {
		tasks = b.Chain.Tasks
	}
	return slices.ContainsFunc(tasks, func(t *Task) bool { return t.AsksModel() || slices.ContainsFunc(t.bodies(), (*Body).AsksModel) })
}

// AsksModel reports whether the task itself asks a model.
func (t *Task) AsksModel() bool {
	return t.Handler == ChatCompletion || t.Handler == PromptToString || t.Handler == PromptToInt || t.Handler == Route
}
