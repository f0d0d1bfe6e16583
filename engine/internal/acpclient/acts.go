package acpclient

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"mvdan.cc/sh/v3/syntax"

	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// These are the tools of Catena's that an agent's calls are put as.
const (
	readTool   = "read_file"
	writeTool  = "write_file"
	searchTool = "grep"
	fetchTool  = "web_get"
)

// arguments are those of all these tools.
type arguments struct {
	Path    string  `json:"path,omitempty"`
	Content *string `json:"content,omitempty"`
	Line    int64   `json:"line,omitempty"`
	Limit   int64   `json:"limit,omitempty"`
	Pattern string  `json:"pattern,omitempty"`
	Command string  `json:"command,omitempty"`
	Cwd     string  `json:"cwd,omitempty"`
	URL     string  `json:"url,omitempty"`
}

func newCall(toolset, tool string, args any) tools.Call {
	encoded, _ := plainjson.Marshal(args) // texts, numbers, and JSON that was decoded
	return tools.Call{Toolset: toolset, Tool: tool, Args: encoded}
}

func fileCall(tool string, args arguments) tools.Call {
	return newCall(schemas.FilesToolset, tool, args)
}

// commandCall has an ID, as a model's call does: a long output is then cut, where a task's would fail.
func commandCall(line, dir string) tools.Call {
	call := newCall(schemas.ShellToolset, schemas.ShellToolset, arguments{Command: line, Cwd: dir})
	call.ID = "terminal"
	return call
}

// acts gives all that a call would do. What cannot be told for sure is one call of [schemas.ACPOtherToolset].
func (t *toolCall) acts(agent string) []Act {
	if acts := t.knownActs(); acts != nil {
		return acts
	}
	return []Act{{Call: newCall(schemas.ACPOtherToolset, agent, Unknown{t.title, string(t.kind), t.namedPaths(), t.input})}}
}

// Unknown is the arguments of a call of [schemas.ACPOtherToolset].
type Unknown struct {
	Title string                     `json:"title"`
	Kind  string                     `json:"kind,omitempty"`
	Paths []string                   `json:"paths,omitempty"`
	Input map[string]json.RawMessage `json:"input,omitempty"`
}

func (t *toolCall) knownActs() (acts []Act) {
	paths := t.namedPaths()
	switch t.kind {
	case sdk.ToolKindRead:
		for _, path := range paths {
			acts = append(acts, Act{Call: fileCall(readTool, arguments{Path: path})})
		}
	case sdk.ToolKindEdit:
		for _, path := range paths {
			acts = append(acts, t.editOf(path))
		}
	case sdk.ToolKindSearch:
		pattern := t.text("pattern")
		if pattern == "" {
			return nil
		}
		if paths == nil {
			paths = []string{"."}
		}
		for _, path := range paths {
			acts = append(acts, Act{Call: fileCall(searchTool, arguments{Path: path, Pattern: pattern})})
		}
	case sdk.ToolKindExecute:
		if line := t.commandLine(); line != "" {
			acts = []Act{{Call: commandCall(line, t.text("workdir", "directory", "dir_path", "cwd"))}}
		}
	case sdk.ToolKindFetch:
		if url := t.text("url"); url != "" && t.input["method"] == nil && t.input["body"] == nil {
			acts = []Act{{Call: newCall(schemas.WebToolset, fetchTool, arguments{URL: url})}}
		}
	default:
	}
	return acts
}

// namedPaths lists each path that the call names anywhere, so that none passes unjudged behind another.
func (t *toolCall) namedPaths() (paths []string) {
	add := func(path string) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, diff := range t.diffs {
		add(diff.Path)
	}
	for _, path := range t.paths {
		add(path)
	}
	for _, key := range []string{"path", "file_path", "filePath", "filepath", "absolute_path"} {
		// An agent's input may spell a path from its folder, and the protocol's fields spell it out.
		path := t.text(key)
		spelt := func(whole string) bool { return whole == filepath.Join(t.dir, path) }
		if filepath.IsAbs(path) || !slices.ContainsFunc(paths, spelt) {
			add(path)
		}
	}
	return paths
}

func (t *toolCall) editOf(path string) Act {
	var change *tools.Change
	content := t.text("content")
	for _, diff := range t.diffs {
		switch {
		case diff.Path != path:
		case change == nil:
			change = &tools.Change{Old: diff.OldText, New: diff.NewText}
		default: // a further part of the same file
			change.Old, change.New = new(*cmp.Or(change.Old, new(""))+"\n…\n"+*cmp.Or(diff.OldText, new(""))), change.New+"\n…\n"+diff.NewText
		}
	}
	if change != nil {
		content = change.New
	}
	return Act{Call: fileCall(writeTool, arguments{Path: path, Content: &content}), Change: change}
}

// text gives the first of some members of the input that is a text.
func (t *toolCall) text(keys ...string) (text string) {
	for _, key := range keys {
		if json.Unmarshal(t.input[key], &text) == nil && text != "" {
			return text
		}
	}
	return ""
}

// commandLine takes a line, or a list of words. With further arguments beside it, the command is not known.
func (t *toolCall) commandLine() string {
	var words []string
	switch {
	case t.input["args"] != nil || t.input["env"] != nil || t.input["stdin"] != nil:
		return ""
	case json.Unmarshal(t.input["command"], &words) == nil:
		return lineOf(words)
	}
	return t.text("command")
}

// lineOf gives the shell line for some words, or "" if there is none. Of `sh -c LINE` it is that line.
func lineOf(words []string) string {
	shells := []string{"sh", "bash", "/bin/sh", "/bin/bash", "/usr/bin/bash"}
	if len(words) == 3 && slices.Contains(shells, words[0]) && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return ""
		}
	}
	return strings.Join(quoted, " ")
}

// A subject is what a call acts on: a file, or a command in a folder.
type subject struct{ toolset, path, command string }

func argumentsOf(call tools.Call) (args arguments) {
	_ = json.Unmarshal(call.Args, &args) // those of an unknown call have none of these
	return args
}

func (c *client) subjectOf(call tools.Call) subject {
	args := argumentsOf(call)
	return subject{call.Toolset, toolkit.Abs(c.Dir, cmp.Or(args.Path, args.Cwd)), args.Command}
}
