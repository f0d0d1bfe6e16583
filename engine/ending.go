package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// This file holds the ways in which work can end without being finished: a
// reply that stops early, a tool loop at its limit, and calls that nothing runs.

// An earlyStop is the error for a reply that was cut or filtered.
type earlyStop struct {
	stop    llm.Stop
	refusal string // the provider's reason, if it gave one
}

func earlyStopOf(reply llm.Reply) earlyStop { return earlyStop{reply.Stop, reply.Refusal} }

func (e earlyStop) Error() string {
	if e.stop == llm.StopLength {
		return "the model's reply was cut off at the token limit: raise the task's max_tokens or --context, or ask for less at a time"
	}
	return "the model refused to answer, or its reply was filtered" + e.reason()
}

func (e earlyStop) notice() string {
	if e.stop == llm.StopLength {
		return "The answer was cut off at the token limit: raise the task's max_tokens, or the model's window."
	}
	return "The model refused to answer, or its reply was filtered" + e.reason() + ". It will not see this turn again."
}

func (e earlyStop) reason() string {
	if e.refusal == "" {
		return ""
	}
	return " (" + e.refusal + ")"
}

// stopOf says why the reply that caused an error ended early, if one did.
func stopOf(err error) llm.Stop {
	early, _ := errors.AsType[earlyStop](err)
	return early.stop
}

// unfinished is the error for the step's latest reply if that ended early. One
// that was cut after some calls is not: the model goes on from their results.
func (s *step) unfinished(reply llm.Reply) error {
	if reply.Stop == "" || reply.Stop == llm.StopLength && len(reply.Message.CallTools) > 0 || s.repliedInFormat1() {
		return nil
	}
	return &Failure{s.repliedAt, earlyStopOf(reply)}
}

// endsTurn reports whether a chat's result goes to the person in a conversation, and no further.
func (s *step) endsTurn(res result) bool {
	if !s.top || !s.features.Conversation || s.show() != chains.ShowAnswer {
		return false
	}
	if s.task.Handler == chains.Agent {
		res.tokens = nil // its branches test the answer
	}
	branch, err := s.choose(&res)
	return err == nil && (branch == nil || branch.Goto == nil && branch.Compose == nil)
}

// A roundLimit is a branch that ended a tool loop while its model was still at work.
type roundLimit struct {
	at     Address
	task   string
	branch *chains.Branch
}

// noteLimit remembers a branch that cuts a tool loop short. A later loop in which a model finishes forgets it.
func (s *step) noteLimit(branch *chains.Branch, value any) {
	history, ok := value.(*History)
	if !ok || !history.inMidLoop() || !branch.CountsRounds() {
		return
	}
	if s.task.AllowFailure || s.host.Format1(StepEnded{Place: Place{s.at}}) {
		history.calls.settle()
		return
	}
	s.limit = &roundLimit{s.at, s.task.ID, branch}
}

func (h *History) inMidLoop() bool {
	if len(h.Messages) == 0 {
		return false
	}
	last := h.Messages[len(h.Messages)-1]
	return last.Role == llm.ToolRole || len(last.CallTools) > 0
}

// stoppedAtLimit is the error for a frame whose last tool loop was cut short.
func (f *frame) stoppedAtLimit(value any) error {
	if f.limit == nil {
		return nil
	}
	const enough = 4 << 10
	limit := "on"
	if times := f.limit.branch.Times; times > 0 {
		limit = fmt.Sprint("of ", times)
	}
	err := fmt.Errorf(`%w at the limit %s rounds that task %q sets, before the model had finished: raise it at %s, or give that task "allow_failure": true`,
		ErrStuck, limit, f.limit.task, f.limit.branch.Pos)
	if said := strings.TrimSpace(finalText(f.scope.Input, value)); said != "" {
		err = fmt.Errorf("%w\nWhere the work stands: %s", err, tools.Truncate(said, enough))
	}
	return &Failure{f.limit.at.Part("limit"), err}
}

// pendingCalls are those of one reply, until some task takes them up. That may be in a lane.
type pendingCalls struct {
	at      Address
	task    string
	tool    string // of the first
	settled atomic.Bool
}

func (c *pendingCalls) settle() {
	if c != nil {
		c.settled.Store(true)
	}
}

// expectCalls notes that a reply's calls must be run before the chain, or the lane, ends.
func (s *step) expectCalls(reply llm.Reply) *pendingCalls {
	if len(reply.Message.CallTools) == 0 || s.repliedInFormat1() {
		return nil
	}
	calls := &pendingCalls{at: s.at, task: s.task.ID, tool: reply.Message.CallTools[0].Function.Name}
	s.pending = append(s.unsettled(), calls)
	return calls
}

func (f *frame) unsettled() []*pendingCalls {
	return slices.DeleteFunc(slices.Clone(f.pending), func(c *pendingCalls) bool { return c.settled.Load() })
}

// leftCalls is the error for a frame that ends with calls that nothing ran.
func (f *frame) leftCalls() error {
	left := f.unsettled()
	if len(left) == 0 {
		return nil
	}
	return &Failure{left[0].at.Part("calls"), inTask(left[0].task, fmt.Errorf(
		`the model called %.100s, and no task ran the call: add a branch for "tool_call" to an execute_tool_calls task, or offer no tools`, left[0].tool))}
}

// checkEnd fails a run that has ended with its work unfinished. A person in a conversation is told, and can go on.
func (f *frame) checkEnd(host Host, value any) error {
	if !f.features.Conversation {
		if err := f.stoppedAtLimit(value); err != nil {
			return err
		}
		return f.leftCalls()
	}
	if err := f.leftCalls(); err != nil {
		return host.Emit(Noticed{Place{f.at.Part("calls")}, "The turn is unfinished: " + err.Error()})
	}
	if failed := f.shortfalls.withFailures(); failed != nil {
		return host.Emit(Noticed{Place{f.at.Part("failures")}, failed.String() + "."})
	}
	return nil
}
