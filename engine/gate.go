package engine

import (
	"errors"
	"fmt"

	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// A gate takes one call, whoever made it, from its verdict to its end.
type gate struct {
	at      Address
	call    Invocation
	verdict Verdict
}

func openGate(host Host, at Address, call Invocation) (*gate, error) {
	verdict, err := host.Decide(at, call)
	return &gate{at, call, verdict}, err
}

// refuseCall shows a call that the interpreter itself knows cannot run.
func refuseCall(host Host, at Address, call Invocation, why string) (*gate, error) {
	verdict := Verdict{Call: call.Call, Action: tools.Action{Title: call.Name(), Kind: tools.Other}, Invalid: why}
	verdict.Call.Args = nil // they may not be JSON
	return &gate{at, call, verdict}, host.Emit(CallDecided{Place{at}, verdict, call.Hidden})
}

func (g *gate) allowed() bool {
	return g.verdict.Invalid == "" && g.verdict.Decision.Action == policies.Allow
}

// pass asks where the verdict says to, and then makes the call.
func (g *gate) pass(host Host) (CallResult, error) {
	question := Question{Kind: Approval}
	for first, n := g.at, 1; ; n++ {
		res, err := g.try(host, question)
		if !errors.Is(err, ErrOutcomeUnknown) {
			return res, err
		}
		g.call.Spent = nil // it was counted the first time
		next, err := openGate(host, first.retry(n), g.call)
		if err != nil {
			return CallResult{}, err
		}
		*g = *next
		question = Question{Kind: UnknownOutcome, Text: "This call was interrupted and may already have acted. " +
			"Allow it to run again, or reject it to go on without its result."}
	}
}

func (g *gate) try(host Host, question Question) (CallResult, error) {
	switch {
	case g.verdict.Invalid != "":
		return g.end(host, Failed, g.verdict.Invalid)
	case g.verdict.Decision.Action == policies.Deny:
		return g.end(host, Denied, Denial(g.verdict.Decision))
	case !g.allowed() || question.Kind == UnknownOutcome:
		question.Verdict = &g.verdict
		answer, err := host.Ask(g.at, question)
		if err != nil {
			return CallResult{}, g.abandon(host, err)
		}
		if !answer.Approved && question.Kind == UnknownOutcome {
			return g.end(host, Done, "The call was interrupted and may have acted. The user chose not to run it again.")
		}
		if !answer.Approved {
			return g.end(host, Denied, rejection(answer))
		}
	}
	call := g.call
	call.Args, call.Action = g.verdict.Call.Args, g.verdict.Action
	return host.Call(g.at, call)
}

// end closes a call that did not run.
func (g *gate) end(host Host, outcome Outcome, text string) (CallResult, error) {
	res := CallResult{tools.Result{Text: text}, outcome}
	return res, host.Emit(CallEnded{Place{g.at}, res, g.call.ID, g.call.Keep})
}

// abandon closes a call that was stopped before it ran. One that waits stays open.
func (g *gate) abandon(host Host, cause error) error {
	if !errors.Is(cause, ErrSuspended) {
		if _, err := g.end(host, Cancelled, "The call was cancelled before it ran."); err != nil {
			return err
		}
	}
	return cause
}

// Denial is the result of a call that the policy denied.
func Denial(d policies.Decision) string {
	text := "Denied by policy"
	if d.Rule.File != "" {
		text += fmt.Sprintf(" (%s)", d.Rule)
	}
	if d.Reason != "" {
		return text + ": " + d.Reason
	}
	return text + ". The call did not run."
}

func rejection(answer Answer) string {
	switch {
	case answer.By == ByTimeout:
		return "Denied: nobody approved the call in time. It did not run."
	case answer.Reason != "":
		return "The user rejected the call, and it did not run: " + answer.Reason
	}
	return "The user rejected the call, and it did not run. Do not try it again in another way; ask what they want."
}
