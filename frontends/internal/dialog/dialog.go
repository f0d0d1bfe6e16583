// Package dialog puts a question about a tool call in plain words, for every frontend to draw.
// All of its text is as the model or the policy wrote it: a frontend escapes it for its own medium.
package dialog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A Dialog is a question about a call. Each fact is in it once. All but Why must be in view before the person answers.
type Dialog struct {
	// Title is one line, such as "Run a command" or "Edit main.go". It holds no command.
	Title string

	// Command is a shell line, and Input what it would be given on its standard input.
	Command, Input string
	// Change is an edit, to be drawn as a diff.
	Change *tools.Change
	// Workflow is a chain that a model wrote, spelt out.
	Workflow string
	// Arguments is indented JSON of what the rest does not tell.
	Arguments string

	// Notes are sentences that bear on the answer: another folder, a hazard, a time limit.
	Notes []string
	// Choices start with the one that allows the call once.
	Choices []Choice
	// Why has the tool's own name, the rule that asks and the rules that would be saved. It is shown on request.
	Why []string
}

// For describes a question that has a verdict. A command's folder is named unless it is dir, where the person works.
func For(q engine.Question, dir string) Dialog {
	v := *q.Verdict
	d := Dialog{Title: Title(v), Command: v.Action.Command, Change: v.Action.Change, Workflow: v.Action.Workflow, Why: why(q)}
	switch {
	case d.Command != "":
		d.Title, d.Input = "Run a command"+Manner(v), inputOf(v.Call)
		if !isSameFolder(v.Action.Path, dir) {
			d.note("In " + v.Action.Path)
		}
	case d.Change == nil && d.Workflow == "":
		d.Arguments = untoldArguments(v)
	}
	d.note(v.Action.Warnings)
	d.note(q.Text)
	if v.Decision.Action == policies.Approve {
		d.note(v.Decision.Reason)
	}
	d.offer(q)
	if limit := q.Timeout(); limit > 0 {
		d.note(fmt.Sprintf("With no answer within %v, it is denied.", limit))
	}
	return d
}

func (d *Dialog) note(text string) {
	if text = strings.TrimSpace(text); text != "" {
		d.Notes = append(d.Notes, text)
	}
}

// isSameFolder takes a path whose links are resolved, and a folder whose links may not be.
func isSameFolder(path, dir string) bool {
	if path == "" || path == dir || dir == "" {
		return path == "" || path == dir
	}
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && resolved == path
}

func inputOf(call tools.Call) string {
	var args struct {
		Stdin string `json:"stdin"`
	}
	_ = json.Unmarshal(call.Args, &args) // a call that can be asked about has valid arguments
	return args.Stdin
}

// untoldArguments leaves out what the title says.
func untoldArguments(v engine.Verdict) string {
	args := []byte(v.Call.Args)
	var byName map[string]json.RawMessage
	if json.Unmarshal(args, &byName) != nil {
		return string(args)
	}
	switch toolset := schemas.CanonicalToolset(v.Call.Toolset); {
	case len(byName) == 0, toolset == schemas.FilesToolset && v.Action.Kind != tools.Edit:
		return ""
	case toolset == schemas.WebToolset && len(byName) == 1:
		return ""
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, args, "", "  ") // they were just decoded
	return indented.String()
}

func why(q engine.Question) []string {
	v := q.Verdict
	lines := []string{"The tool is " + v.Call.Name() + "."}
	if rule := v.Decision.Rule.String(); v.Decision.Action == policies.Approve && rule != "" {
		lines = append(lines, "Asked by "+rule+".")
	}
	if q.Kind != engine.Approval {
		return lines
	}
	for _, rule := range v.Always {
		lines = append(lines, `"Always" saves for this project: `+rule.String())
	}
	if v.Edits {
		lines = append(lines, "Allowing all edits sets this session's permissions to edits.")
	}
	return lines
}
