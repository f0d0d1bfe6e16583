package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// maxWaiting is how many open questions a waiting run spells out.
const maxWaiting = 3

// A waitingError ends a run whose questions had nobody to answer them.
type waitingError struct {
	run       string
	approvals []session.Approval
	opts      Options
}

func (waitingError) Unwrap() error { return engine.ErrSuspended }

func (e waitingError) Error() string {
	var b strings.Builder
	awaited := "an answer"
	forCall := slices.ContainsFunc(e.approvals, func(a session.Approval) bool { return a.Question.Kind != engine.Inquiry })
	if forCall {
		awaited = "an approval"
	}
	fmt.Fprintf(&b, "the run is waiting for %s, and there is nobody to ask\n", awaited)
	for _, approval := range e.approvals[:min(len(e.approvals), maxWaiting)] {
		fmt.Fprintf(&b, "\n%s\nTo answer, and continue the run:\n", Describe(approval.Question))
		answers := []string{"--approve", "--deny"}
		if approval.Question.Kind == engine.Inquiry {
			answers[0] = "--answer VALUE"
		}
		for _, answer := range answers {
			fmt.Fprintf(&b, "  %s\n", e.opts.command("approvals respond "+approval.ID+" "+answer))
		}
	}
	if more := len(e.approvals) - maxWaiting; more > 0 {
		fmt.Fprintf(&b, "\nFor the other %d: %s\n", more, e.opts.command("approvals list"))
	}
	fmt.Fprintf(&b, "\nTo be asked on a terminal: %s", e.opts.command("resume "+e.run))
	// Nothing but a person settles a call that may already have acted, or one that is marked as theirs.
	avoidable := slices.ContainsFunc(e.approvals, func(a session.Approval) bool {
		return a.Question.Kind == engine.Approval && !a.Question.Verdict.Decision.PersonOnly
	})
	if avoidable && e.opts.Cluster {
		b.WriteString("\nTo run unasked, allow the call in the workers' policy, or start them with --auto.")
	} else if avoidable {
		b.WriteString("\nTo run unasked, allow the call in a policy, or pass --auto to approve all that\nthe policy does not deny.")
	}
	return b.String()
}

// ErrIncomplete marks a run that has finished and shown its result, which lacks something: items that failed, or a secret.
var ErrIncomplete = errors.New("the result is incomplete")

type markedError string

func (e markedError) Error() string {
	return "the output has " + string(e) + " in place of a secret, so it is not the real data. To pass a secret on, let one command read and write it, or give a secret variable straight to the call that needs it"
}
func (markedError) Unwrap() error { return ErrIncomplete }

type incompleteError engine.Shortfalls

func (e incompleteError) Error() string { return engine.Shortfalls(e).String() }
func (incompleteError) Unwrap() error   { return ErrIncomplete }

// withWayOn adds the command that continues a run. A conversation goes on with its next turn instead.
func (c *Console) withWayOn(err error, run string) error {
	spent, overBudget := errors.AsType[engine.BudgetError](err)
	switch {
	case run == "" || c.opts.Mode != Script:
		return err
	case errors.Is(err, ErrIncomplete):
		return fmt.Errorf("%w\nTo try only those again: %s", err, c.opts.command("resume "+run+" --failed"))
	case c.opts.Cluster:
		return err
	case overBudget:
		return fmt.Errorf("%w\nTo go on with a higher limit: catena resume %s --budget %s=LIMIT%s", err, run, spent.Name, c.opts.OutputFlag+c.opts.HomeFlags)
	case errors.Is(err, engine.ErrStuck): // it would stop at the same place
		return fmt.Errorf("%w\nTo go on with an edited chain: catena resume %s --from TASK --chain FILE%s", err, run, c.opts.OutputFlag+c.opts.HomeFlags)
	}
	return fmt.Errorf("%w\nTo go on from there: catena resume %s%s", err, run, c.opts.OutputFlag+c.opts.HomeFlags)
}
