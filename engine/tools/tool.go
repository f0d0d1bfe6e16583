// Package tools defines what a tool is, how chains name tools, and the
// workspace that tools act on. It decides nothing: every call passes the
// engine's gate first.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// A Tool is something a model or a task can call. Its methods may be called
// from several goroutines at once. An error is a failed call, and its text is
// what the model reads.
type Tool interface {
	Spec() Spec
	// Describe checks the arguments and limits and says what the call would
	// do. It runs before the policy, so it changes nothing and reads no content.
	Describe(env *Env, call Call) (Action, error)
	Run(ctx context.Context, env *Env, call Call) (Result, error)
}

// ErrKilled is the error of a call whose process was killed along with Catena. Its outcome is unknown.
var ErrKilled = errors.New("it was killed as Catena stopped, and may have acted")

// A Previewer is a [Tool] that can show the change a call would make. An error
// spares the person a question about a call that is bound to fail.
type Previewer interface {
	Preview(ctx context.Context, env *Env, call Call) (*Change, error)
}

// A Spec presents a tool.
type Spec struct {
	Toolset     string          `json:"toolset"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON Schema
	// ReadOnly promises that a call changes nothing, so that it may run beside
	// others, and again after a crash.
	ReadOnly bool `json:"read_only,omitempty"`
}

// A Call is one use of a tool.
type Call struct {
	// ID is the model's name for the call. It is empty when a task made it.
	ID string `json:"id,omitempty"`
	// Toolset and Tool are the names it was called by, which may be aliases.
	Toolset string          `json:"toolset"`
	Tool    string          `json:"tool"`
	Args    json.RawMessage `json:"args"` // an object
	// Limits holds the toolset's tools_policies from each task that has a say. All of them bind.
	Limits []Limits `json:"-"`
	// MaxBytes is the room there is for the result's text. 0 leaves it to the tool.
	MaxBytes int `json:"-"`
	// Configured marks a hook's command. The user wrote it, so no policy judges it.
	Configured bool `json:"-"`
	// Given marks a web call whose URL, query and headers no model has composed:
	// the person, the chain file or an earlier result gave them whole.
	Given bool `json:"-"`
	// Secrets are the keys of the secret variables whose marks a task has put in Args. The tool gets their values.
	Secrets []string `json:"-"`
	// Confirm has a call that may change something approved, even if the policy allows it.
	Confirm bool `json:"-"`
	// Seen lists, oldest first, the file versions in the history of the model that made the call.
	// It is set only for a file tool that writes.
	Seen []FileVersion `json:"-"`
	// Briefing is set if the model that made the call was given the project's notes.
	Briefing *Briefing `json:"-"`
	// Bounds is set for a model's call that runs a workflow.
	Bounds *chains.Bounds `json:"-"`
	// InWorkflow marks a call in a chain that a model wrote. Its tasks are trusted no further than the model.
	InWorkflow bool `json:"-"`
}

// Name returns "toolset.tool".
func (c Call) Name() string { return fullName(c.Toolset, c.Tool) }

// Undescribed stands for the action of a call that is refused before its tool has described it. The title still says what was asked for.
func (c Call) Undescribed() Action {
	var args struct{ Command, URL, Path string }
	_ = json.Unmarshal(c.Args, &args) // they may be what is wrong with it
	action := Action{Title: c.Name(), Kind: Other}
	if subject := cmp.Or(args.Command, args.URL, args.Path); subject != "" {
		action.Title += ": " + subject
	}
	return action
}

func fullName(toolset, tool string) string {
	if toolset == "" {
		return tool
	}
	return toolset + "." + tool
}

// Limits is one task's tools_policies for one toolset.
type Limits map[string]string

// A Kind sorts calls by what they do, for icons and for policies.
type Kind string

// The kinds.
const (
	Read    Kind = "read"
	Search  Kind = "search"
	Edit    Kind = "edit"
	Execute Kind = "execute"
	Fetch   Kind = "fetch"
	Think   Kind = "think"
	Other   Kind = "other"
)

// An Action is what a call would do, in the terms that a person and a policy judge.
type Action struct {
	// Title is whole and unescaped: "local_shell: git status --short".
	Title string `json:"title"`
	Kind  Kind   `json:"kind"`
	// Path is the file or folder acted on, absolute and with links resolved.
	// For a command it is the working folder.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Files takes the place of Path for a call that applies a diff.
	Files []File `json:"files,omitempty"`
	// Command is the whole command as a shell line, quoted if it was given as words.
	Command string  `json:"command,omitempty"`
	URL     string  `json:"url,omitempty"`
	Change  *Change `json:"change,omitempty"`
	// Private says that URL names this machine or a private network, and the chain has not allowed that.
	Private bool `json:"private,omitempty"`
	// Sandbox says where a command runs.
	Sandbox Confinement `json:"sandbox,omitempty"`
	// Workflow is the chain that the call would run, spelt out whole, and Warnings are the checker's about it.
	Workflow string `json:"workflow,omitempty"`
	Warnings string `json:"warnings,omitempty"`
}

// A Change is an edit to a file. Of a large file it holds the changed lines
// and a few around them, starting at Line.
type Change struct {
	Old  *string `json:"old"` // nil for a new file
	New  string  `json:"new"`
	Line int     `json:"line,omitempty"`
	// Basis identifies the whole file as it was when the change was worked out.
	Basis string `json:"basis,omitempty"`
	// Unkept says why no copy would be kept of a file that the change overwrites. Only a person can approve that.
	Unkept string `json:"unkept,omitempty"`
	// Files takes the place of Old and New for a call that applies a diff. Basis and Unkept are then of them all.
	Files []FileDiff `json:"files,omitempty"`
}

// A Format says how a chain reads a result's text.
type Format string

// Text is the zero Format.
const (
	Text        Format = ""
	JSON        Format = "json"
	CommandJSON Format = "command" // a [CommandResult]
)

// A Result is what a call gave.
type Result struct {
	Text   string `json:"text"`
	Format Format `json:"format,omitempty"`
	// Images go to the model with the text.
	Images []llm.Image `json:"images,omitempty"`
	// Saw is the version of a file that the call read or left behind.
	Saw *FileVersion `json:"saw,omitempty"`
	// Notes are those of the folder that the call worked in, which the model did not have.
	Notes []Note `json:"notes,omitempty"`
	// Marks are those that were put in the text in place of secrets.
	Marks []string `json:"marks,omitempty"`
}

// Command gives the result of a command. Text stays the one copy of it, so that
// hiding a secret there hides it everywhere.
func (r Result) Command() (ran CommandResult, isCommand bool) {
	if r.Format != CommandJSON {
		return ran, false
	}
	err := json.Unmarshal([]byte(r.Text), &ran)
	return ran, err == nil
}

// A CommandResult is the JSON that a finished command gives.
type CommandResult struct {
	ExitCode int     `json:"exit_code"`
	Stdout   string  `json:"stdout"`
	Stderr   string  `json:"stderr"`
	Success  bool    `json:"success"`
	Error    string  `json:"error,omitempty"`
	Signal   string  `json:"signal,omitempty"`
	Seconds  float64 `json:"duration_seconds"`
	Command  string  `json:"command"`
	// Job is the id of a background command. While it is Running it has no exit code.
	Job     int  `json:"job,omitempty"`
	Running bool `json:"running,omitempty"`
	// Truncated says that output was cut; the text says where.
	Truncated bool `json:"truncated,omitempty"`
	// Garbled says that a job's output has replacement characters for bytes that were not UTF-8.
	Garbled bool `json:"-"`
}

// A FileVersion identifies a file's content at some moment.
type FileVersion = llm.FileVersion
