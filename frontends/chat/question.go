package chat

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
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
	screen := c.person.screen()
	for _, line := range describe(q) {
		screen.line(line.style, line.text)
	}
	verb := "Allow?"
	if q.Kind == engine.UnknownOutcome {
		verb = "Run it again?"
	}
	line, err := c.person.answer(ctx, verb+" [y/N, or say what to do instead] ")
	if err != nil {
		return engine.Answer{}, err
	}
	return readAnswer(line), nil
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

// readAnswer approves on a plain yes alone: "yes, but not in src" is an instruction.
func readAnswer(line string) engine.Answer {
	answer := engine.Answer{By: engine.ByPerson}
	switch line = strings.TrimSpace(line); strings.ToLower(line) {
	case "y", "yes":
		answer.Approved = true
	case "n", "no":
	default:
		answer.Reason = line
	}
	return answer
}

type styledLine struct {
	style style
	text  string
}

// describe gives all that a person needs to judge a question, with nothing left out.
func describe(q engine.Question) []styledLine {
	var lines []styledLine
	add := func(s style, indent, text string) {
		for _, line := range splitLines(exact(text)) {
			lines = append(lines, styledLine{s, indent + line})
		}
	}
	if v := q.Verdict; v != nil {
		heading := PrintableLine(title(*v))
		if v.Action.Command != "" {
			heading = PrintableLine("Run in " + v.Action.Path)
		}
		add(bold, "? ", heading)
		switch {
		case v.Action.Command != "":
			add(yellow, "  │ ", v.Action.Command)
		case v.Action.Change != nil:
			lines = append(lines, diff(v.Action.Change)...)
		default:
			add(plain, "  ", string(v.Call.Args))
		}
		add(dim, "  ", v.Decision.Reason)
	}
	add(plain, "  ", q.Text)
	return lines
}

func diff(change *tools.Change) []styledLine {
	var lines []styledLine
	before, after := "", change.New
	if change.Old == nil {
		lines = append(lines, styledLine{cyan, "  new file"})
	} else {
		before = *change.Old
	}
	if isCRLF(before) && isCRLF(after) {
		before, after = strings.ReplaceAll(before, "\r\n", "\n"), strings.ReplaceAll(after, "\r\n", "\n")
	}
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	switch {
	case err != nil:
		return append(lines, styledLine{plain, exact(after)})
	case len(unified.Hunks) == 0 && change.Old != nil:
		return []styledLine{{cyan, "  no change"}}
	}
	for _, hunk := range unified.Hunks {
		if change.Old != nil {
			lines = append(lines, styledLine{cyan, fmt.Sprintf("  @@ line %d", hunk.FromLine+max(change.Line, 1)-1)})
		}
		for _, line := range hunk.Lines {
			lines = append(lines, diffLine(line))
		}
	}
	return lines
}

func isCRLF(text string) bool { return strings.Count(text, "\r\n") == strings.Count(text, "\n") }

func diffLine(line udiff.Line) styledLine {
	text := exact(strings.TrimSuffix(line.Content, "\n"))
	switch line.Kind {
	case udiff.Insert:
		return styledLine{green, "  +" + text}
	case udiff.Delete:
		return styledLine{red, "  -" + text}
	}
	return styledLine{plain, "   " + text}
}

// A waitingError ends a run whose questions had nobody to answer them.
type waitingError struct{ questions []engine.Question }

func (waitingError) Unwrap() error { return engine.ErrSuspended }

func (e waitingError) Error() string {
	var b strings.Builder
	b.WriteString("the run is waiting for an approval, and there is nobody to ask\n")
	for _, q := range e.questions {
		for _, line := range describe(q) {
			b.WriteString(line.text + "\n")
		}
	}
	b.WriteString("Run it on a terminal, allow the call in a policy, or pass --auto to approve\nall that the policy does not deny.")
	return b.String()
}
