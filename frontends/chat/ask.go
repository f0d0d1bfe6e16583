package chat

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/catena/catena/engine"
)

// A person answers questions, a line at a time.
type person interface {
	// screen is where they see a question.
	screen() *pane
	// answer shows the prompt and waits for a line. It returns
	// [engine.ErrSuspended] if none can come, and io.EOF for Ctrl-D.
	answer(ctx context.Context, prompt string) (string, error)
}

func (c *Console) ask(ctx context.Context, _ string, q engine.Question) (answer engine.Answer, err error) {
	defer c.holdEvents()()
	screen := c.person.screen()
	if lane := c.view.laneAround(c.view.asked, screen.width()-len("In ")); lane != "" {
		screen.line(cyan, "In "+lane)
	}
	if q.Plan != "" {
		rule := strings.Repeat("─", min(screen.width(), 80)-1)
		screen.line(dim, rule)
		screen.line(plain, screen.styled(Exact(strings.ReplaceAll(q.Plan, "\r\n", "\n"))))
		screen.line(dim, rule)
	}
	shown := q
	shown.Plan = ""
	for _, line := range append(describe(shown), describeRules(q)...) {
		screen.line(line.style, line.text)
	}
	if q.Kind == engine.Inquiry {
		answer, err = c.inquire(ctx, q)
	} else {
		answer, err = c.seekApproval(ctx, q)
	}
	c.view.withdrawn = err != nil && ctx.Err() != nil
	return answer, err
}

func (c *Console) seekApproval(ctx context.Context, q engine.Question) (engine.Answer, error) {
	rules := describeRules(q)
	prompt := "Allow? [y/N, or say what to do instead] "
	if q.Kind == engine.UnknownOutcome {
		prompt = "Run it again? [y/N, or say what to do instead] "
	} else if rules != nil {
		prompt = "Allow? [y/N, (a)lways, ne(v)er, or say what to do instead] "
	}
	for {
		line, err := c.person.answer(ctx, prompt)
		if errors.Is(err, io.EOF) {
			line = "no"
		} else if err != nil {
			return engine.Answer{}, err
		}
		if answer := readAnswer(line); !answer.Always || rules != nil {
			return answer, nil
		}
		c.person.screen().line(yellow, "No narrow rule fits this call, so the answer can hold only this once.")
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
