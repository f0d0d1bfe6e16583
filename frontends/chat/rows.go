package chat

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// wrapped breaks painted lines into rows of at most width columns, and loses no character.
func wrapped(lines []string, width int) (rows []string) {
	for _, line := range lines {
		rows = append(rows, repainted(ansi.Hardwrap(withoutTabs(line), width, true))...)
	}
	return rows
}

// flowed is [wrapped] for words, which it breaks between.
func flowed(text string, width int) []string {
	return wrapped(repainted(ansi.Wrap(withoutTabs(text), width, "")), width)
}

func withoutTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

// repainted splits text into rows that each open and close their own style, so that any can be shown alone.
func repainted(text string) []string {
	const reset = "\x1b[0m"
	rows, open := strings.Split(text, "\n"), ""
	if len(rows) == 1 {
		return rows
	}
	for i, row := range rows {
		rows[i] = open + row
		for _, code := range colorCodes().FindAllString(row, -1) {
			if open += code; code == reset || code == "\x1b[m" {
				open = ""
			}
		}
		if open != "" {
			rows[i] += reset
		}
	}
	return rows
}

func lastRows(rows []string, n int) []string { return rows[max(len(rows)-max(n, 0), 0):] }

// lastBytes gives about the last n bytes of a text, from the start of a character.
func lastBytes(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-n:], "")
}

func prefixed(prefix string, rows []string) []string {
	with := make([]string, len(rows))
	for i, row := range rows {
		with[i] = prefix + row
	}
	return with
}

// spread puts painted texts at the two ends of a row. The right one gives way.
func spread(left, right string, width int) string {
	const leastGap = 2
	gap := width - ansi.StringWidth(left) - ansi.StringWidth(right)
	if gap < leastGap || right == "" {
		return ansi.Truncate(left, width, "…")
	}
	return left + strings.Repeat(" ", gap) + right
}
