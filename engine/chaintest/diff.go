package chaintest

import (
	"fmt"
	"slices"
	"strings"
)

const (
	contextLines = 2
	// maxAligned bounds the work of pairing lines. Beyond it, all between the common start and end shows as changed.
	maxAligned = 1 << 20
)

// diff gives the lines of two texts, marked "-" if only expected and "+" if only
// actual. Equal lines far from a difference are left out.
func diff(expected, actual string) string {
	a, b := linesOf(expected), linesOf(actual)
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	lines := slices.Concat(marked("  ", a[:start]), align(a[start:len(a)-end], b[start:len(b)-end]), marked("  ", a[len(a)-end:]))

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

// align keeps the longest common subsequence of lines.
func align(a, b []string) (lines []string) {
	if len(a)*len(b) > maxAligned {
		return append(marked("- ", a), marked("+ ", b)...)
	}
	common := make([][]int32, len(a)+1)
	common[len(a)] = make([]int32, len(b)+1)
	for i := len(a) - 1; i >= 0; i-- {
		common[i] = make([]int32, len(b)+1)
		for j := len(b) - 1; j >= 0; j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); a[i] == b[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		switch {
		case a[i] == b[j]:
			lines, i, j = append(lines, "  "+a[i]), i+1, j+1
		case common[i+1][j] >= common[i][j+1]:
			lines, i = append(lines, marked("- ", a[i:i+1])...), i+1
		default:
			lines, j = append(lines, marked("+ ", b[j:j+1])...), j+1
		}
	}
	return slices.Concat(lines, marked("- ", a[i:]), marked("+ ", b[j:]))
}
