package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/frontends/internal/progress"
)

// workflowContent is whole, however long: it is what the person approves.
func workflowContent(action tools.Action) []sdk.ToolCallContent {
	content := []sdk.ToolCallContent{textContent(fenced("", action.Workflow))}
	if action.Warnings != "" {
		content = append(content, plainContent(action.Warnings))
	}
	return content
}

// workflowStarted turns a call's card into that of a job, whose steps get cards of their own.
func (t *transcript) workflowStarted(w *work, c *card) {
	if w.View == nil {
		j := t.addJob(w, c.id, oneLine(progress.Title(c.verdict)))
		j.shown, j.workflow = c.shown, workflowContent(c.verdict.Action)
	}
}
