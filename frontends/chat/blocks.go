package chat

import (
	"fmt"
	"strings"
)

// A block is a kind of thing in the live terminal's transcript. A blank line sets each apart, but for single rows in a run.
type block int

const (
	noBlock block = iota
	rowBlock
	textBlock
)

func (v *view) begin(next block) {
	t := v.transcript
	if t == nil {
		return
	}
	if t.last == textBlock || t.last == rowBlock && next == textBlock {
		v.log.line(plain, "")
	}
	t.last = next
}

// showBlock prints a painted title and the rows below it.
func (v *view) showBlock(title string, rows []string) {
	if len(rows) > 1 {
		v.begin(textBlock)
	} else {
		v.begin(rowBlock)
	}
	v.log.rows(append([]string{title}, rows...))
}

// showMessage prints what the person sent.
func (v *view) showMessage(text string) {
	const maxRows = 8
	v.endFlow()
	v.begin(textBlock)
	text = strings.TrimSpace(prose(text))
	rows := flowed(v.log.paint(bold, text), v.log.width()-2)
	if more := len(rows) - maxRows; more > 1 {
		v.keepWhole("Your message", func() []string { return splitLines(text) })
		rows = append(rows[:maxRows], v.log.paint(dim, fmt.Sprintf("… %d more lines", more)+v.openHint()))
	}
	v.log.rows(append([]string{v.log.paint(chosen, "> ") + rows[0]}, prefixed("  ", rows[1:])...))
}

// foldThought leaves one row of the thinking that has ended.
func (v *view) foldThought() {
	if v.thought.Len() == 0 {
		return
	}
	text := v.thought.String()
	v.thought.Reset()
	const label = "Thought: "
	if v.log.color { // without colour the text is marked already
		text = label + text
	}
	row := excerpt(text, v.log.width()-1)
	if strings.HasSuffix(row, "…") {
		v.keepWhole("Thinking", func() []string {
			return flowed(prose(strings.TrimPrefix(text, label)), v.log.width())
		})
	}
	v.log.line(dim, row)
}

// keepWhole lets Ctrl-O open something that was cut. Its lines are safe to print.
func (v *view) keepWhole(title string, lines func() []string) {
	if v.transcript != nil {
		v.transcript.keep(page{title, lines})
	}
}

func (v *view) openHint() string {
	if v.transcript == nil {
		return ""
	}
	return " · Ctrl-O opens"
}
