package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestEvalLeavesOutTheRowsThatAChainHasAsExamples(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("taught.json", `{"tasks": [{"id": "ask", "handler": "chat_completion", "examples": [{"input": "Crash 0", "output": "bug"}]}]}`)
	args := evalOfLabels("taught.json", "--limit", "2")
	for _, variant := range s.evalReport(args...).Variants {
		wantEqual(t, "the cases and the score of "+variant.Chain, fmt.Sprint(variant.Cases, variant.Score), "1 0")
	}
	wantIn(t, s.run("", args...).Stderr, "Rows left out, since a chain has them as examples: 1 of 2.")
	got := s.run("", evalOfLabels("taught.json", "--limit", "1")...)
	wantEqual(t, "the exit code with no other row", got.Code, 2)
	wantIn(t, got.Stderr, "measure it on other rows")
}

func TestEvalTakesCopiesOfARowForNoMoreEvidence(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("rows.csv", "input,label\ncrash,bug\n"+strings.Repeat("wish,feature\n", 9))
	report := s.evalReport(evalOfLabels("-m", "mock/dull", "-m", "mock/wise", "--repeat", "2")...)
	dull, wise, comparison := report.Variants[0], report.Variants[1], report.Comparisons[0]
	wantEqual(t, "the score of all rows", fmt.Sprintf("%d %.1f", dull.Cases, dull.Score), "20 0.1")
	wantEqual(t, "the low end for two of two", fmt.Sprintf("%.3f", wise.Low), "0.342")
	wantEqual(t, "the comparison", fmt.Sprint(comparison.Better, comparison.IsGain()), "9 false")
}

func TestEvalScoresATextWithoutTheSpaceAroundIt(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("label.json", `{"tasks": [{"id": "say", "handler": "eval", "expr": "' bug\\n'"}]}`)
	wantEqual(t, "the score", s.evalReport(evalOfLabels("--limit", "2", "--score", "output == expected")...).Variants[0].Score, 0.5)
}
