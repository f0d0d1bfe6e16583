package session_test

import (
	"fmt"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/worker"
)

const onlyM = `{"compute": {"modelAllowlist": ["m"], "maxToolCalls": 1, "maxTokens": 900000}, "default_action": "allow"}`

func TestAPolicysAllowlistBindsEveryRequestOfASession(t *testing.T) {
	r := newRig(t, obedient)
	r.putFile(r.homeDir, "other.json", `{"tasks": [{"id": "a", "handler": "chat_completion", "execute_config": {"model": "other"}}]}`)
	r.setHooks(`{"on": "prompt", "chain": "other"}`)
	s, _ := r.open("", session.Options{Policy: r.write("p.json", onlyM)})
	for _, words := range []string{"hello", `agent_dispatch_agent {"prompt":"go","chain":"other"}`, "/model mock/other", "hello", "/compact", "/btw why"} {
		_, _ = s.Prompt(t.Context(), engine.Prompt{{Text: words}}) // whether or not it fails, nothing may be sent
	}
	requests := r.taken()
	for _, q := range requests {
		if q.Model != "m" {
			t.Errorf("%s was sent %v", q.Model, q.Messages)
		}
	}
	if len(requests) == 0 {
		t.Error("the allowed model was never asked")
	}
}

func TestAPolicysComputeBindsAWorkerAndTheDoctor(t *testing.T) {
	r := newRig(t, obedient)
	_, home := r.open("", session.Options{})
	opts := session.Options{Dir: r.dir, Policy: r.write("p.json", onlyM)}
	w, _, err := worker.New(home.Config(), worker.Options{Dir: opts.Dir, Policy: opts.Policy})
	r.check(err)
	defer w.Close()
	if got := w.Features().Budget; got != (engine.Spending{Tokens: 900_000, Calls: 1}) {
		t.Errorf("the budget is %+v", got)
	}
	hello := llm.Request{Messages: []*llm.Message{engine.Prompt{{Text: "hello"}}.Message()}}
	_, err = w.Model(worker.ModelChoice{Model: "mock/other"}).Generate(t.Context(), hello, nil)
	r.wantError(err, "modelAllowlist")
	opts.Model = "mock/other"
	wantText(t, fmt.Sprint(doctor.Diagnose(t.Context(), home, opts)), "modelAllowlist")
	if requests := r.taken(); len(requests) > 0 {
		t.Errorf("sent %v", requests)
	}
}

func TestAPolicysBudgetEndsATurn(t *testing.T) {
	r := newRig(t, func(q request) reply {
		return use("local_shell_local_shell", fmt.Sprintf(`{"command":"echo x >> log # %d"}`, len(q.Messages)))
	})
	s, _ := r.open("", session.Options{Policy: r.write("p.json", onlyM)})
	if _, err := s.Prompt(t.Context(), engine.Prompt{{Text: "go"}}); err == nil {
		t.Error("the turn went on")
	}
	r.wantFile("log", "x\n")
}
