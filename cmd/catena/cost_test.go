package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// The mock counts 20 tokens in and 5 out, so at this price a reply costs ten cents.
func (s *sandbox) priceAtTenCents() {
	s.mustRun("model", "set-price", mockmodel.Model, "--input", "2500", "--output", "10000")
}

// wantPaid checks the newest run's tokens and its usd, as JSON, in the listing and in the run's own record.
func (s *sandbox) wantPaid(tokens int, usd string) {
	s.t.Helper()
	var listed []struct {
		Tokens int
		USD    json.RawMessage
	}
	must(s.t, json.Unmarshal([]byte(s.mustRun("runs", "list", "--json")), &listed))
	wantEqual(s.t, "listed tokens", listed[0].Tokens, tokens)
	wantEqual(s.t, "listed usd", string(listed[0].USD), usd)
	var shown struct{ Usage struct{ Input, Output int } }
	must(s.t, json.Unmarshal([]byte(s.mustRun("runs", "show", "--last", "--json")), &shown))
	wantEqual(s.t, "recorded tokens", shown.Usage.Input+shown.Usage.Output, tokens)
}

const (
	askOnce  = `{"id": "ask", "handler": "prompt_to_string", "prompt_template": "hi"}`
	askTen   = `{"id": "each", "handler": "map", "over": "1..10", "concurrency": 1, "run": [` + askOnce + `]}`
	okAnswer = "ok"
)

func newAnsweringSandbox(t *testing.T) *sandbox {
	t.Helper()
	s := newSandbox(t)
	s.Model.Answer(mockmodel.Always(mockmodel.Say(okAnswer)))
	return s
}

func TestWhereAReplysPriceComesFrom(t *testing.T) {
	t.Parallel()
	s := newAnsweringSandbox(t)
	s.mustRun("backend", "add", "home", "--type", "ollama", "--url", s.Model.URL)
	behind, err := url.Parse(s.Model.URL)
	must(t, err)
	onlyOpenAI := http.NewServeMux()
	onlyOpenAI.Handle("/v1/", httputil.NewSingleHostReverseProxy(behind))
	gateway := httptest.NewServer(onlyOpenAI)
	defer gateway.Close()
	s.mustRun("backend", "add", "gateway", "--type", "openai", "--url", gateway.URL+"/v1")
	for model, usd := range map[string]string{
		"gateway/mock-model": "null", "gateway/claude-sonnet-4-5": "0.000135", "home/mock-model": "0", "home/glm:cloud": "null",
	} {
		wantEqual(t, model, s.runTasks(askOnce, "-m", model, "hi").Code, 0)
		s.wantPaid(25, usd)
	}
	wantIn(t, s.mustRun("runs", "list"), "TOKENS", "unknown", "$0.000135")

	s.mustRun("model", "set-price", "claude-sonnet-4-5", "--input", "1", "--output", "2")
	s.runTasks(askOnce, "-m", "gateway/claude-sonnet-4-5", "hi")
	s.wantPaid(25, "0.00003")
	wantIn(t, s.mustRun("runs", "show", "--last"), "25 tokens · $0.00003")
	wantIn(t, s.mustRun("runs", "show", "--last", "--html"), "Cost", "$0.00003")
	for _, bad := range []string{"--input 1", "--input -1 --output 1", "--input NaN --output 1", "--unset"} {
		wantEqual(t, bad, s.run("", append([]string{"model", "set-price", "m"}, strings.Fields(bad)...)...).Code, 2)
	}
}

func TestDiscardedAttemptsArePaidFor(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say(), mockmodel.Say(), mockmodel.Say(), mockmodel.Say(okAnswer))
	s.priceAtTenCents()
	twice := `{"id": "ask", "handler": "prompt_to_string", "prompt_template": "hi", "execute_config": {"retry_policy": {"max_attempts": 2, "initial_backoff": "1ms"}}}`
	wantEqual(t, "exit code after two empty replies", s.runTasks(twice, "hi").Code, 1)
	s.wantPaid(50, "0.2")
	wantIn(t, s.run("", "resume", "--last", "--budget", "usd=0.2").Stderr, "$0.20 of $0.20 spent")
	s.mustRun("resume", "--last", "--budget", "usd=1")
	s.wantPaid(100, "0.4")
}

func TestABudgetInDollarsHoldsAcrossResumes(t *testing.T) {
	t.Parallel()
	s := newAnsweringSandbox(t)
	chain := s.write("chain.json", `{"budget": {"usd": 0.3}, "tasks": [`+askTen+`]}`)
	wantIn(t, s.run("", "run", "--chain", chain).Stderr, "mock/mock-model is unknown", "model set-price mock/mock-model")
	wantEqual(t, "requests without a price", len(s.Model.Requests()), 0)

	s.priceAtTenCents()
	wantIn(t, s.run("", "run", "--chain", chain).Stderr, "$0.30 of $0.30 spent", "--budget usd=")
	wantIn(t, s.run("", "resume", "--last").Stderr, "$0.30 of $0.30 spent")
	wantIn(t, s.run("", "resume", "--last", "--budget", "usd=0.5").Stderr, "$0.50 of $0.50 spent")
	wantIn(t, s.run("", "resume", "--last").Stderr, "$0.50 of $0.50 spent")
	s.wantPaid(125, "0.5")
	s.mustRun("resume", "--last", "--budget", "usd=5")
	s.wantPaid(250, "1")
	wantEqual(t, "requests", len(s.Model.Requests()), 10)
}

func TestASpentBudgetLosesNoReplyOfAnotherLane(t *testing.T) {
	t.Parallel()
	s := newAnsweringSandbox(t)
	s.priceAtTenCents()
	wide := strings.Replace(askTen, `"concurrency": 1`, `"concurrency": 4`, 1)
	wantIn(t, s.runTasks(wide, "--budget", "usd=0.2").Stderr, "usd ran out")
	asked := len(s.Model.Requests())
	wantIn(t, s.run("", "resume", "--last").Stderr, "usd ran out")
	wantEqual(t, "requests after a resume with nothing left", len(s.Model.Requests()), asked)
	s.mustRun("resume", "--last", "--budget", "usd=5")
	wantEqual(t, "requests", len(s.Model.Requests()), 10)
	s.wantPaid(250, "1")
}

func TestResumeRaisesEachKindOfBudget(t *testing.T) {
	t.Parallel()
	const echo = `"handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo hi"}}`
	const tasks = `{"id": "a", ` + echo + `, "next": "b"}, {"id": "b", "handler": "prompt_to_string", "prompt_template": "hi", "next": "c"},
		{"id": "c", ` + echo + `, "next": "ask"}, ` + askOnce
	for name, limits := range map[string][2]string{"steps": {"3", "9"}, "tokens": {"25", "99"}, "tool_calls": {"1", "2"}, "time": {"1ms", "1m"}} {
		tasks := tasks
		if name == "time" { // so that it does not run out in a command
			tasks = `{"id": "pause", "handler": "wait", "duration": "1s", "next": "a"}, ` + tasks
		}
		s := newAnsweringSandbox(t)
		wantIn(t, s.runTasks(tasks, "--budget", name+"="+limits[0]).Stderr, name+" ran out")
		wantIn(t, s.mustRun("resume", "--last", "--budget", name+"="+limits[1]), okAnswer)
		wantEqual(t, "requests", len(s.Model.Requests()), 2)
		wantIn(t, s.mustRun("runs", "show", "--last", "--json"), `"output": "ok"`)
	}
}

func TestResumeRaisesTheBudgetOfTheInnerChainThatRanOut(t *testing.T) {
	t.Parallel()
	s := newAnsweringSandbox(t)
	s.write("inner.json", `{"id": "inner", "budget": {"tokens": 50}, "tasks": [`+askTen+`]}`)
	got := s.runTasks(`{"id": "sub", "handler": "chain", "run": "./inner.json"}`, "--budget", "tokens=1000")
	wantIn(t, got.Stderr, `(50 of 50 used); to go further, raise budget.tokens in the chain "inner"`)
	s.mustRun("resume", "--last", "--budget", "tokens=250")
	s.wantPaid(250, "null")
}

func TestAChainTestScriptsCosts(t *testing.T) {
	t.Parallel()
	s := newAnsweringSandbox(t)
	s.priceAtTenCents()
	s.run("", "run", "--chain", s.write("chain.json", `{"budget": {"usd": 0.2}, "tasks": [`+askTen+`]}`))
	exported := s.mustRun("runs", "export", "--last", "--test")
	wantIn(t, exported, `"usd": 0.1`, "usd ran out")
	s.mustRun("test", s.write("chain.test.json", exported))
}
