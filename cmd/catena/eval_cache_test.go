package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestEvalPaysOnlyForWhatChanged(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	asks := func(args ...string) int {
		before := len(s.Model.Requests())
		s.mustRun(args...)
		return len(s.Model.Requests()) - before
	}
	first := s.evalReport(evalOfLabels("--limit", "2")...).Variants[0]
	s.mustRun("model", "set-price", "mock/mock-model", "--input", "1000000", "--output", "1000000")
	second := s.evalReport(evalOfLabels("--limit", "2")...).Variants[0]
	wantEqual(t, "the requests of two evals", len(s.Model.Requests()), 2)
	wantEqual(t, "the tokens of cached replies", second.Tokens, first.Tokens)
	wantEqual(t, "their cost at a dollar a token", second.USD.Dollars(), float64(first.Tokens))

	wantEqual(t, "the requests for a further row", asks(evalOfLabels("--limit", "3")...), 1)
	wantEqual(t, "those for a further repeat", asks(evalOfLabels("--limit", "2", "--repeat", "2")...), 2)
	wantEqual(t, "those with --fresh", asks(evalOfLabels("--limit", "2", "--fresh")...), 2)
	wantEqual(t, "those of an ordinary run", asks("run", "--chain", "label.json", "crash 0"), 1)
	s.mustRun("config", "set", "default-model", "wise")
	wantEqual(t, "those with another default model", asks(evalOfLabels("--limit", "2")...), 2)
	must(t, os.Remove(filepath.Join(s.Home, "eval-cache.db")))
	wantEqual(t, "those without the cache's file", asks(evalOfLabels("--limit", "2")...), 2)
}

func TestEvalKeepsEqualRequestsOfACaseApart(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply { return mockmodel.Say(strconv.Itoa(r.Number)) })
	s.write("vote.json", `{"tasks": [{"id": "votes", "handler": "map", "over": "[input, input, input]", "concurrency": 1,
		"run": [{"id": "ask", "handler": "chat_completion"}]}]}`)
	for range 2 {
		wantEqual(t, "the score", s.evalReport("eval", "vote.json", "--data", "rows.csv", "--limit", "1", "--expect", "[1, 2, 3]").Variants[0].Score, 1)
	}
}

func TestEvalCachesNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-4f9a7c1e8b3d5f60"
	s := newEvalSandbox(t)
	s.Env = append(s.Env, "OPENAI_API_KEY="+secret)
	s.write("rows.csv", "input,label\nsay "+secret+",bug\nplain "+secret+",bug\n")
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if strings.HasPrefix(r.Last().Content, "say") {
			return mockmodel.Say("it is " + secret)
		}
		return mockmodel.Say("harmless")
	})
	shown := s.mustRun(evalOfLabels("--verify", "echo key=$OPENAI_API_KEY.; false")...)
	wantIn(t, shown, "key=.")
	cache, err := os.ReadFile(filepath.Join(s.Home, "eval-cache.db"))
	must(t, err)
	wantEqual(t, "whether a plain reply is cached", bytes.Contains(cache, []byte("harmless")), true)
	wantEqual(t, "whether the secret is cached or shown", strings.Contains(string(cache)+shown, secret), false)
}

func TestEvalGoesOnAfterItsBudgetIsSpent(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	args := evalOfLabels("--limit", "3", "--parallel", "1", "--verify", "echo x >> '"+filepath.Join(s.Project, "log")+"'")
	got := s.run("", append(args, "--budget", "tokens=1")...)
	wantEqual(t, "the exit code", got.Code, 1)
	wantIn(t, got.Stderr, "budget is spent", "1 of 3 cases are finished")

	wantIn(t, s.run("", args...).Stderr, "taken over from an eval that had stopped: 1")
	wantEqual(t, "the commands run", s.read("log"), "x\nx\nx\n")
	s.mustRun(args...)
	wantEqual(t, "the commands after a further eval", strings.Count(s.read("log"), "x"), 6)
	wantEqual(t, "the requests", len(s.Model.Requests()), 3)
}

func TestEvalRunsCasesTogetherUnlessTheModelIsLocal(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.Model.Answer(mockmodel.Always(mockmodel.Reply{Hold: true}))
	cmd := s.command(evalOfLabels()...)
	must(t, cmd.Start())
	eventually(t, "four requests are open", func() bool { return len(s.Model.Requests()) == 4 })
	must(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	wantEqual(t, "the exit code", cmd.ProcessState.ExitCode(), 130)

	s.mustRun("backend", "add", "local", "--type", "ollama", "--url", s.Model.URL)
	var early atomic.Bool
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if verified := strings.Count(s.read("log"), "x"); verified != r.Number-5 {
			early.Store(true)
		}
		return mockmodel.Say("bug")
	})
	s.mustRun(evalOfLabels("--limit", "4", "-m", "local/mock-model", "--verify", "echo x >> '"+filepath.Join(s.Project, "log")+"'")...)
	wantEqual(t, "whether a case began before the last had ended", early.Load(), false)
}
