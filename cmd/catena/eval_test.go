package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm/mockmodel"
)

const labelChain = `{"tasks": [{"id": "ask", "handler": "chat_completion"}]}`

// newEvalSandbox has a chain and ten rows of each of two labels. The model "wise" knows them, and any other says "bug".
func newEvalSandbox(t *testing.T) *sandbox {
	t.Helper()
	s := newSandbox(t)
	s.write("label.json", labelChain)
	rows := "input,label\n"
	for i := range 10 {
		rows += fmt.Sprintf("crash %d,bug\nwish %[1]d,feature\n", i)
	}
	s.write("rows.csv", rows)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		switch text := r.Last().Content; {
		case r.Model == "locked":
			return mockmodel.Reply{Status: 401, Error: "bad key"}
		case strings.Contains(text, "boom"):
			return mockmodel.Reply{Status: 400, Error: "cannot be read"}
		case r.Model == "wise" && strings.Contains(text, "wish"):
			return mockmodel.Say("feature")
		}
		return mockmodel.Say("bug")
	})
	return s
}

func evalOfLabels(more ...string) []string {
	return append([]string{"eval", "label.json", "--data", "rows.csv", "--expect", "row.label"}, more...)
}

func (s *sandbox) evalReport(args ...string) (report eval.Report) {
	s.t.Helper()
	must(s.t, json.Unmarshal([]byte(s.mustRun(append(args, "--json")...)), &report))
	return report
}

func TestEvalComparesModels(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	args := evalOfLabels("-m", "mock/dull", "-m", "mock/wise")
	report := s.evalReport(args...)
	dull, wise, comparison := report.Variants[0], report.Variants[1], report.Comparisons[0]
	wantEqual(t, "the first variant", fmt.Sprintf("%s %s %d %v %.3f %.3f", dull.Chain, dull.Model, dull.Cases, dull.Score, dull.Low, dull.High),
		"label.json mock/dull 20 0.5 0.299 0.701")
	wantEqual(t, "the second score", wise.Score, 1)
	wantEqual(t, "the comparison", fmt.Sprint(comparison.Better, comparison.Worse, comparison.Difference, comparison.IsGain()), "10 0 0.5 true")

	got := s.run("", append(args, "--min", "0.9")...)
	wantEqual(t, "the exit code", got.Code, 1)
	wantIn(t, got.Stdout, "29.9% to 70.1%", "won 10, lost 0, +50.0 points", "better, by more than noise", `output is "bug", not "feature"`)
	wantIn(t, got.Stderr, "label.json with mock/dull scores 0.5, which is below the minimum of 0.9")
	wantIn(t, s.mustRun(append(args, "--limit", "4", "--min", "0.5")...), "won 2, lost 0", "may be noise")
}

func TestEvalCountsAFailedCaseWhichExportsAsATest(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("rows.csv", "input,label\ncrash,bug\nboom,bug\n")
	variant := s.evalReport(evalOfLabels()...).Variants[0]
	wantEqual(t, "the variant", fmt.Sprintln(variant.Model, variant.Cases, variant.Failed, variant.Score), "mock/mock-model 2 1 0.5\n")
	wantEqual(t, "the runs listed", s.mustRun("runs", "list", "--json"), "[]\n")

	_, rest, _ := strings.Cut(s.mustRun(evalOfLabels()...), "row 2, run ")
	run, _, _ := strings.Cut(rest, ":")
	wantEqual(t, "the requests, of which the failed one is made again", len(s.Model.Requests()), 3)
	wantIn(t, s.mustRun("runs", "list", "--evals"), run)
	s.mustRun("runs", "export", run, "--test", "-o", "label.test.json")
	wantIn(t, s.mustRun("test"), "1 passed")
}

func TestEvalScoresByExpressionAndByJudge(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	graded := s.evalReport(evalOfLabels("--limit", "2", "--given", "'wish ' + row.input", "-m", "mock/wise", "--score", "output == expected ? 1 : 0.5")...)
	wantEqual(t, "the graded score", graded.Variants[0].Score, 0.75)

	s.write("judge.json", `{"vars": {"word": {"type": "string"}}, "tasks": [{"id": "j", "handler": "eval",
		"expr": "{score: input.output == input.expected ? 1 : 0.25, reason: vars.word + ' ' + input.input}"}]}`)
	wantIn(t, s.mustRun(evalOfLabels("--limit", "2", "--judge", "judge.json", "--var", "word=about")...), "62.5%", "about wish 0")
}

func TestEvalStopsAtWhatIsNoFaultOfACase(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("vague.json", `{"tasks": [{"id": "ask", "handler": "chat_completion", "prompt_template": "Is {{.input.output}} right?"}]}`)
	s.write("lenient.json", `{"tasks": [{"id": "ask", "handler": "chat_completion", "transition": {"on_failure": "guess", "branches": [{"operator": "default", "goto": "end"}]}},
		{"id": "guess", "handler": "eval", "expr": "'bug'"}]}`)
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{evalOfLabels("-m", "mock/locked"), 1, "bad key"},
		{[]string{"eval", "lenient.json", "--data", "rows.csv", "--expect", "row.label", "-m", "mock/locked"}, 1, "bad key"},
		{evalOfLabels("--score", "output.label.x"), 1, "--score: "},
		{evalOfLabels("--score", "7"), 1, "a number from 0 to 1, and gave 7"},
		{evalOfLabels("--judge", "vague.json"), 1, `and gave "bug"`},
		{evalOfLabels("--verify", "no-such-program-here x"), 1, "--verify cannot run"},
		{evalOfLabels("--budget", "usd=1"), 1, "needs the model's price"},
		{evalOfLabels("--expect", "{label: row.lable}"), 2, `did you mean "label"`},
		{evalOfLabels("--expect", "label"), 2, `--expect: unknown name "label"`},
		{evalOfLabels("--expect", ""), 2, "nothing says what is right"},
		{evalOfLabels("--var", "tone=dry"), 2, "tone"},
		{evalOfLabels("--min", "90"), 2, "--min takes"},
		{evalOfLabels("--repeat", "0"), 2, "--repeat takes"},
	} {
		got := s.run("", c.args...)
		if got.Code != c.code || got.Stdout != "" || !strings.Contains(got.Stderr, c.want) {
			t.Errorf("%v: %+v, want %d and %s", c.args, got, c.code, c.want)
		}
	}
}

func TestEvalFileHoldsItAll(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("evals/twice.json", `{"vars": {"by": {"type": "integer"}}, "tasks": [{"id": "a", "handler": "eval", "expr": "input * vars.by"}]}`)
	s.write("evals/rows.jsonl", "{\"input\": 0, \"n\": 0}\n{\"input\": 2, \"n\": 4}\n")
	s.write("evals/twice.eval.json", `{"data": "rows.jsonl", "expect": "row.n", "vars": {"by": 2}, "repeat": 2, "budget": {"time": "5m"}, "min": 1}`)
	wantEqual(t, "the cases", s.evalReport("eval", "evals/twice.eval.json").Variants[0].Cases, 4)
	wantEqual(t, "the exit code", s.run("", "eval", "evals/twice.eval.json", "--var", "by=3").Code, 1)
	s.mustRun("eval", "evals/twice.eval.json", "--var", "by=3", "--min", "0")

	s.write("bad.eval.json", `{"data": "rows.csv", "expect": "rows.label"}`)
	got := s.run("", "check", "bad.eval.json")
	wantEqual(t, "the exit code", got.Code, 2)
	wantIn(t, got.Stderr, "bad.eval.json:1:32", `unknown name "rows"`)
}
