// Package engine interprets compiled chains. The interpreter does no I/O, reads
// no clock and starts no goroutine: each effect goes to a [Host] with its
// [Address]. A Host that answers from a record of those effects resumes a run
// by running it again. The engine never prints or prompts; frontends do.
package engine

import (
	"encoding/json"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// A Host carries out a run's effects and reports each as events. It belongs to
// one lane and carries that lane's cancellation.
//
// An error from a Host fails the step, which the chain may handle, unless it is
// a [Halt].
type Host interface {
	// Begin gives a step what it needs from outside the run.
	Begin(at Address, need chains.Needs) (Setting, error)
	// Generate gives, beside a model's error, a reply whose Discarded is what the request has cost.
	Generate(at Address, req Generation) (llm.Reply, error)
	// Decide puts the call's arguments in normal form and applies the policy.
	Decide(at Address, call Invocation) (Verdict, error)
	// Ask returns [ErrSuspended] when there is nobody to answer.
	Ask(at Address, q Question) (Answer, error)
	// Call runs a call that has passed the gate. A tool's own failure is not an
	// error but an outcome. If an earlier pass may have run the call and left no
	// result, the error is [ErrOutcomeUnknown].
	Call(at Address, call Invocation) (CallResult, error)
	// Load finds a chain that is run by name at need: a sub-agent, a hook, the judge or compaction.
	Load(name string) (*chains.Graph, error)
	// Within runs step under a time limit, which stands still while a person is asked.
	Within(at Address, limit time.Duration, step func(Host) error) error
	// Fork runs lanes, at most limit at once. The first failure cancels the
	// rest and is returned; a lane that suspends cancels none.
	Fork(at Address, lanes, limit int, lane func(Host, int) error) error
	// Stopped is asked after each millisecond's work that a step spends computing, and
	// gives the Halt of a lane that was cancelled or has run out of time.
	Stopped(at Address) error
	// Format1 reports whether the run's record has an event of this type and address that
	// was written in format version 1, and so must be read as it was then.
	Format1(like Event) bool
	// Emit reports an event. It refuses a [StepStarted] or [LaneStarted] in a lane that was stopped.
	Emit(Event) error
}

// A Setting is what [Host.Begin] gives.
type Setting struct {
	chains.Surroundings
	Tools []tools.Spec `json:"tools,omitempty"`
	// Instructions holds, by toolset, what a server says of the use of its tools.
	Instructions map[string]string `json:"instructions,omitempty"`
}

// A Generation is a model request and what becomes of its reply.
type Generation struct {
	llm.Request
	// Show is empty for a reply that is only progress.
	Show chains.Show
	// Keep makes the reply part of the session's conversation.
	Keep bool
	// StopsMap says that [llm.ErrNoAccess] would stop a map. A Host that cannot resume a failed run waits instead.
	StopsMap bool
	// Spent is set if a budget has run out. A Host returns it, unless it has the reply on record.
	Spent error
}

// An Invocation is a tool call and what becomes of its result.
type Invocation struct {
	tools.Call
	// Keep makes the result part of the session's conversation.
	Keep bool
	// Hidden marks a call of a task with "show": "none".
	Hidden bool
	// Action is what the gate let through. It is set for [Host.Call].
	Action tools.Action
	// Spent is set if a budget has run out. [Host.Decide] returns it, unless it has the verdict on record.
	Spent error
	// Delegation is set for the call that runs an outside agent.
	Delegation *Delegation `json:"-"`
}

// A Verdict is the gate's view of a call.
type Verdict struct {
	// Call has the arguments that were judged, which are those that will run.
	Call   tools.Call   `json:"call"`
	Action tools.Action `json:"action"`
	// Invalid says why the call cannot run at all. No policy was consulted.
	Invalid  string            `json:"invalid,omitempty"`
	Decision policies.Decision `json:"decision,omitzero"`
	// Always holds the rules that an "always" answer would save. With none, that answer is not offered.
	Always []policies.Rule `json:"always,omitempty"`
	// Edits says that the call is an edit which would not ask if edits were allowed, and that an answer can allow them.
	Edits bool `json:"edits,omitempty"`
	// Judgeable lets the judge chain approve the call in the person's place.
	Judgeable bool `json:"judgeable,omitempty"`
	// Reused says that the call will not run, and gets the result that it had in an earlier run.
	Reused bool `json:"reused,omitempty"`
	// Repeats says why the call may repeat a change of an earlier run. Only a person can let it run.
	Repeats string `json:"repeats,omitempty"`
}

// A CallResult is how a call ended.
type CallResult struct {
	tools.Result
	Outcome Outcome `json:"outcome"`
	// Remark is what hooks said afterwards. It is journalled in a [CallRemarked].
	Remark string `json:"-"`
	// Bill is set for a call that ran an outside agent.
	Bill *Bill `json:"bill,omitempty"`
}

// An Outcome says how a step, a call or a run ended.
type Outcome string

// The outcomes.
const (
	Done      Outcome = "done"
	Failed    Outcome = "failed"
	Denied    Outcome = "denied"
	Cancelled Outcome = "cancelled"
	Waiting   Outcome = "waiting"
)

// A QuestionKind says what a person is asked for.
type QuestionKind string

// The kinds of question.
const (
	// Approval asks whether a tool call may run.
	Approval QuestionKind = "approval"
	// UnknownOutcome asks whether to run again a call that may already have acted.
	UnknownOutcome QuestionKind = "unknown_outcome"
	// Inquiry asks for a value: one of the choices, JSON of the schema, or else any text.
	Inquiry QuestionKind = "inquiry"
)

// A Question is something only a person can settle.
type Question struct {
	Kind QuestionKind `json:"kind"`
	// Text explains the question where the call does not speak for itself.
	Text string `json:"text,omitempty"`
	// Verdict holds the call in question.
	Verdict *Verdict        `json:"verdict,omitempty"`
	Choices []string        `json:"choices,omitempty"`
	Schema  json.RawMessage `json:"schema,omitempty"`
	// Plan is the Markdown of a plan that the question asks to approve.
	Plan string `json:"plan,omitempty"`
	// Live marks a question from a tool or an outside agent that is running. It is answered now or never: [ErrSuspended] leaves it unanswered.
	Live bool `json:"live,omitempty"`
}

// Timeout is how long the question may stay open before it counts as refused. 0 is forever.
func (q Question) Timeout() time.Duration {
	if q.Kind != Approval {
		return 0
	}
	return q.Verdict.Decision.Timeout
}

// An Answer settles a [Question].
type Answer struct {
	// Approved is false for an [Inquiry] that the person declined to answer.
	Approved bool            `json:"approved"`
	Value    json.RawMessage `json:"value,omitempty"`
	// Always saves the answer for the project, as the rules in [Verdict.Always].
	Always bool `json:"always,omitempty"`
	// Edits, with an approval, allows the session's later edits in the project too. It counts only if [Verdict.Edits] offered it.
	Edits bool `json:"edits,omitempty"`
	// Reason reaches the model with a refusal.
	Reason string   `json:"reason,omitempty"`
	By     Answerer `json:"by"`
}

// An Answerer is who gave an answer.
type Answerer string

// Those who answer.
const (
	ByPerson  Answerer = "person"
	ByAuto    Answerer = "auto"
	ByJudge   Answerer = "judge"
	ByTimeout Answerer = "timeout"
	// ByNobody closes a live question that was dismissed, withdrawn or could not be put.
	ByNobody Answerer = "nobody"
)
