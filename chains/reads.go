package chains

import (
	"slices"

	"github.com/catena/catena/schemas"
)

// scopeUse is what the parser found that an expression or a template reads of its [Scope].
type scopeUse struct {
	names []string // at the top of the scope, "tasks" among them
	tasks []string // picked out of "tasks" by a literal key
	// anyTask says that "tasks" is used in some other way too, and so may give any output.
	anyTask bool
}

func (u scopeUse) readsTask(id string) bool { return u.anyTask || slices.Contains(u.tasks, id) }

// ReadsOutputs reports whether the expression may read what a task has given.
func (e *Expr) ReadsOutputs() bool {
	return e.readsName("tasks") || e.readsName("previous_output") || e.readsName("last_error")
}

func (e *Expr) readsName(name string) bool { return e != nil && slices.Contains(e.uses.names, name) }

func (e *Expr) readsTask(id string) bool { return e != nil && e.uses.readsTask(id) }

func (t *Template) readsName(name string) bool {
	return t != nil && (t.uses.everything || slices.Contains(t.uses.names, name))
}

// readsTask counts {{.ID}} as well as {{.tasks.ID}}.
func (t *Template) readsTask(id string) bool {
	return t.readsName(id) || t != nil && t.uses.readsTask(id)
}

// readsVariable reports whether the task's own fields read a name. Its input_var and
// with_var are compared, and its expressions and templates asked.
func (t *Task) readsVariable(name string, inExpr func(*Expr, string) bool, inTemplate func(*Template, string) bool) bool {
	exprs := []*Expr{t.Expr, t.SchemaExpr, t.Over, t.Dir, t.BodyVars, t.Tool.ArgsExpr}
	if t.Examples != nil {
		exprs = append(exprs, t.Examples.Expr)
	}
	for _, branch := range t.Branches {
		if branch.Compose != nil && branch.Compose.WithVar == name {
			return true
		}
		exprs = append(exprs, branch.If)
	}
	return t.InputVar == name || inTemplate(t.Prompt, name) || inTemplate(t.Print, name) ||
		slices.ContainsFunc(exprs, func(e *Expr) bool { return inExpr(e, name) })
}

func (t *Task) readsName(name string) bool {
	return t.readsVariable(name, (*Expr).readsName, (*Template).readsName)
}

// MayRead reports whether the body can read this name of the [Scope.Tasks] around
// it, which a named chain never can. Where a key is computed, it may.
func (b *Body) MayRead(name string) bool {
	return b.Chain == nil && anyTask(b.Tasks, func(t *Task) bool {
		isInPlace := t.Graph == b.Tasks[0].Graph
		return isInPlace && t.readsVariable(name, (*Expr).readsTask, (*Template).readsTask)
	})
}

// ReadsText reports whether the chain may have a use for a text as its input. In doubt it says yes.
func (g *Graph) ReadsText() bool { return readsText(g.Tasks) }

// readsText does not look into the bodies of later tasks: there "input" is the body's own.
func readsText(body []*Task) bool {
	return body[0].usesHandedText() || slices.ContainsFunc(body, func(t *Task) bool { return t.readsName("input") })
}

// InputTemplate gives the template that makes the first question, if nothing else in the chain sees its input.
func (g *Graph) InputTemplate() *Template {
	first := g.Tasks[0]
	handsInputOn := first.OnFailure != nil || first.Handler == Route
	if !first.AsksModel() || handsInputOn || slices.ContainsFunc(g.Tasks[1:], func(t *Task) bool { return t.readsName("input") }) {
		return nil
	}
	return first.Prompt
}

// usesHandedText follows on_failure too, since a task that fails hands its input on.
func (t *Task) usesHandedText() bool {
	seen := map[*Task]bool{}
	for task := t; task != nil && !seen[task]; task = task.OnFailure {
		seen[task] = true
		switch {
		case task.readsName("previous_output"):
			return true
		case task.Prompt != nil:
			return false
		case task.handlerUsesText():
			return true
		}
	}
	return false
}

func (t *Task) handlerUsesText() bool {
	switch traits := t.Handler.traits(); {
	case traits.takes == takesNothing:
		return false
	case traits.runsBodies:
		return slices.ContainsFunc(t.Bodies(), func(b *Body) bool { return readsText(b.Tasks) })
	case t.Handler == Tools:
		// File and web tools take their arguments from an object, never from a text.
		toolset := schemas.CanonicalToolset(t.Tool.Toolset)
		return t.Tool.ArgsExpr == nil && toolset != schemas.FilesToolset && toolset != schemas.WebToolset
	}
	return true
}

// ShowsImages reports whether a history that is the chain's input is sure to reach a model whole.
func (g *Graph) ShowsImages() bool { return showsImages(g.Tasks[0], map[*Task]bool{}) }

func showsImages(task *Task, onPath map[*Task]bool) bool {
	if task == nil || onPath[task] || task.Prompt != nil || task.Handler.traits().takes == takesNothing {
		return false
	}
	if task.Handler.Chats() {
		return task.ACP == "" && (task.InputVar == "" || task.InputVar == "input")
	}
	onPath[task] = true
	defer delete(onPath, task)
	var next []*Task
	for _, body := range task.Bodies() {
		next = append(next, body.Tasks[0])
	}
	if task.Handler == Noop {
		for _, branch := range task.Branches {
			next = append(next, branch.Goto)
		}
	}
	return len(next) > 0 && !slices.ContainsFunc(next, func(t *Task) bool { return !showsImages(t, onPath) })
}
