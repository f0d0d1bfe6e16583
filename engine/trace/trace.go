// Package trace gives a recorded run as a tree of steps. It runs no model and no tool.
//
// A run may be far larger than memory, so a [Trace] holds only an outline: the steps, down to
// the lanes of its maps, each with the positions of the records inside it. [Trace.Open] reads
// those. The journal has no step's input or output; [Trace.LoadValues] and [Trace.WriteJSON]
// get them by running the chain again against its record.
package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// A run that has no [engine.Outcome] yet has one of these as its status.
const (
	Running engine.Outcome = "running"
	// Interrupted is the status of a run whose process died.
	Interrupted engine.Outcome = "interrupted"
)

// RunInfo describes a run.
type RunInfo struct {
	ID      string         `json:"id"`
	Session string         `json:"session"`
	Dir     string         `json:"dir"`
	Chain   string         `json:"chain"`
	Status  engine.Outcome `json:"status"`
	Started time.Time      `json:"started"`
	Ended   time.Time      `json:"ended,omitzero"`
	// Tokens and USD are what the run has paid for, over all its passes.
	Tokens int      `json:"tokens"`
	USD    llm.Cost `json:"usd"`
}

// A Trace is all that is known of a run. Its values are those of a chain:
// [engine.Plain] makes them plain JSON. It is not safe for concurrent use.
type Trace struct {
	RunInfo
	Graph  *chains.Graph  `json:"-"`
	Policy string         `json:"policy,omitempty"`
	Input  any            `json:"input"`
	Vars   map[string]any `json:"vars,omitempty"`
	Output any            `json:"output,omitempty"`
	Error  string         `json:"error,omitempty"`
	Usage  llm.Usage      `json:"usage"`
	// Passes are the times in which a process worked on the run.
	Passes []Span  `json:"passes"`
	Steps  []*Step `json:"steps"`

	// Steered says that the model got a message which the person sent during the run.
	Steered bool `json:"-"`
	// WithRequests makes [Trace.WriteJSON] give each step's requests.
	WithRequests bool `json:"-"`

	source Source // zero if the run is not in the journal
	values map[engine.Address]values
	err    error
}

// Err is the error of the first read that failed. After one, what the trace gave is incomplete.
func (t *Trace) Err() error { return cmp.Or(t.err, t.source.Past.Err()) }

// HasHooks reports whether hooks were set when the run started.
func (t *Trace) HasHooks() bool { return len(t.source.Input.Features.Hooks) > 0 }

// HasWorkflows reports whether a model of the run called [engine.WorkflowTool].
func (t *Trace) HasWorkflows() bool {
	return t.source.Input.Features.Workflows && t.callsWorkflow(t.Steps)
}

func (t *Trace) callsWorkflow(steps []*Step) bool {
	isWorkflow := func(e *Effect) bool {
		return e.Verdict != nil && engine.IsWorkflow(e.Verdict.Call.Toolset, e.Verdict.Call.Tool)
	}
	return slices.ContainsFunc(steps, func(step *Step) bool {
		opened := t.Open(step)
		return slices.ContainsFunc(opened.Effects, isWorkflow) || t.callsWorkflow(opened.Steps)
	})
}

// Redactor gives what has hidden the trace's secrets, for whatever is shown of its Graph and its Surroundings.
func (t *Trace) Redactor() *redact.Redactor { return t.source.Redactor }

// Surroundings gives what the step at an address saw of the world outside the run.
func (t *Trace) Surroundings(at engine.Address) (_ chains.Surroundings, found bool) {
	setting, err := t.source.Past.Replayer(t.source.Clock, nil).Begin(at, 0)
	return setting.Surroundings, err == nil
}

// Changes gives what the isolated step or lane at an address did to its worktree, without its secrets.
func (t *Trace) Changes(at engine.Address) (_ engine.Changes, found bool) {
	changes, found := t.source.Past.Changes(at)
	return redact.Value(t.source.Redactor, changes), found
}

// TimedOut reports whether the time limit at an address ran out.
func (t *Trace) TimedOut(at engine.Address) bool { return t.source.Past.TimedOut(at) }

// FailedLane gives the index of the lane whose failure stopped the others at an address.
func (t *Trace) FailedLane(at engine.Address) (lane int, found bool) {
	return t.source.Past.FailedLane(at)
}

// A Span is a stretch of time.
type Span struct {
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
}

// A Step is one visit to a task or, if Task is empty, one lane of a map or a parallel. A slash command's shell line has one too.
// Its values, its effects and the steps of a map's lane are there once it is opened.
type Step struct {
	At      engine.Address `json:"at"`
	Task    string         `json:"task,omitempty"`
	Handler chains.Handler `json:"handler,omitempty"`
	Label   string         `json:"label,omitempty"` // of a lane
	Span
	// Outcome is empty if the step has not ended.
	Outcome engine.Outcome `json:"outcome,omitempty"`
	Error   string         `json:"error,omitempty"`
	Next    string         `json:"next,omitempty"`
	Input   any            `json:"input,omitempty"`
	Output  any            `json:"output,omitempty"`
	// Usage includes that of the steps inside.
	Usage   llm.Usage `json:"usage,omitzero"`
	Effects []*Effect `json:"effects,omitempty"`
	// Steps are the lanes of a map or a parallel, or the steps of a lane or a sub-chain.
	Steps []*Step `json:"steps,omitempty"`

	// inside is where the records are that the outline leaves out.
	inside journal.Positions
	// folded marks a lane of a map, whose steps are among those.
	folded bool
	// forked is what announced the step's lanes, and sent what it sent to models.
	forked engine.Forked
	sent   []journal.Sent
}

// An Effect is a model request, a tool call or a question. Where a resumed run
// tried one again, only the last try is here.
type Effect struct {
	At engine.Address `json:"at"`
	// Span starts, for a call that ran, when its tool did: the wait for an approval is outside it.
	Span
	// A model request has a Reply or an Error.
	Reply *llm.Reply `json:"reply,omitempty"`
	Error string     `json:"error,omitempty"`
	// A tool call has a Verdict, and a Result once it has ended.
	Verdict *engine.Verdict    `json:"verdict,omitempty"`
	Result  *engine.CallResult `json:"result,omitempty"`
	// Question is that of an ask task. Answer is to that, or to a call's approval.
	Question *engine.Question `json:"question,omitempty"`
	Answer   *engine.Answer   `json:"answer,omitempty"`
}
