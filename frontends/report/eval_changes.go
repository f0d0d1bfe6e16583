package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// changes shows how each other chain differs from the first, with the texts of their files written in.
func (p *evalPage) changes() {
	textOf := func(variant int) string {
		return p.Secrets.Text(strings.TrimSpace(p.Results[variant].Variant.Graph.Standalone())) + "\n"
	}
	first, seen := textOf(0), map[string]bool{p.Variants[0].Chain: true}
	for i, v := range p.Variants {
		if seen[v.Chain] {
			continue
		}
		seen[v.Chain] = true
		hunks := foldLongRuns(strings.TrimPrefix(udiff.Unified("a", "b", first, textOf(i)), "--- a\n+++ b\n"))
		p.printf(`<section class="changes"><details%s><summary><h2>From %s to %s</h2></summary>`,
			openIf(len(seen) == 2), line(p.Variants[0].Chain), line(v.Chain))
		p.diff(cmp.Or(clip(hunks, longestValue), "The two files have the same text."))
		if len(hunks) > longestValue {
			p.note("Cut short: the whole is " + count(len(hunks), "byte") + ".")
		}
		p.printf(`</details></section>`)
	}
}

const longestRun = 60

// foldLongRuns counts the end of a long run of added or removed lines, so that a list of examples leaves room for what follows it.
func foldLongRuns(hunks string) string {
	var folded strings.Builder
	for lines := slices.Collect(strings.Lines(hunks)); len(lines) > 0; {
		run := 1
		for run < len(lines) && lines[run][0] == lines[0][0] {
			run++
		}
		folded.WriteString(strings.Join(lines[:min(run, longestRun)], ""))
		if run > longestRun {
			folded.WriteString("@@ and " + count(run-longestRun, "more line") + " @@\n")
		}
		lines = lines[run:]
	}
	return folded.String()
}
