package undo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// mayLeaveEffects reports whether a call may change something of which the journal has no copy.
func mayLeaveEffects(v engine.Verdict, root string) bool {
	switch toolset, tool := schemas.CanonicalTool(v.Call.Toolset, v.Call.Tool); toolset {
	case schemas.FilesToolset, schemas.AgentToolset, schemas.EchoToolset, schemas.PrintToolset:
		return false
	case schemas.WebToolset:
		return tool != "web_get" && tool != "web_head"
	case schemas.ShellToolset:
		readonly, _ := policies.Preset("readonly")
		call := policies.Call{Toolset: toolset, Tool: tool, Root: root, Path: v.Action.Path, Command: v.Action.Command}
		return readonly.Decide(call).Action != policies.Allow
	}
	return v.Action.Kind != tools.Read && v.Action.Kind != tools.Search && v.Action.Kind != tools.Think
}

// actTitle is one short line.
func actTitle(action tools.Action, secrets *redact.Redactor) string {
	const maxRunes = 100
	whole := cmp.Or(secrets.Command(action.Command), secrets.Text(action.Title))
	title := []rune(strings.Join(strings.Fields(fmt.Sprintf("%.1000s", whole)), " "))
	if len(title) > maxRunes {
		return string(title[:maxRunes-1]) + "…"
	}
	return string(title)
}
