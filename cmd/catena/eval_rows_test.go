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

func TestAFieldThatNoOutputHasIsRefused(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("object.json", `{"tasks": [{"id": "ask", "handler": "prompt_to_string", "next": "say"}, {"id": "say", "handler": "eval",
		"expr": "input == 'crash 0' ? {label: 'bug', list: [{label: 'bug'}], rare: true} : {label: 'bug', list: [{label: 'bug'}]}"}]}`)
	for score, want := range map[string]string{
		"output.lable == row.label":         `output.lable, which no case's output has: did you mean "label"?`,
		"output.lable == row?.absent":       `output.lable, which no case's output has`,
		"output.list[0].lable == row.label": `output.list[0].lable, which no case's output has: did you mean "label"?`,
		"output.label == row.lable":         `no row has "lable": did you mean "label"?`,
		"output.rare == true":               "",
		"output?.error == nil":              "",
	} {
		got := s.run("", "eval", "object.json", "--data", "rows.csv", "--limit", "2", "--score", score)
		if (got.Code == 0) != (want == "") || (got.Stdout == "") == (want == "") || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: %+v, want %q", score, got, want)
		}
	}
	got := s.run("", "tune", "object.json", "--data", "rows.csv", "--score", "output.lable == row.label", "-o", "tuned.json")
	wantEqual(t, "tune's exit code", got.Code, 1)
	wantIn(t, got.Stderr, `did you mean "label"?`)
}
