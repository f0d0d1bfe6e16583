package chaintest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const contextLines = 2

// diff gives the lines of two texts, marked "-" if only expected and "+" if only
// actual. Equal lines far from a difference are left out.
func diff(expected, actual string) string {
	lines := align(linesOf(expected), linesOf(actual))
	var shown []string
	skipped := 0
	for i, line := range lines {
		near := lines[max(i-contextLines, 0):min(i+contextLines+1, len(lines))]
		if !slices.ContainsFunc(near, func(line string) bool { return line[0] != ' ' }) {
			skipped++
			continue
		}
		if skipped > 0 {
			shown = append(shown, fmt.Sprintf("  … %d the same", skipped))
		}
		shown, skipped = append(shown, line), 0
	}
	return strings.Join(shown, "\n")
}

func linesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// marked quotes a changed line whose difference might not be seen otherwise.
func marked(mark string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		if out[i] = mark + line; mark != "  " && (line == "" || strings.TrimRight(line, " \t\r") != line) {
			out[i] = fmt.Sprintf("%s%q", mark, line)
		}
	}
	return out
}

// align gives every line of both texts, marked.
func align(expected, actual []string) (lines []string) {
	done := 0
	for _, d := range lcs.DiffLines(expected, actual) {
		lines = append(lines, marked("  ", expected[done:d.Start])...)
		lines = append(lines, marked("- ", expected[d.Start:d.End])...)
		lines = append(lines, marked("+ ", actual[d.ReplStart:d.ReplEnd])...)
		done = d.End
	}
	return append(lines, marked("  ", expected[done:])...)
}
