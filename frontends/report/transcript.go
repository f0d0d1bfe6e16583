package report

import (
	"encoding/json"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// A Transcript is a session as a person reads it. Scripts read its JSON: never change a name.
type Transcript struct {
	// Version goes up only if a field changes its meaning or goes away.
	Version int `json:"version"`
	archive.Info
	Entries []*Entry `json:"entries"`
}

// A Kind says what an [Entry] is.
type Kind string

// The kinds of entries.
const (
	Prompt     Kind = "prompt"
	Command    Kind = "command" // a slash command that started no turn
	Answer     Kind = "answer"
	Thinking   Kind = "thinking"
	Output     Kind = "output" // what a command or a chain printed
	Notice     Kind = "notice"
	Tool       Kind = "tool"
	Lane       Kind = "lane" // one of several sub-agents, or a lane of a workflow
	Question   Kind = "question"
	Tasks      Kind = "tasks"
	Compaction Kind = "compaction"
	Stopped    Kind = "stopped" // a turn that did not end as done
)

// An Entry is one thing that was said or done.
type Entry struct {
	Kind   Kind           `json:"kind"`
	Time   time.Time      `json:"time"`
	Title  string         `json:"title,omitempty"`
	Status engine.Outcome `json:"status,omitempty"`
	// Text is the words, a call's result, a summary or an error.
	Text   string              `json:"text,omitempty"`
	Model  string              `json:"model,omitempty"`
	Images []llm.Image         `json:"images,omitempty"`
	Files  []engine.Attachment `json:"files,omitempty"`

	Tool string          `json:"tool,omitempty"`
	Args json.RawMessage `json:"args,omitempty"`
	// Diff holds the hunks of the change that a call made, or would have made.
	Diff string `json:"diff,omitempty"`

	Choices []string       `json:"choices,omitempty"`
	Answer  *engine.Answer `json:"answer,omitempty"`
	Tasks   []engine.Todo  `json:"tasks,omitempty"`
	// Entries are what happened inside a call or a lane.
	Entries []*Entry `json:"entries,omitempty"`

	lane   engine.Address // if it is one
	hidden bool
}

// ReadTranscript reads a stored session. It takes no lock.
func ReadTranscript(home *session.Home, info archive.Info) (*Transcript, error) {
	b := newTranscriber()
	err := home.Replay(info.ID, b.add)
	return b.transcript(info), err
}
