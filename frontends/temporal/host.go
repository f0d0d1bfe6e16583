package temporal

import (
	"errors"
	"hash/fnv"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/worker"
)

var errCancelled = &engine.Halt{Err: errors.New("cancelled")}

// A workflowLane is the [engine.BatchHost] of one coroutine. It returns
// [engine.ErrSuspended] only to unwind a workflow that will continue as new.
type workflowLane struct {
	*execution
	ctx    workflow.Context
	record *record
	// worked is the time that workers have spent on the effects that led here.
	worked *time.Duration
	limit  *limit // the innermost, or nil
	depth  int    // in forks
}

func (l *workflowLane) Begin(at engine.Address, need chains.Needs) (engine.Setting, error) {
	fromWorker := need &^ chains.NeedClock
	setting, known := l.settings[fromWorker]
	if !known && fromWorker != 0 {
		found, err := lookUp[engine.Setting](l, settingKey(fromWorker), settingActivity, fromWorker)
		if err != nil {
			return setting, err
		}
		setting, l.settings[fromWorker] = found.Value, found.Value
	}
	first := l.firstTry()
	setting.Started = first.Started
	if need&chains.NeedClock != 0 {
		l.inherit(clockFact, at, at)
		now, found := recalled[time.Time](l.record, key(clockFact, at))
		if !found {
			now = workflow.Now(l.ctx)
			l.record.Facts[key(clockFact, at)] = encode(now)
		}
		seed := fnv.New64a()
		seed.Write([]byte(first.Run + string(at)))
		setting.Now, setting.Seed = now.In(l.Started.Location()), seed.Sum64()
	}
	return setting, nil
}

// Format1 holds for all of a run that was submitted in format 1. Workers replay its
// history at any time, so it cannot change its way of reading in the middle.
func (l *workflowLane) Format1(engine.Event) bool { return l.Version == 1 }

func (l *workflowLane) Load(name string) (*chains.Graph, error) {
	if graph := l.chains[name]; graph != nil {
		return graph, nil
	}
	found, err := lookUp[chains.Bundle](l, key(chainFact, name), loadActivity, name)
	if err != nil {
		return nil, err
	}
	l.chains[name], err = compile(found.Value)
	return l.chains[name], err
}

func (l *workflowLane) Generate(at engine.Address, req engine.Generation) (llm.Reply, error) {
	anyBudget := req.Request
	anyBudget.NeedsPrice = false
	anyBudget.Nudge = "" // a history may hold the same request without one
	l.inherit(replyFact, at, anyBudget)
	o, err := l.generateWithAccess(at, req)
	place := engine.Place{At: at}
	if paid := o.Value.Paid(); o.Value.Message == nil && paid != (llm.Usage{}) {
		l.show(l.record, engine.Charged{Place: place, Usage: paid})
	}
	if err != nil {
		return llm.Reply{}, err
	}
	for _, text := range o.Notices {
		l.show(l.record, engine.Noticed{Place: place, Text: text})
	}
	if o.Error == "" {
		l.show(l.record, req.Replied(at, o.Value, o.Took))
	}
	return o.Value, o.err()
}

// A callOrder is a [tools.Call] with the fields that its own JSON leaves out.
type callOrder struct {
	ID         string         `json:"id,omitempty"`
	Toolset    string         `json:"toolset"`
	Tool       string         `json:"tool"`
	Args       string         `json:"args"` // as a model wrote them: maybe not JSON
	Limits     []tools.Limits `json:"limits,omitempty"`
	MaxBytes   int            `json:"max_bytes,omitempty"`
	Configured bool           `json:"configured,omitempty"`
	Given      bool           `json:"given,omitempty"`
	Confirm    bool           `json:"confirm,omitempty"`
	Secrets    []string       `json:"secrets,omitempty"` // their keys

	Action           tools.Action      `json:"action,omitzero"`
	ApprovedByPerson bool              `json:"approved_by_person,omitempty"`
	Seen             map[string]string `json:"seen,omitempty"`
	// Known is the call's own Seen.
	Known    []tools.FileVersion `json:"known,omitempty"`
	Briefing *tools.Briefing     `json:"briefing,omitempty"`
	// Marks stand for the run's secrets. They are sent only with arguments that hold some mark.
	Marks []string `json:"marks,omitempty"`
}

func (l *workflowLane) orderOf(call engine.Invocation) callOrder {
	o := callOrder{
		ID: call.ID, Toolset: call.Toolset, Tool: call.Tool, Args: string(call.Args),
		Limits: call.Limits, MaxBytes: call.MaxBytes, Configured: call.Configured, Given: call.Given, Confirm: call.Confirm, Secrets: call.Secrets, Briefing: call.Briefing, Action: call.Action,
	}
	if change := o.Action.Change; change != nil && change.Basis != "" {
		o.Action.Change = &tools.Change{Basis: change.Basis} // the text was for the person
	}
	if _, found := redact.FindMark(o.Args); found {
		o.Marks = l.redactor.OwnMarks()
	}
	if call.ID != "" { // only a model must have read what it changes
		o.Seen, o.Known = l.record.Seen, call.Seen
	}
	return o
}

func (o callOrder) call() tools.Call {
	return tools.Call{
		ID: o.ID, Toolset: o.Toolset, Tool: o.Tool, Args: []byte(o.Args), Limits: o.Limits, MaxBytes: o.MaxBytes,
		Configured: o.Configured, Given: o.Given, Confirm: o.Confirm, Secrets: o.Secrets, Seen: o.Known, Briefing: o.Briefing,
	}
}

func (l *workflowLane) Decide(at engine.Address, call engine.Invocation) (engine.Verdict, error) {
	l.inheritCall(at, call)
	isNew := l.record.Facts[key(rulingFact, at)] == nil
	o, err := perform[worker.Ruling](l, effect{
		key: key(rulingFact, at), activity: decideActivity, queue: l.queue, what: l.orderOf(call), spent: call.Spent,
	})
	if err == nil {
		err = o.err()
	}
	if err != nil {
		return o.Value.Verdict, err
	}
	// The stock shrinks as the run goes on, so what it said of the call goes on record.
	if isNew && !o.Value.Repeatable && l.record.mayRepeat(at) {
		l.record.Facts[key(repeatFact, at)] = emitted
	}
	if l.record.Facts[key(repeatFact, at)] != nil {
		o.Value.Repeats, o.Value.Always = "This call may repeat a change that the earlier try made.", nil
	}
	l.show(l.record, call.Decided(at, o.Value.Verdict))
	return o.Value.Verdict, nil
}

func (l *workflowLane) ruling(at engine.Address) worker.Ruling {
	o, _ := recalled[outcome[worker.Ruling]](l.record, key(rulingFact, at))
	return o.Value
}

func (l *workflowLane) Call(at engine.Address, call engine.Invocation) (engine.CallResult, error) {
	place, what, acts := engine.Place{At: at}, l.orderOf(call), !l.ruling(at).Repeatable
	if q := l.questionAt(at); q != nil && q.Answer != nil {
		what.ApprovedByPerson = q.Answer.Approved
	}
	_, replayed := l.record.Facts[key(resultFact, at)]
	l.record.Diverged = l.record.Diverged || l.record.Facts[key(repeatFact, at)] != nil
	l.record.Acted, l.record.Changed = l.record.Acted || acts, l.record.Changed || acts && !replayed
	o, err := perform[engine.CallResult](l, effect{
		key: key(resultFact, at), activity: callActivity, queue: toolQueue(l.queue), what: what, acts: acts,
		starting: func() { l.show(l.record, engine.CallStarted{Place: place}) },
	})
	result := o.Value
	switch {
	case errors.Is(err, engine.ErrSuspended):
		return result, err
	case err != nil:
		result = engine.NotFinished.Result()
	case o.Lost && acts:
		result, err = engine.Interrupted.Result(), engine.ErrOutcomeUnknown
	case o.Lost:
		result = engine.CallResult{Result: tools.Result{Text: o.Error}, Outcome: engine.Failed}
	case result.Saw != nil && (!replayed || l.record.Seen[result.Saw.Path] == ""): // or else it is inherited
		l.record.Seen[result.Saw.Path] = result.Saw.Digest
	}
	l.redactor.AddMarks(result.Marks...)
	l.show(l.record, call.Ended(at, result))
	return result, err
}
