package engine

import (
	"encoding/json"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// An Event is one fact about a run. All but the deltas are journalled before a
// frontend sees them. Consumers switch on the type and skip those they do not know.
type Event interface {
	// Type is the event's name in its JSON form.
	Type() string
	// Address is where in the run it happened.
	Address() Address
}

// Place is the part that all events share.
type Place struct {
	At Address `json:"at,omitempty"`
}

// Address returns p.At.
func (p Place) Address() Address { return p.At }

// RunStarted opens a run. A turn of a conversation has a Prompt; any other run has an Input.
type RunStarted struct {
	Place
	Chain  string `json:"chain"`
	Prompt Prompt `json:"prompt,omitempty"`
	Input  *Value `json:"input,omitempty"`
	// Typed is what the person sent, where a command made the prompt out of it.
	// It stands for the prompt's first part.
	Typed string `json:"typed,omitempty"`
	// Pieces are set if the command has shell lines. They stand for the prompt's first part, or the input's text, until a [PromptFilled].
	Pieces []Piece `json:"pieces,omitempty"`
	// Arguments says that the prompt is just what followed the chain's name in Typed.
	Arguments bool `json:"arguments,omitempty"`
	// Aside marks a run that reads the conversation and adds nothing to it.
	// One with no prompt is a compaction, or a Script.
	Aside bool `json:"aside,omitempty"`
	// Script marks an aside that holds the calls of a Lua command's handler. It cannot be resumed.
	Script bool `json:"script,omitempty"`
	// Command is an id that the runs of one Lua command share: its scripts, and all that its handler starts.
	Command string `json:"command,omitempty"`
}

// RunResumed opens a further pass over a run. Retry is the failure that is tried again.
type RunResumed struct {
	Place
	Retry Address `json:"retry,omitempty"`
	// Paid is what the earlier passes have paid for.
	Paid llm.Usage `json:"paid,omitzero"`
}

// RunEnded closes a pass over a run, unless the process died. At is where a failed run failed.
type RunEnded struct {
	Place
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	// Budget is the one that has run out, if that is why the run failed.
	Budget SpentBudget `json:"budget,omitzero"`
	// The output is in JSON if it is neither a text nor a history, else in Text.
	// A turn's answer that is already in a [Replied] is not repeated here.
	Text string          `json:"text,omitempty"`
	JSON json.RawMessage `json:"json,omitempty"`
	// Shown says that the output has reached the person as the answer.
	Shown bool `json:"shown,omitempty"`
	// Failures are those that the run's maps have collected. With any, the output is incomplete.
	Failures Shortfalls `json:"failures,omitempty"`
	// Keep makes the output part of the session's conversation.
	Keep bool `json:"keep,omitempty"`
	// Refused says that a turn ended with the model's refusal, so later turns go without it.
	Refused bool `json:"refused,omitempty"`
}

// Unshown returns the final output as text, or "" if it was streamed as the answer.
func (e RunEnded) Unshown() string {
	if e.Shown {
		return ""
	}
	return e.Text + string(e.JSON)
}

// StepStarted opens one visit to a task.
type StepStarted struct {
	Place
	Task    string         `json:"task"`
	Handler chains.Handler `json:"handler"`
	Show    chains.Show    `json:"show,omitempty"`
}

// StepEnded follows every StepStarted, even in a cancelled run.
type StepEnded struct {
	Place
	Task    string  `json:"task"`
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	// Next is the task that follows. After a failure it is the on_failure task.
	Next string `json:"next,omitempty"`

	// Branch is the index of the branch that was taken, or -1. It and the
	// values are not journalled, since a replay gives them again.
	Branch        int `json:"-"`
	Input, Output any `json:"-"`
}

// Forked says how many lanes a map or a parallel is about to run.
type Forked struct {
	Place
	Lanes int `json:"lanes"`
	// Names are those of a parallel's lanes, in the order of its file.
	Names []string `json:"names,omitempty"`
}

// LaneStarted opens a lane. Label is its name, or the start of its item.
type LaneStarted struct {
	Place
	Label string `json:"label"`
}

// LaneEnded follows every LaneStarted.
type LaneEnded struct {
	Place
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	// The values are not journalled.
	Input, Output any `json:"-"`
}

// TextDelta is the next piece of the answer. It is not journalled.
type TextDelta struct {
	Place
	Text string `json:"text"`
}

// ThoughtDelta is the next piece of thinking. It is not journalled.
type ThoughtDelta struct {
	Place
	Text string `json:"text"`
}

// Replied holds a model's message, of which a live frontend has seen the deltas.
type Replied struct {
	Place
	llm.Reply
	Show chains.Show `json:"show,omitempty"`
	Keep bool        `json:"keep,omitempty"`
	// Interrupted marks the part of a reply that had come when it was stopped.
	Interrupted bool `json:"interrupted,omitempty"`
	// Took is the time from the request to the end of the reply, retries included.
	Took time.Duration `json:"took_ns,omitempty"`
}

// Retrying says that a model request or a task failed and is tried again after Wait.
type Retrying struct {
	Place
	Reason string        `json:"reason"`
	Wait   time.Duration `json:"wait_ns,omitempty"`
	// Discarded says that the text shown so far is not part of the answer.
	Discarded bool `json:"discarded,omitempty"`
}

// MessageAdded holds a message that the chain itself put in the conversation.
type MessageAdded struct {
	Place
	Message *llm.Message `json:"message"`
}

// Printed is text from the chain to the person: a task's print, or the output
// of a task with a show and no model.
type Printed struct {
	Place
	Text    string `json:"text"`
	Thought bool   `json:"thought,omitempty"`
}

// Noticed is a remark from Catena to the person, such as a warning.
type Noticed struct {
	Place
	Text string `json:"text"`
}

// CallDecided opens a tool call. The events that follow it have the same address.
type CallDecided struct {
	Place
	Verdict
	// Hidden asks that the call be shown only if it leads to a question.
	Hidden bool `json:"hidden,omitempty"`
}

// Asked says that a question was put to the person.
type Asked struct {
	Place
	// ID names the question to any process that would answer it.
	ID string `json:"id"`
	Question
}

// Answered holds the answer to the question at its address.
type Answered struct {
	Place
	Answer
}

// CallStarted says that a tool is about to act.
type CallStarted struct{ Place }

// OutputDelta is the next piece of a running command's output. It is not journalled.
type OutputDelta struct {
	Place
	Text string `json:"text"`
}

// CallEnded closes a tool call, whether or not it ran.
type CallEnded struct {
	Place
	CallResult
	CallID string `json:"call_id,omitempty"`
	Keep   bool   `json:"keep,omitempty"`
}

// The JSON names below are stored in journals and read by scripts: never change one.

// Type implements [Event].
func (RunStarted) Type() string { return "run_started" }

// Type implements [Event].
func (RunResumed) Type() string { return "run_resumed" }

// Type implements [Event].
func (RunEnded) Type() string { return "run_ended" }

// Type implements [Event].
func (StepStarted) Type() string { return "step_started" }

// Type implements [Event].
func (StepEnded) Type() string { return "step_ended" }

// Type implements [Event].
func (TextDelta) Type() string { return "text_delta" }

// Type implements [Event].
func (ThoughtDelta) Type() string { return "thought_delta" }

// Type implements [Event].
func (Replied) Type() string { return "replied" }

// Type implements [Event].
func (Retrying) Type() string { return "retrying" }

// Type implements [Event].
func (MessageAdded) Type() string { return "message_added" }

// Type implements [Event].
func (Printed) Type() string { return "printed" }

// Type implements [Event].
func (Noticed) Type() string { return "noticed" }

// Type implements [Event].
func (CallDecided) Type() string { return "call_decided" }

// Type implements [Event].
func (Asked) Type() string { return "asked" }

// Type implements [Event].
func (Answered) Type() string { return "answered" }

// Type implements [Event].
func (CallStarted) Type() string { return "call_started" }

// Type implements [Event].
func (OutputDelta) Type() string { return "output_delta" }

// Type implements [Event].
func (CallEnded) Type() string { return "call_ended" }

// Type implements [Event].
func (Forked) Type() string { return "forked" }

// Type implements [Event].
func (LaneStarted) Type() string { return "lane_started" }

// Type implements [Event].
func (LaneEnded) Type() string { return "lane_ended" }
