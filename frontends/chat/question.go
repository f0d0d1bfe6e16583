package chat

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/frontends/internal/progress"
	"github.com/catena/catena/policies"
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
	var b strings.Builder
	for _, line := range describe(q) {
		b.WriteString(line.text + "\n")
	}
	return b.String()
}

type styledLine struct {
	style style
	text  string
}

// describe gives all that a person needs to judge a question, with nothing left out.
func describe(q engine.Question) []styledLine {
	if q.Kind == engine.Inquiry {
		return describeInquiry(q)
	}
	var lines []styledLine
	add := func(s style, indent, text string) {
		for _, line := range splitLines(Exact(text)) {
			lines = append(lines, styledLine{s, indent + line})
		}
	}
	if v := q.Verdict; v != nil {
		heading := PrintableLine(progress.Title(*v))
		if v.Action.Command != "" {
			heading = PrintableLine("Run in " + v.Action.Path)
		}
		add(bold, "? ", heading)
		switch {
		case v.Action.Command != "":
			add(yellow, "  │ ", v.Action.Command)
		case v.Action.Workflow != "":
			add(plain, "  ", v.Action.Workflow)
			add(yellow, "  ", v.Action.Warnings)
		case v.Action.Change != nil:
			lines = append(lines, diff(v.Action.Change)...)
		default:
			add(plain, "  ", string(v.Call.Args))
		}
		add(dim, "  ", whyAsked(v.Decision))
	}
	add(plain, "  ", q.Text)
	return lines
}

func whyAsked(d policies.Decision) string {
	if d.Action != policies.Approve {
		return ""
	}
	why := "Asked by " + cmp.Or(d.Rule.String(), "the policy")
	if d.Reason != "" {
		why += ": " + d.Reason
	}
	if why = PrintableLine(why); d.Timeout > 0 {
		why += fmt.Sprintf("\nWith no answer within %v, it is denied.", d.Timeout)
	}
	return why
}

// describeRules shows what a lasting answer would save. It is nil if there can be none.
func describeRules(q engine.Question) []styledLine {
	if q.Kind != engine.Approval || q.Verdict == nil || len(q.Verdict.Always) == 0 {
		return nil
	}
	lines := []styledLine{{dim, `  "always" and "never" save, for this project:`}}
	for _, rule := range q.Verdict.Always {
		lines = append(lines, styledLine{cyan, "    " + Exact(PrintableLine(rule.String()))})
	}
	return lines
}

func diff(change *tools.Change) (lines []styledLine) {
	for _, file := range change.ByFile("") {
		if file.Name != "" {
			lines = append(lines, styledLine{bold, "  " + Exact(PrintableLine(file.Heading()))})
		}
		if file.Note == "" || file.Old == nil || *file.Old != file.New {
			lines = append(lines, fileDiff(&file.Change)...)
		}
	}
	return lines
}

func fileDiff(change *tools.Change) []styledLine {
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
		return append(lines, styledLine{plain, Exact(after)})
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
	text := Exact(strings.TrimSuffix(line.Content, "\n"))
	switch line.Kind {
	case udiff.Insert:
		return styledLine{green, "  +" + text}
	case udiff.Delete:
		return styledLine{red, "  -" + text}
	}
	return styledLine{plain, "   " + text}
}
