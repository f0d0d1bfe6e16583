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
func ReadsText(graph *chains.Graph) bool {
	if takesText(graph.Tasks[0]) {
		return true
	}
	// The name itself, or all variables at once: $env, or a bare dot that no action has moved yet.
	named := regexp.MustCompile(`\binput\b|\$env\b`)
	moved := regexp.MustCompile(`\{\{-?\s*(range|with|define|block)\b`)
	whole := regexp.MustCompile(`\{\{([^}]*[\s(|])?[.$][\s)|}]`)
	return slices.ContainsFunc(graph.Tasks, func(task *chains.Task) bool {
		code := codeOf(task)
		return named.MatchString(code) || whole.MatchString(moved.Split(code, 2)[0])
	})
}

// takesText reports whether a task uses a text that it is handed, or may hand it on.
func takesText(task *chains.Task) bool {
	for seen := map[*chains.Task]bool{}; task != nil && !seen[task]; task = task.OnFailure {
		seen[task] = true
		if task.Prompt != nil {
			return false
		}
		// File and web tools take their arguments from an object, never from a text.
		toolset := schemas.CanonicalToolset(task.Tool.Toolset)
		ownArgs := task.Tool.ArgsExpr != nil || toolset == schemas.FilesToolset || toolset == schemas.WebToolset
		if task.Handler != chains.Eval && (task.Handler != chains.Tools || !ownArgs) {
			return true
		}
	}
	return false
}

// codeOf gives all of a task's fields that can name a variable.
func codeOf(task *chains.Task) string {
	code := []string{task.InputVar, task.Expr.String(), task.Tool.ArgsExpr.String(), task.Prompt.String(), task.Print.String()}
	for _, branch := range task.Branches {
		code = append(code, branch.If.String())
		if branch.Compose != nil {
			code = append(code, branch.Compose.WithVar)
		}
	}
	return strings.Join(code, "\n")
}
