package chains

import (
	"regexp"
	"strings"
	"sync"

	"github.com/catena/catena/chains/internal/draw"
)

func kindOf(handler Handler) draw.Kind {
	switch {
	case handler.AsksModel() && handler.CallsTools():
		return draw.Agent
	case handler.AsksModel():
		return draw.Model
	case handler.CallsTools():
		return draw.Tool
	case handler == Ask:
		return draw.Question
	case handler == Wait:
		return draw.Wait
	case handler.alwaysFails():
		return draw.Failure
	}
	return draw.Plain
}

// branchLabel prefers words to code: the branch's description, or for an
// expression that does not read at a glance, that of the task it leads to.
func branchLabel(task *Task, b Branch) string {
	switch {
	case b.Description != "":
		return draw.Summary(b.Description)
	case b.Operator == If && !readsAtAGlance(b.If) && b.Goto != nil && b.Goto.Description != "":
		return draw.Summary(b.Goto.Description)
	}
	return draw.Label(conditionOf(task, b))
}

func mapCaption(task *Task) string {
	if !readsAtAGlance(task.Over) {
		return "each item"
	}
	return "each of " + onOneLine(task.Over)
}

var patternUse = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bmatches\s+["'` + "`" + `]|\\`) })

// readsAtAGlance holds for an expression that is short and spells out no pattern.
func readsAtAGlance(e *Expr) bool {
	const longest = 48
	text := onOneLine(e)
	return len(text) <= longest && !patternUse().MatchString(text)
}

func onOneLine(e *Expr) string { return strings.Join(strings.Fields(e.String()), " ") }
