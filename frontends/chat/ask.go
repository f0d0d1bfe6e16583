package chat

import (
	"context"
	"fmt"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// A person answers questions, a line at a time.
type person interface {
	// screen is where they see a question.
	screen() *pane
	// answer shows the prompt and waits for a line. It returns
	// [engine.ErrSuspended] if none can come.
	answer(ctx context.Context, prompt string) (string, error)
}

func (c *Console) ask(ctx context.Context, _ string, q engine.Question) (engine.Answer, error) {
	defer c.holdEvents()()
	screen, rules := c.person.screen(), describeRules(q)
	for _, line := range append(describe(q), rules...) {
		screen.line(line.style, line.text)
	}
	prompt := "Allow? [y/N, or say what to do instead] "
	if q.Kind == engine.UnknownOutcome {
		prompt = "Run it again? [y/N, or say what to do instead] "
	} else if rules != nil {
		prompt = "Allow? [y/N, (a)lways, ne(v)er, or say what to do instead] "
	}
	for {
		line, err := c.person.answer(ctx, prompt)
		if err != nil {
			c.view.withdrawn = ctx.Err() != nil
			return engine.Answer{}, err
		}
		if answer := readAnswer(line); !answer.Always || rules != nil {
			return answer, nil
		}
		screen.line(yellow, "No narrow rule fits this call, so the answer can hold only this once.")
	}
}

// holdEvents keeps the screen still until release is called.
func (c *Console) holdEvents() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking = true
	c.log.clearStatus()
	c.view.endFlow()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, record := range c.held {
			c.view.show(record)
		}
		c.asking, c.held = false, nil
	}
}

// readAnswer approves on a plain word alone: "yes, but not in src" is an instruction.
func readAnswer(line string) engine.Answer {
	answer := engine.Answer{By: engine.ByPerson}
	switch line = strings.TrimSpace(line); strings.ToLower(line) {
	case "y", "yes":
		answer.Approved = true
	case "a", "always":
		answer.Approved, answer.Always = true, true
	case "v", "never":
		answer.Always = true
	case "n", "no":
	default:
		answer.Reason = line
	}
	return answer
}

// A waitingError ends a run whose questions had nobody to answer them.
type waitingError struct {
	approvals []session.Approval
	flags     string
}

func (waitingError) Unwrap() error { return engine.ErrSuspended }

func (e waitingError) Error() string {
	var b strings.Builder
	b.WriteString("the run is waiting for an approval, and there is nobody to ask\n")
	for _, approval := range e.approvals {
		fmt.Fprintf(&b, "\n%s\nTo answer, and continue the run:\n", Describe(approval.Question))
		for _, answer := range []string{"--approve", "--deny"} {
			fmt.Fprintf(&b, "  catena approvals respond %s %s%s\n", approval.ID, answer, e.flags)
		}
	}
	b.WriteString("\nTo run unasked, allow the call in a policy, or pass --auto to approve all that\nthe policy does not deny.")
	return b.String()
}
