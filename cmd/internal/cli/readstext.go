package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// ReadsText reports whether a chain may have a use for a text as its input.
// In doubt it says yes.
func ReadsText(graph *chains.Graph) bool { return readsText(graph.Tasks) }

// readsText does not look into the bodies of later tasks: there "input" is the body's own.
func readsText(tasks []*chains.Task) bool {
	if takesText(tasks[0]) {
		return true
	}
	// The name itself, or all variables at once: $env, or a bare dot that no action has moved yet.
	named := regexp.MustCompile(`\binput\b|\$env\b`)
	moved := regexp.MustCompile(`\{\{-?\s*(range|with|define|block)\b`)
	whole := regexp.MustCompile(`\{\{([^}]*[\s(|])?[.$][\s)|}]`)
	return slices.ContainsFunc(tasks, func(task *chains.Task) bool {
		code := codeOf(task)
		return named.MatchString(code) || whole.MatchString(moved.Split(code, 2)[0])
	})
}

// takesText reports whether a task uses a text that it is handed, or may hand it on.
func takesText(task *chains.Task) bool {
	for seen := map[*chains.Task]bool{}; task != nil && !seen[task]; task = task.OnFailure {
		seen[task] = true
		if strings.Contains(codeOf(task), "previous_output") {
			return true
		}
		if task.Prompt != nil {
			return false
		}
		if handlerTakesText(task) {
			return true
		}
	}
	return false
}

func handlerTakesText(task *chains.Task) bool {
	switch task.Handler {
	case chains.Eval, chains.Map:
		return false
	case chains.Chain:
		return bodyTakesText(task.Body)
	case chains.Parallel:
		return slices.ContainsFunc(task.Lanes, func(lane chains.Lane) bool { return bodyTakesText(lane.Body) })
	case chains.Tools:
		// File and web tools take their arguments from an object, never from a text.
		toolset := schemas.CanonicalToolset(task.Tool.Toolset)
		return task.Tool.ArgsExpr == nil && toolset != schemas.FilesToolset && toolset != schemas.WebToolset
	}
	return true
}

func bodyTakesText(body *chains.Body) bool { return readsText(tasksOf(body)) }

// codeOf gives all of a task's fields that can name a variable.
func codeOf(task *chains.Task) string {
	code := []string{task.InputVar, task.Expr.String(), task.Over.String(), task.BodyVars.String(), task.Tool.ArgsExpr.String(), task.Prompt.String(), task.Print.String()}
	for _, branch := range task.Branches {
		code = append(code, branch.If.String())
		if branch.Compose != nil {
			code = append(code, branch.Compose.WithVar)
		}
	}
	return strings.Join(code, "\n")
}
