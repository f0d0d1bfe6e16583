package chat

import (
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/frontends/internal/dialog"
	"github.com/catena/catena/frontends/internal/progress"
)

// Subject says in a line what a question is about. It is not yet [Printable].
func Subject(q engine.Question) string {
	if q.Verdict == nil {
		return q.Text
	}
	return progress.Title(*q.Verdict)
}

// Describe gives a question as the terminal asks it: whole, and safe to print.
func Describe(q engine.Question) string {
	s, p := describe(q, ""), &pane{}
	lines := s.lines(p)
	if q.Kind == engine.Inquiry {
		for _, c := range s.choices {
			lines = append(lines, "  "+c.legend+" "+c.label)
		}
	}
	for _, line := range splitLines(s.plan) {
		lines = append(lines, "  │ "+line)
	}
	return strings.Join(append(lines, s.reasons(p)...), "\n") + "\n"
}

type styledLine struct {
	style style
	text  string
}

// A sheet is a question as a person reads it. All its text is safe to print.
type sheet struct {
	// lane names where the question is from, if that is not the conversation itself.
	lane, title string
	body        []styledLine
	// change is an edit of the file at path.
	path   string
	change *tools.Change
	// plan is Markdown.
	plan string
	// notes stay in view. why is shown on request.
	notes, why []string
	choices    []choice
	// continues marks a further part of a question that is open already.
	continues bool
}

// A choice is one way to answer.
type choice struct {
	label string
	// word gives the answer when it is typed as a line. legend goes before the label where that is how people answer.
	word, legend string
}

// describe gives all that a person who works in dir needs to judge a question, with nothing left out.
func describe(q engine.Question, dir string) sheet {
	if q.Kind == engine.Inquiry {
		return describeInquiry(q)
	}
	if q.Verdict == nil {
		return sheet{title: exactLine(q.Text)}
	}
	d := dialog.For(q, dir)
	s := sheet{title: exactLine(d.Title), path: q.Verdict.Action.Path, change: d.Change}
	s.add(yellow, "  │ ", d.Command)
	if d.Input != "" {
		s.add(dim, "  ", "With this input:")
		s.add(plain, "  │ ", d.Input)
	}
	s.add(plain, "  ", d.Workflow)
	s.add(plain, "  ", d.Arguments)
	for _, note := range d.Notes {
		s.notes = append(s.notes, splitLines(Exact(note))...)
	}
	for _, reason := range d.Why {
		s.why = append(s.why, exactLine(reason))
	}
	for _, offered := range d.Choices {
		c := choice{label: exactLine(offered.Label), word: wordFor(offered.Answer)}
		if offered.Answer.Always || offered.Answer.Edits {
			c.legend = c.word + ":"
		}
		s.choices = append(s.choices, c)
	}
	return s
}

func exactLine(text string) string { return Exact(PrintableLine(text)) }

func (s *sheet) add(style style, indent, text string) {
	for _, line := range splitLines(Exact(text)) {
		s.body = append(s.body, styledLine{style, indent + line})
	}
}

// subject gives what the question is about, painted for a pane that has width columns for it.
func (s sheet) subject(p *pane, width int) (lines []string) {
	for _, line := range s.body {
		lines = append(lines, p.paint(line.style, line.text))
	}
	if s.change != nil {
		lines = append(lines, p.diff(s.path, s.change, width)...)
	}
	return lines
}

func (s sheet) lines(p *pane) []string {
	lines := append([]string{p.paint(bold, "? "+s.title)}, s.subject(p, p.width())...)
	for _, note := range s.notes {
		lines = append(lines, "  "+note)
	}
	return lines
}

func (s sheet) reasons(p *pane) (lines []string) {
	for _, reason := range s.why {
		lines = append(lines, p.paint(dim, "  "+reason))
	}
	return lines
}
