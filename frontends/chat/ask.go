package chat

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
)

// A person answers questions, a line at a time.
type person interface {
	// screen is where they see a question.
	screen() *pane
	// present opens a question, remark adds to it, and dismiss closes it.
	present(sheet)
	remark(s style, text string)
	dismiss()
	// answer waits for a line. It returns [engine.ErrSuspended] if none can come, and io.EOF for Ctrl-D.
	answer(ctx context.Context, q query) (string, error)
}

// A query asks for one line.
type query struct {
	prompt string
	// takesText says that the answer may be in the person's own words.
	takesText bool
}

func (c *Console) ask(ctx context.Context, _ string, q engine.Question) (answer engine.Answer, err error) {
	defer c.holdEvents()()
	s := describe(q, c.dir)
	s.lane = c.view.laneAround(c.view.asked, c.person.screen().width()-len("In "))
	if c.live != nil && s.plan != "" { // a plan is read at length, and stays
		c.draw(func() { c.view.say(s.plan) })
	}
	c.person.present(s)
	defer c.person.dismiss()
	if q.Kind == engine.Inquiry {
		answer, err = c.inquire(ctx, q)
	} else {
		answer, err = c.seekApproval(ctx, q, s)
	}
	c.view.withdrawn = err != nil && ctx.Err() != nil
	return answer, err
}

func (c *Console) seekApproval(ctx context.Context, q engine.Question, s sheet) (engine.Answer, error) {
	offers := func(word string) bool {
		return slices.ContainsFunc(s.choices, func(c choice) bool { return c.word == word })
	}
	prompt := "Allow? [y/N, "
	if q.Kind == engine.UnknownOutcome {
		prompt = "Run it again? [y/N, "
	} else if offers("always") {
		prompt += "(a)lways, ne(v)er, "
	}
	explains := c.person.screen().terminal
	if explains {
		prompt += "why, "
	}
	for {
		line, err := c.person.answer(ctx, query{prompt: prompt + "or say what to do instead] "})
		if errors.Is(err, io.EOF) {
			line = "no"
		} else if err != nil {
			return engine.Answer{}, err
		}
		switch answer := readAnswer(line); {
		case explains && asksWhy(line):
			c.person.remark(dim, "  "+strings.Join(s.why, "\n  "))
		case answer.Always && !offers(wordFor(answer)):
			c.person.remark(yellow, "No narrow rule fits this call, so the answer can hold only this once.")
		case answer.Edits && !offers(wordFor(answer)):
			c.person.remark(yellow, "Allowing all edits would not cover this call.")
		default:
			return answer, nil
		}
	}
}

func asksWhy(line string) bool {
	line = strings.TrimSpace(line)
	return line == "?" || strings.EqualFold(line, "why")
}

// holdEvents keeps the screen still until release is called.
func (c *Console) holdEvents() (release func()) {
	c.draw(func() {
		c.asking = true
		c.log.clearStatus()
		c.view.endFlow()
	})
	return func() {
		c.draw(func() {
			for _, record := range c.held {
				c.view.show(record)
			}
			c.asking, c.held = false, nil
		})
	}
}

// wordFor gives the line that [readAnswer] reads as an answer with no reason.
func wordFor(answer engine.Answer) string {
	switch {
	case answer.Edits:
		return "edits"
	case answer.Always && answer.Approved:
		return "always"
	case answer.Always:
		return "never"
	case answer.Approved:
		return "yes"
	}
	return "no"
}

// readAnswer approves on a plain word alone: "yes, but not in src" is an instruction.
func readAnswer(line string) engine.Answer {
	answer := engine.Answer{By: engine.ByPerson}
	switch line = strings.TrimSpace(line); strings.ToLower(line) {
	case "y", "yes":
		answer.Approved = true
	case "a", "always":
		answer.Approved, answer.Always = true, true
	case "edits":
		answer.Approved, answer.Edits = true, true
	case "v", "never":
		answer.Always = true
	case "n", "no":
	default:
		answer.Reason = line
	}
	return answer
}
