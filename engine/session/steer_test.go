package session_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/chaintest"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

func words(text string) engine.Prompt { return engine.Prompt{{Text: text}} }

// typing has the person send messages while the model answers the request that ends with a text.
func typing(s *session.Session, during map[string][]engine.Prompt, answer func(request) reply) func(request) reply {
	return func(q request) reply {
		for _, message := range during[q.last()] {
			s.Steer(message)
		}
		return answer(q)
	}
}

// outline gives a request's conversation, with only the role of what the person did not say.
func (q request) outline() string {
	var parts []string
	for _, m := range q.Messages {
		switch m.Role {
		case "system":
		case "user":
			parts = append(parts, strings.Split(m.Content, "\n\n")...) // the router joins those in a row
		default:
			parts = append(parts, m.Role)
		}
	}
	return strings.Join(parts, " | ")
}

func (r *rig) wantOutline(q request, want string) {
	r.Helper()
	if got := q.outline(); got != want {
		r.Errorf("the model got\n%s\nwant\n%s", got, want)
	}
}

func (r *rig) wantHandedBack(s *session.Session, want ...string) {
	r.Helper()
	var got []string
	for _, prompt := range s.TakeQueued() {
		got = append(got, prompt[0].Text)
	}
	if !slices.Equal(got, want) || len(s.Queued()) > 0 {
		r.Errorf("the messages handed back are %q, want %q", got, want)
	}
}

func saying(text string) func(*llm.Message) bool {
	return func(m *llm.Message) bool { return m.Content == text }
}

const listing = `local_fs_list_dir {"path":"."}`

func TestSteeringFollowsAllTheResultsOfARoundAndLasts(t *testing.T) {
	r := newRig(t, nil)
	s, home := r.open("", session.Options{})
	r.setAnswer(typing(s, map[string][]engine.Prompt{"look": {words("use tabs"), words("//etc too")}}, func(q request) reply {
		if q.last() == "look" {
			return reply{calls: [][2]string{{"local_fs_list_dir", `{"path":"."}`}, {"local_fs_find_files", `{"pattern":"*"}`}}}
		}
		return reply{text: "ok"}
	}))
	result := r.say(s, "look")
	const steered = "look | assistant | tool | tool | use tabs | /etc too"
	r.wantOutline(r.taken()[1], steered)
	r.wantHandedBack(s)

	trace, err := home.Trace(result.Run)
	r.check(err)
	output, err := trace.RawOutput()
	if r.check(err); !slices.ContainsFunc(output.Value.(*engine.History).Messages, saying("use tabs")) {
		t.Error("the run's trace has another history than the run had")
	}
	_, err = home.Rerun(result.Run, "agent", session.Options{})
	r.wantError(err, "a rerun would leave out")
	_, err = home.RerunEdited(result.Run, session.Options{Chain: "agent"})
	r.wantError(err, "a rerun would leave out")
	_, err = chaintest.Export(trace, r.dir)
	r.wantError(err, "a message during its turn")
	fork, err := home.Archive().Fork(s.ID(), "")
	r.check(errors.Join(err, home.Close()))
	for _, id := range []string{s.ID(), fork.ID} {
		reopened, _ := r.open(id, session.Options{})
		r.say(reopened, "next")
		r.wantOutline(r.taken()[0], steered+" | assistant | next")
	}
}

func TestSteeringReachesNoSubAgent(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{Auto: true})
	r.setAnswer(typing(s, map[string][]engine.Prompt{listing: {words("psst")}}, obedient))
	r.say(s, dispatch(listing))
	requests := r.taken()
	if len(requests) != 4 {
		t.Fatalf("%d requests", len(requests))
	}
	r.wantOutline(requests[2], listing+" | assistant | tool")
	r.wantOutline(requests[3], dispatch(listing)+" | assistant | tool | psst")
}

func TestWhatATurnDoesNotTakeIsHandedBackInOrder(t *testing.T) {
	const screened = `{"tasks": [
	  {"id": "screen", "handler": "prompt_to_string", "system_instruction": "Is this safe?", "next": "work"},
	  {"id": "work", "handler": "agent", "input_var": "input", "execute_config": {"tools": ["local_fs"]}}]}`
	for name, c := range map[string]struct {
		chain, prompt string
		sent, back    []string
	}{
		"during the last reply":             {"", "hello", []string{"one", "two"}, []string{"one", "two"}},
		"a command, and what follows it":    {"", listing, []string{"taken", "/model x", "kept"}, []string{"/model x", "kept"}},
		"a chain that screens its input":    {screened, listing, []string{"unscreened"}, []string{"unscreened"}},
		"a side question, which is no turn": {"", "/btw why", []string{"one"}, []string{"one"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			var opts session.Options
			if c.chain != "" {
				opts.Chain = r.write("c.json", c.chain)
			}
			s, _ := r.open("", opts)
			r.setAnswer(func(q request) reply {
				for _, text := range c.sent {
					s.Steer(words(text))
				}
				r.setAnswer(obedient)
				return obedient(q)
			})
			r.say(s, c.prompt)
			if r.wasSent(c.back[len(c.back)-1]) {
				t.Errorf("a model got %q", c.back)
			}
			r.wantHandedBack(s, c.back...)
		})
	}
}

func TestSteeringPassesThePromptHooks(t *testing.T) {
	r := newRig(t, nil)
	r.setHooks(commandHook("prompt", `case "$(cat)" in *forbidden*) echo not that; exit 1;; *ticket*) echo it is T-7;; esac`))
	s, _ := r.open("", session.Options{})
	r.setAnswer(typing(s, map[string][]engine.Prompt{listing: {words("forbidden"), words("which ticket?")}}, obedient))
	r.say(s, listing)
	r.say(s, "next")
	r.wantOutline(r.taken()[2], listing+" | assistant | tool | which ticket? | it is T-7 | assistant | next")
	wantText(t, r.noticesGiven(), "refused the message", "not that")
	if steered := eventsOf[engine.Steered](r); len(steered) != 2 || !steered[0].Refused || steered[1].Refused {
		t.Errorf("the frontend saw %+v", steered)
	}
	r.wantHandedBack(s)
}

func TestAMessageWhoseHookIsInterruptedIsHandedBack(t *testing.T) {
	r := newRig(t, nil)
	r.setHooks(commandHook("prompt", `if grep -q slow; then sleep 60; fi`))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, _ := r.open("", session.Options{Show: func(record session.Record) {
		if e, ok := record.Event.(engine.CallStarted); ok && strings.Contains(string(e.At), "steer") {
			cancel()
		}
	}})
	r.setAnswer(typing(s, map[string][]engine.Prompt{listing: {words("slow"), words("after")}}, obedient))
	if result, _ := s.Prompt(ctx, words(listing)); result.Outcome != engine.Cancelled {
		t.Fatalf("the turn is %s", result.Outcome)
	}
	r.wantHandedBack(s, "slow", "after")
	if r.say(s, "next"); r.wasSent("slow") {
		t.Error("the model got a message that no hook had passed")
	}
}

func TestSteeringHidesSecretsAndReadsAttachments(t *testing.T) {
	const key = "sk-steer-0123456789abcdefghijklmnop"
	t.Setenv("OPENAI_API_KEY", key)
	r := newRig(t, nil)
	s, home := r.open("", session.Options{Auto: true})
	notes := &engine.Attachment{URI: "file://" + r.write("notes", "old text"), Link: true}
	const overwrite = `local_fs_write_file {"path":"notes","content":"new text"}`
	r.setAnswer(typing(s, map[string][]engine.Prompt{listing: {{{Text: overwrite + "\nwith " + key}, {File: notes}}}}, obedient))
	r.say(s, listing)
	if q := r.taken()[1]; !q.mentions("old text") || q.mentions(key) {
		t.Errorf("the model got %s", q.last())
	}
	r.wantFile("notes", "new text") // an attached file counts as read
	r.check(home.Close())
	if holding := r.filesHolding(key); holding != nil {
		t.Errorf("the key is in %v", holding)
	}
}

func TestAMessageThatOverflowsDoesNotFailLaterTurns(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{})
	r.setAnswer(typing(s, map[string][]engine.Prompt{listing: {words("HUGE")}}, func(q request) reply {
		if q.mentions("HUGE") {
			return reply{status: 400, text: "context_length_exceeded: this model's maximum context length is exceeded"}
		}
		return obedient(q)
	}))
	if _, err := s.Prompt(t.Context(), words(listing)); err == nil {
		t.Fatal("the turn did not fail")
	}
	r.say(s, "next")
}

func TestASteeredTurnResumesWithTheSameRequestsAfterAKillAtAnyRecord(t *testing.T) {
	r := newRig(t, nil)
	r.setHooks(`{"on": "prompt", "chain": "` + r.write("hook.json", `{"tasks": [{"id": "a", "handler": "eval", "expr": "''"}]}`) + `"}`)
	s, home := r.open("", session.Options{})
	const second = `local_fs_find_files {"pattern":"*"}`
	r.setAnswer(typing(s, map[string][]engine.Prompt{listing: {words(second), words("and this")}}, obedient))
	r.say(s, listing)
	r.check(home.Close())
	r.setAnswer(obedient)
	whole, original := r.stored(), r.taken()
	r.wantOutline(original[2], listing+" | assistant | tool | "+second+" | and this | assistant | tool")

	resume := func(records []string, queued engine.Prompt) (*session.Session, []request) {
		r.cut(records)
		resumed, home := r.open(s.ID(), session.Options{})
		resumed.Steer(queued)
		_, err := resumed.Resume(t.Context())
		r.check(errors.Join(err, home.Close()))
		return resumed, r.taken()
	}
	for n := 1; n < len(whole); n++ {
		if count(whole[:n], "message_taken", "") == 2 {
			_, requests := resume(whole[:n], nil)
			if want := original[count(whole[:n], "replied", ""):]; fmt.Sprint(requests) != fmt.Sprint(want) || count(r.stored(), "steered", "") != 2 {
				t.Fatalf("cut after %q: %d requests that are not the %d of the first pass", whole[n-1], len(requests), len(want))
			}
		}
		// A message that waits as the run goes on must not be put into its past.
		resumed, requests := resume(whole[:n], words("late"))
		delivered := 0
		if len(requests) > 0 {
			delivered = strings.Count(requests[len(requests)-1].outline(), "late")
		}
		if back := len(resumed.TakeQueued()); delivered+back != 1 || len(requests) > 0 && back > 0 {
			t.Fatalf("cut after %q: a new message was delivered %d times and handed back %d times", whole[n-1], delivered, back)
		}
	}
}
