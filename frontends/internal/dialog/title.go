package dialog

import (
	"cmp"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// Title names a call in plain words, such as "Read go.mod". A command is named by itself.
func Title(v engine.Verdict) string {
	if v.Action.Command != "" {
		return v.Action.Command
	}
	// A tool writes its title as "NAME: SUBJECT". A call that was too broken to describe has only the name.
	_, subject, described := strings.Cut(v.Action.Title, ": ")
	toolset, tool := schemas.CanonicalTool(v.Call.Toolset, v.Call.Tool)
	switch verb := verbOf(toolset, tool, v.Action); {
	case verb != "" && described:
		return verb + " " + subject
	case v.Invalid != "", verb != "", toolset == schemas.AgentToolset, toolset == schemas.ACPOtherToolset, toolset == tool, toolset == "":
		return cmp.Or(v.Action.Title, v.Call.Name())
	}
	return "Use " + tool + " from " + toolset
}

func verbOf(toolset, tool string, action tools.Action) string {
	switch toolset {
	case schemas.FilesToolset:
		return fileVerb(tool, action)
	case schemas.WebToolset:
		if tool == "web_get" {
			return "Fetch"
		}
		return "Send a " + strings.ToUpper(strings.TrimPrefix(tool, "web_")) + " request to"
	case schemas.ACPAgentToolset:
		return "Start the agent " + tool + ":"
	case schemas.AgentToolset:
		switch tool {
		case engine.WorkflowTool:
			return "Run the workflow"
		case engine.QuestionTool:
			return "Ask:"
		case engine.DispatchTool:
			return "Sub-agent:"
		}
	}
	return ""
}

func fileVerb(tool string, action tools.Action) string {
	switch change := action.Change; {
	case change != nil && change.Files == nil && change.Old == nil:
		return "Create"
	case action.Kind == tools.Edit:
		return "Edit"
	case tool == "list_dir":
		return "List"
	case tool == "grep":
		return "Search for"
	case tool == "find_files":
		return "Find"
	case strings.HasPrefix(tool, "read_file"):
		return "Read"
	}
	return "Inspect"
}

// Manner says what is special about how a command runs, as words to follow "Run a command". It is mostly empty.
func Manner(v engine.Verdict) string {
	var manner string
	if name, _, _ := strings.Cut(v.Action.Title, ": "); strings.HasSuffix(name, "(background)") {
		manner = " in the background"
	}
	if v.Action.Sandbox == tools.OutsideSandbox {
		manner += " outside the sandbox"
	}
	return manner
}
