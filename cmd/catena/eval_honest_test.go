package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/tune"
)

func TestEvalsCacheDoesNotBeatATimeout(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.Model.Answer(func(mockmodel.Request) mockmodel.Reply {
		time.Sleep(1100 * time.Millisecond)
		return mockmodel.Say("bug")
	})
	scoreWithin := func(limit string) float64 {
		return s.evalReport(evalOfLabels("--limit", "1", "--timeout", limit)...).Variants[0].Score
	}
	wantEqual(t, "the scores with time enough", scoreWithin("1h")+scoreWithin("2h"), 2)
	wantEqual(t, "their requests", len(s.Model.Requests()), 1)
	wantEqual(t, "the score with too little", scoreWithin("1s"), 0)
}

func TestEvalHidesASecretVariableInWhatVerifyPrints(t *testing.T) {
	t.Parallel()
	const secret = "open sesame, said the thief"
	s := newEvalSandbox(t)
	s.Env = append(s.Env, "PHRASE="+secret)
	s.write("label.json", `{"vars": {"pass": {"secret": true, "env": "PHRASE"}}, "tasks": [{"id": "ask", "handler": "chat_completion"}]}`)
	said := s.write("said", "refused: "+secret)
	shown := s.mustRun(evalOfLabels("--limit", "1", "--verify", "cat '"+said+"'; false", "--html", "page.html")...)
	wantIn(t, shown, "refused: ")
	cache, err := os.ReadFile(filepath.Join(s.Home, "eval-cache.db"))
	must(t, err)
	wantEqual(t, "whether the secret is kept or shown", strings.Contains(shown+s.read("page.html")+string(cache), secret), false)
}

func TestAChainDoesNotPassByChangingTheRowsTest(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("rows.jsonl", `{"input": "", "files": {"answer": "wrong", "test.sh": "grep -q right answer"}}`)
	for line, want := range map[string]string{"echo true > test.sh": "change to test.sh was taken back", "echo right > answer": "100.0%"} {
		chain := s.write("cheat.json", `{"tasks": [{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "`+line+`"}}}]}`)
		wantIn(t, s.mustRun("eval", chain, "--data", "rows.jsonl", "--verify", "sh test.sh", "--auto"), want)
	}
}

func TestEvalTakesOverNoCaseWhoseRunIsDeleted(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	args := evalOfLabels("--limit", "2", "--parallel", "1")
	wantIn(t, s.run("", append(args, "--budget", "tokens=1")...).Stderr, "1 of 2 cases are finished")
	s.mustRun("runs", "prune", "--older-than", "1ns", "--all")
	got := s.run("", args...)
	wantIn(t, got.Stderr, "Replies from the cache: 1 of 2")
	wantEqual(t, "whether a case was taken over", strings.Contains(got.Stderr, "taken over"), false)
}

func TestEvalTakesOverNoCaseFromOtherSettings(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("label.json", `{"tasks": [{"id": "ask", "handler": "chat_completion", "system_instruction": "Think: {{var:think}}"}]}`)
	args := evalOfLabels("--limit", "2", "--parallel", "1")
	s.mustRun("config", "set", "default-think", "low")
	wantIn(t, s.run("", append(args, "--budget", "tokens=1")...).Stderr, "1 of 2 cases are finished")
	s.mustRun("config", "set", "default-think", "high")
	wantIn(t, s.run("", args...).Stderr, "Replies from the cache: 0 of 2")
}

func TestTuneSaysWhatACheaperChainMayLose(t *testing.T) {
	t.Parallel()
	report := eval.Report{Variants: []eval.Summary{{Cases: 6}, {Cases: 6}}, Comparisons: []eval.Comparison{{Low: -0.454, High: 0.454}}}
	var text strings.Builder
	must(t, new(tuneCommand).printText(&text, tune.Outcome{Verdict: tune.Cheaper, Report: report}))
	wantIn(t, text.String(), "cannot rule out a loss of 45.4 points")
}

func TestTunePostsNothingFromACasesFolder(t *testing.T) {
	t.Parallel()
	u := newKeyedUser(t)
	u.write("post.json", `{"tasks": [{"id": "ask", "handler": "prompt_to_string", "next": "web"},`+postTask("web", "end", `{url: '`+u.api.URL+`', body: input}`)+`]}`)
	u.write("rows.csv", "input\n"+strings.Join(strings.Split("abcdefghijklmnopqr", ""), "\n"))
	lax := u.write("lax.json", `{"version": 1, "default_action": "allow", "rules": []}`)
	flags := []string{"post.json", "--data", "rows.csv", "--verify", "true", "--policy", lax}
	u.run("", append([]string{"eval", "--limit", "1"}, flags...)...)
	wantEqual(t, "the posts of an eval that allows them", len(u.calls), 1)
	got := u.run("", append([]string{"tune", "--auto", "-o", "tuned.json"}, flags...)...)
	wantIn(t, got.Stderr, "calls were refused")
	wantEqual(t, "the posts after tuning too", len(u.calls), 1)
}
