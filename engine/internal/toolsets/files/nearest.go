package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

const maxNearestLines = 20

// nearestLines returns the lines of text that are most like wanted, with their
// numbers, or "" if none is. Likeness is the runs of three bytes that they share.
func nearestLines(text, wanted string, firstLine int) string {
	wantedRuns := map[string]bool{}
	for line := range strings.Lines(wanted) {
		for _, run := range runsOf(line) {
			wantedRuns[run] = true
		}
	}
	lines := slices.Collect(strings.Lines(text))
	size := min(countLines(strings.TrimSpace(wanted)), len(lines))
	scores := make([]int, len(lines))
	var sum, best, start int
	for i, line := range lines {
		runs, shared := runsOf(line), 0
		for _, run := range runs {
			if wantedRuns[run] {
				shared++
			}
		}
		scores[i] = 100 * shared * shared / max(len(runs), 1)
		sum += scores[i]
		if i >= size {
			sum -= scores[i-size]
		}
		if sum > best {
			best, start = sum, max(0, i-size+1)
		}
	}
	if best <= 10*len(wantedRuns) { // a tenth of what the text itself would score
		return ""
	}
	shown := lines[start : start+min(size, maxNearestLines)]
	var out strings.Builder
	fmt.Fprintf(&out, "The nearest text starts at line %d:", firstLine+start)
	for _, line := range shown {
		line = strings.TrimRight(line, "\r\n")
		if len(line) > shownBytes {
			line = toolkit.Head(line, shownBytes) + "…"
		}
		out.WriteString("\n" + line)
	}
	return out.String()
}

// runsOf returns each three bytes in a row of a line's start, apart from white space and case.
func runsOf(line string) (runs []string) {
	line = "^" + strings.ToLower(strings.Join(strings.Fields(toolkit.Head(line, shownBytes)), "")) + "$"
	for i := 3; i <= len(line); i++ {
		runs = append(runs, line[i-3:i])
	}
	return runs
}
