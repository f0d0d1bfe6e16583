package engine

import (
	"errors"
	"fmt"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A gate takes one call, whoever made it, from its verdict to its end:
// decide, hook, ask, call, hook.
type gate struct {
	at      Address
	call    Invocation
	verdict Verdict
	shown   bool    // to a person, who approved the change as it then was
	skipped bool    // by a person, as a possible repeat of an earlier run's
	frame   *frame  // nil for a hook's own command; only read, since gates run side by side
	author  *author // of the workflow that the call runs
}

func openGate(host Host, at Address, call Invocation) (*gate, error) {
	verdict, err := host.Decide(at, call)
	return &gate{at: at, call: call, verdict: verdict}, err
}

func (f *frame) openGate(host Host, at Address, call Invocation) (*gate, error) {
	if author := f.writtenBy; author != nil {
		if !author.Has(call.Toolset, call.Tool) {
			return refuseCall(host, at, call, "a workflow cannot call "+call.Name())
		}
		call.Call = author.bind(call.Call)
	}
	call.Spent = f.meter.takeCall(at)
	g, err := openGate(host, at, call)
	g.frame, g.call.Spent = f, nil
	return g, err
}

// refuseCall shows a call that the interpreter itself knows cannot run.
func refuseCall(host Host, at Address, call Invocation, why string) (*gate, error) {
	verdict := Verdict{Call: call.Call, Action: call.Undescribed(), Invalid: why}
	verdict.Call.Args = nil // they may not be JSON
	return &gate{at: at, call: call, verdict: verdict}, host.Emit(CallDecided{Place{at}, verdict, call.Hidden})
}

func (g *gate) allowed() bool {
	return g.verdict.Invalid == "" && g.verdict.Decision.Action == policies.Allow
}

// pass makes the call if it may be made, and asks about one that a crash left in doubt.
func (g *gate) pass(host Host) (CallResult, error) {
	question := Question{Kind: Approval}
	if g.verdict.Repeats != "" {
		question = Question{Kind: UnknownOutcome, Text: g.verdict.Repeats + " Allow it to run, or reject it to go on without its result."}
	}
	for first, n := g.at, 1; ; n++ {
		res, err := g.try(host, question)
		if !errors.Is(err, ErrOutcomeUnknown) {
			return res, err
		}
		g.at = first.Retry(n)
		if g.verdict, err = host.Decide(g.at, g.call); err != nil {
			return CallResult{}, err
		}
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
	}
	switch heard, err := g.fire(host, BeforeTool, CallResult{}); {
	case err != nil:
		return CallResult{}, g.abandon(host, err)
	case heard.objected:
		return g.end(host, Denied, "A hook refused the call, and it did not run: "+heard.said)
	}
	if !g.allowed() || question.Kind == UnknownOutcome {
		answer, err := g.approve(host, question)
		g.shown = answer.By == ByPerson
		switch {
		case err != nil:
			return CallResult{}, g.abandon(host, err)
		case !answer.Approved && g.verdict.Repeats != "":
			g.skipped = true
			return g.end(host, Done, "The call may repeat one of an earlier run. The user chose not to run it.")
		case !answer.Approved && question.Kind == UnknownOutcome:
			return g.end(host, Done, "The call was interrupted and may have acted. The user chose not to run it again.")
		case !answer.Approved:
			return g.end(host, Denied, rejection(answer))
		}
	}
	res, err := g.run(host)
	if err != nil {
		return res, err
	}
	return g.afterwards(host, res)
}

func (g *gate) approve(host Host, question Question) (Answer, error) {
	if question.Kind == Approval && g.verdict.Judgeable && g.frame != nil && !g.frame.serving {
		switch harmless, err := g.judge(host); {
		case isHalt(err) && OutcomeOf(err) != Failed:
			return Answer{}, err
		case harmless:
			answer := Answer{Approved: true, By: ByJudge}
			return answer, host.Emit(Answered{Place{g.at}, answer})
		}
	}
	question.Verdict = &g.verdict
	return host.Ask(g.at, question)
}

// judge asks the judge chain about a command. Anything but a plain yes leaves it to the person.
func (g *gate) judge(host Host) (harmless bool, err error) {
	graph, err := host.Load(JudgeChain)
	if err != nil {
		return false, err
	}
	at := g.at.Part("judge")
	err = host.Within(at, hookTimeout, func(limited Host) error {
		output, err := g.frame.serve(limited, at, graph, map[string]any{"command": g.verdict.Action.Command, "dir": g.verdict.Action.Path})
		harmless = output == true
		return err
	})
	return harmless && err == nil, err
}

func (g *gate) run(host Host) (CallResult, error) {
	if isOwnTool(g.call.Call) {
		return g.runOwnTool(host)
	}
	call := g.call
	call.Args, call.Action = g.verdict.Call.Args, g.verdict.Action
	if !g.shown {
		call.Action.Change = nil
	}
	return host.Call(g.at, call)
}

func (g *gate) fire(host Host, moment Moment, res CallResult) (hearing, error) {
	if g.frame == nil || !g.frame.hasHooks() {
		return hearing{}, nil
	}
	toolset, tool := schemas.CanonicalTool(g.call.Toolset, g.call.Tool)
	args, _ := chains.DecodeStoredJSON(g.verdict.Call.Args) // a valid call's are JSON
	in := hookInput{
		Event: moment, Outcome: res.Outcome, Result: res.Text,
		Call: hookCall{Tool: toolset + "." + tool, Args: args, Path: g.verdict.Action.Path, Command: g.verdict.Action.Command},
	}
	if files := g.verdict.Action.Files; len(files) > 0 {
		return g.frame.fireByFile(host, g.at, in, files)
	}
	return g.frame.fire(host, g.at, in)
}

// afterwards adds what the hooks say to the result that a model reads.
func (g *gate) afterwards(host Host, res CallResult) (CallResult, error) {
	heard, err := g.fire(host, AfterTool, res)
	if err != nil || heard.said == "" {
		return res, err
	}
	res.Remark = heard.said
	return res, host.Emit(CallRemarked{Place{g.at}, g.call.ID, heard.said, g.call.Keep})
}

// end closes a call that the Host does not run.
func (g *gate) end(host Host, outcome Outcome, text string) (CallResult, error) {
	res := CallResult{Result: tools.Result{Text: text}, Outcome: outcome}
	return res, host.Emit(CallEnded{Place{g.at}, res, g.call.ID, g.call.Keep})
}

// abandon closes a call that was stopped before it ran. One that waits stays open.
func (g *gate) abandon(host Host, cause error) error {
	if !errors.Is(cause, ErrSuspended) {
		if _, err := g.end(host, Cancelled, string(NotRun)); err != nil {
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
