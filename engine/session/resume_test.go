package session_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

// eventful has a random prompt, a handled failure, a retry, a tool loop and a command.
const eventful = `{"tasks": [
  {"id": "draw", "handler": "prompt_to_string", "prompt_template": "draw {{randInt 0 999999}} at {{now | unixEpoch}}", "next": "flaky"},
  {"id": "flaky", "handler": "prompt_to_string", "prompt_template": "refuse", "retry_on_failure": 1, "timeout": "1h",
   "transition": {"on_failure": "chat"}},
  {"id": "chat", "handler": "chat_completion", "execute_config": {"tools": ["*"]},
   "transition": {"branches": [{"operator": "equals", "when": "tool_call", "goto": "act"}, {"operator": "default", "goto": "seal"}]}},
  {"id": "act", "handler": "execute_tool_calls", "next": "chat"},
  {"id": "seal", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo seal >> log; echo ran"}}, "next": "out"},
  {"id": "out", "handler": "eval", "expr": "[text(tasks.chat), tasks.seal.stdout, last_error != '']"}
]}`

func eventfulModel(q request) reply {
	switch {
	case len(q.Tools) == 0 && q.last() == "refuse":
		return reply{status: 400, text: "no"}
	case len(q.Tools) > 0 && len(q.Messages) < 6:
		return reply{calls: [][2]string{
			{"local_fs_read_file", `{"path":"a.txt"}`}, {"local_fs_list_dir", `{"path":"nowhere"}`},
			{"local_shell_local_shell", `{"command":"echo call >> log; echo ran"}`},
		}}
	}
	return reply{text: "done"}
}

func TestResumingAtAnyRecordRepeatsNoFinishedEffect(t *testing.T) {
	r := newRig(t, eventfulModel)
	r.write("a.txt", "A")
	s, home := r.open("", session.Options{Chain: r.write("c.json", eventful), Purpose: config.ForRun, Auto: true})
	want, err := s.Run(t.Context(), "")
	r.check(err)
	r.check(home.Close())
	whole, requests, commands := r.stored(), len(r.taken()), strings.Count(r.read("log"), "\n")
	if want.Text != `["done","ran\n",true]` || requests != 6 || commands != 3 {
		t.Fatalf("the first run gave %s with %d requests and %d commands", want.Text, requests, commands)
	}

	for n := 1; n < len(whole); n++ {
		kept := whole[:n]
		r.cut(kept)
		r.write("log", "")
		var asked []engine.Question
		resumed, home := r.open(s.ID(), session.Options{Ask: answering(true, &asked)})
		got, err := resumed.Resume(t.Context())
		r.check(errors.Join(err, home.Close()))

		answered, ran := count(kept, "replied", "")+count(kept, "generate_failed", ""), count(kept, "call_ended", `"format":"command"`)
		if sent := len(r.taken()); got.Text != want.Text || sent != requests-answered || strings.Count(r.read("log"), "\n") != commands-ran {
			t.Fatalf("cut after %q: got %s with %d requests and the commands %q", kept[n-1], got.Text, sent, r.read("log"))
		}
		wasRunning := strings.HasPrefix(kept[n-1], "call_started") && strings.Contains(whole[n], `"format":"command"`)
		if wasRunning != (len(asked) == 1 && asked[0].Kind == engine.UnknownOutcome) {
			t.Fatalf("cut after %q: asked %v", kept[n-1], asked)
		}
		for _, kind := range []string{"step_started", "step_ended", "replied", "began", "retrying"} {
			if after := count(r.stored(), kind, ""); after != count(whole, kind, "") {
				t.Fatalf("cut after %q: %d %s records, want %d", kept[n-1], after, kind, count(whole, kind, ""))
			}
		}
	}
}

const twoCommands = `{"tasks": [
  {"id": "one", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo one >> log"}}, "next": "two"},
  {"id": "two", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'echo two >> log'}"}}]}`

func TestAutoNeverAnswersForAnUnknownOutcome(t *testing.T) {
	r := newRig(t, nil)
	s, home := r.open("", session.Options{Chain: r.write("c.json", twoCommands), Purpose: config.ForRun, Auto: true})
	_, err := s.Run(t.Context(), "")
	r.check(errors.Join(err, home.Close()))
	whole := r.stored()
	for n := range whole {
		if count(whole[:n], "call_started", "") == 1 {
			r.cut(whole[:n])
			break
		}
	}
	r.write("log", "")

	alone, home := r.open(s.ID(), session.Options{})
	if result, err := alone.Resume(t.Context()); result.Outcome != engine.Waiting || r.read("log") != "" {
		t.Fatalf("with nobody to ask: %s, %v, and the log %q", result.Outcome, err, r.read("log"))
	}
	r.check(home.Close())
	var asked []engine.Question
	attended, _ := r.open(s.ID(), session.Options{Ask: answering(false, &asked)})
	_, err = attended.Resume(t.Context())
	if r.check(err); r.read("log") != "two\n" || len(asked) != 1 {
		t.Errorf("after declining to run it again, the log is %q and %d questions were asked", r.read("log"), len(asked))
	}
}

func TestOfAFailedRunOnlyTheFatalFailureIsTriedAgain(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.last() == "paid" {
			return reply{text: "kept"}
		}
		return reply{status: 400, text: "broken"}
	})
	chain := r.write("c.json", `{"tasks": [
	  {"id": "a", "handler": "prompt_to_string", "prompt_template": "handled", "transition": {"on_failure": "b"}},
	  {"id": "b", "handler": "prompt_to_string", "prompt_template": "paid", "next": "c"},
	  {"id": "c", "handler": "prompt_to_string", "prompt_template": "fatal {{.b}}"}]}`)
	s, _ := r.open("", session.Options{Chain: chain, Purpose: config.ForRun})
	_, err := s.Run(t.Context(), "")
	r.wantError(err, `task "c"`, "broken")
	r.taken()
	r.check(os.Remove(chain)) // the run has its own copy

	r.setAnswer(func(request) reply { return reply{text: "mended"} })
	result, err := s.Resume(t.Context())
	r.check(err)
	if requests := r.taken(); result.Text != "mended" || len(requests) != 1 || requests[0].last() != "fatal kept" {
		t.Errorf("got %q from %v", result.Text, requests)
	}
	_, err = s.Resume(t.Context())
	r.wantError(err, "has finished")
}

func TestAHandledTimeoutIsReplayedAsOne(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{hang: true} })
	s, _ := r.open("", session.Options{Purpose: config.ForRun, Chain: r.write("c.json", `{"tasks": [
	  {"id": "slow", "handler": "prompt_to_string", "timeout": "20ms", "transition": {"on_failure": "save"}},
	  {"id": "save", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: 'why', content: last_error}"}}]}`)})
	if _, err := s.Run(t.Context(), "hi"); !errors.Is(err, engine.ErrSuspended) {
		t.Fatalf("the run ended with %v", err)
	}
	r.check(s.Close())
	r.setAnswer(func(request) reply { return reply{text: "quick this time"} })
	s, _ = r.open(s.ID(), session.Options{Ask: answering(true, new([]engine.Question))})
	_, err := s.Resume(t.Context())
	if r.check(err); r.read("why") != "timed out after 20ms" {
		t.Errorf("the handler saw %q", r.read("why"))
	}
}

func TestWaitingForAPersonCountsAgainstNoTimeout(t *testing.T) {
	r := newRig(t, nil)
	const limit = time.Second
	s, _ := r.open("", session.Options{
		Purpose: config.ForRun, Timeout: limit,
		Chain:  r.write("c.json", `{"tasks": [{"id": "e", "handler": "tools", "timeout": "1s", "tools": {"name": "echo"}}]}`),
		Policy: r.write("p.json", `{"default_action": "approve"}`),
		Ask: func(context.Context, string, engine.Question) (engine.Answer, error) {
			time.Sleep(limit + limit/5)
			return engine.Answer{Approved: true}, nil
		},
	})
	if result, err := s.Run(t.Context(), "hi"); err != nil || result.Text != "hi" {
		t.Errorf("got %q, %v", result.Text, err)
	}
}

func TestADenialAddedWhileWaitingHolds(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{Purpose: config.ForRun, Chain: r.write("c.json", twoCommands), Policy: r.write("p.json", `{"default_action": "approve"}`)})
	if _, err := s.Run(t.Context(), ""); !errors.Is(err, engine.ErrSuspended) {
		t.Fatalf("the run ended with %v", err)
	}
	r.check(s.Close())
	r.write("p.json", `{"default_action": "deny"}`)
	s, _ = r.open(s.ID(), session.Options{Ask: answering(true, new([]engine.Question))})
	_, err := s.Resume(t.Context())
	if r.wantError(err, "Denied by policy"); r.read("log") != "" {
		t.Error("the command ran")
	}
}

func TestALinkSwappedDuringTheQuestionIsNotFollowed(t *testing.T) {
	r := newRig(t, nil)
	r.write("precious", "keep")
	s, _ := r.open("", session.Options{
		Purpose: config.ForRun,
		Chain:   r.write("c.json", `{"tasks": [{"id": "w", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "write_file", "args": {"path": "new", "content": "x"}}}]}`),
		Ask: func(context.Context, string, engine.Question) (engine.Answer, error) {
			return engine.Answer{Approved: true}, os.Symlink("precious", filepath.Join(r.dir, "new"))
		},
	})
	_, err := s.Run(t.Context(), "")
	if r.wantError(err, "now leads to"); r.read("precious") != "keep" {
		t.Error("another file than the approved one was written")
	}
}

func TestARunThatLeavesItsRecordIsStopped(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{Purpose: config.ForRun, Chain: r.write("c.json", twoCommands)})
	if _, err := s.Run(t.Context(), ""); !errors.Is(err, engine.ErrSuspended) {
		t.Fatalf("the run ended with %v", err)
	}
	// The records now hold the fingerprint of some other request.
	fingerprint := regexp.MustCompile(`(?m)^(call_decided \d+) \d+`)
	r.cut([]string{fingerprint.ReplaceAllString(strings.Join(r.stored(), ""), "$1 1")})
	_, err := s.Resume(t.Context())
	r.wantError(err, "cannot be replayed", "one/0")
}
