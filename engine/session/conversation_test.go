package session_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/session"
)

func readThenAnswer(q request) reply {
	if q.Messages[len(q.Messages)-1].Role == "user" {
		return use("local_fs_read_file", `{"path":"a.txt"}`)
	}
	return reply{text: "done"}
}

func roles(q request) string {
	var all []string
	for _, m := range q.Messages {
		all = append(all, m.Role)
	}
	return strings.Join(all, " ")
}

func TestAReopenedSessionSendsTheSameHistory(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.last() != "read" {
			return reply{text: "done"}
		}
		return reply{calls: [][2]string{
			{"local_fs_read_file", `{"path":"a.txt"}`}, {"local_fs_read_file", `{"path":"missing"}`},
			{"nonsense", `{`}, {"local_fs_read_file", `{"path":"empty"}`},
		}}
	})
	r.write("a.txt", "A")
	r.write("empty", "")
	s, home := r.open("", session.Options{})
	r.say(s, "read")
	r.check(home.Close())
	live := r.taken()[1]

	s, _ = r.open(s.ID(), session.Options{})
	r.say(s, "again")
	later := r.taken()[0]
	if want := "system user assistant tool tool tool tool assistant user"; roles(later) != want {
		t.Fatalf("roles are %q, want %q", roles(later), want)
	}
	for i, message := range live.Raw.Messages {
		if string(message) != string(later.Raw.Messages[i]) {
			t.Errorf("message %d was %s and is now %s", i, message, later.Raw.Messages[i])
		}
	}
}

func TestWhatWasReadInOneProcessCanBeEditedInTheNext(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.last() == "edit" {
			return use("local_fs_write_file", `{"path":"a.txt","content":"B"}`)
		}
		return readThenAnswer(q)
	})
	r.write("a.txt", "A")
	s, home := r.open("", session.Options{})
	r.say(s, "read")
	r.check(home.Close())
	s, _ = r.open(s.ID(), session.Options{Auto: true})
	if r.say(s, "edit"); r.read("a.txt") != "B" {
		t.Errorf("the file holds %q", r.read("a.txt"))
	}
}

func TestACancelledAnswerStaysInTheConversation(t *testing.T) {
	r := newRig(t, func(q request) reply { return reply{text: "half an answer", hang: q.last() == "first"} })
	ctx, cancel := context.WithCancel(t.Context())
	s, _ := r.open("", session.Options{Show: func(record session.Record) {
		if _, ok := record.Event.(engine.TextDelta); ok {
			cancel()
		}
	}})
	result, err := s.Prompt(ctx, engine.Prompt{{Text: "first"}})
	if result.Outcome != engine.Cancelled || !errors.Is(err, context.Canceled) {
		t.Fatalf("the turn ended %s with %v", result.Outcome, err)
	}
	r.say(s, "second")
	if q := r.taken()[1]; roles(q) != "system user assistant user" || q.Messages[2].Content != "half an answer" {
		t.Errorf("the next request has %v", q.Messages[1:])
	}
}

func TestAPromptTooLargeToAnswerDoesNotSpoilTheSession(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "ok"} })
	chain := r.write("c.json", `{"token_limit": 100, "tasks": [{"id": "chat", "handler": "chat_completion"}]}`)
	s, _ := r.open("", session.Options{Chain: chain})
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: strings.Repeat("long ", 200)}})
	r.wantError(err, "does not fit")
	r.say(s, "short")
	if q := r.taken()[0]; q.last() != "short" || len(q.Messages) != 1 {
		t.Errorf("the request has %v", q.Messages)
	}
}

func TestAnOutputThatIsNoHistoryJoinsTheConversation(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "ok"} })
	chain := r.write("c.json", `{"tasks": [{"id": "n", "handler": "eval", "expr": "{words: len(text(input))}"}]}`)
	s, _ := r.open("", session.Options{Chain: chain})
	r.say(s, "four")
	r.write("c.json", `{"tasks": [{"id": "chat", "handler": "chat_completion"}]}`) // applies from the next turn
	r.say(s, "and now?")
	if got := fmt.Sprint(r.taken()[0].Messages); got != `[{user four} {assistant {"words":4}} {user and now?}]` {
		t.Errorf("the request has %s", got)
	}
}

func TestSessionsAreListedNewestFirstInPages(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "ok"} })
	for _, words := range []string{"one", "", "two", "three"} {
		s, home := r.open("", session.Options{})
		if words != "" {
			r.say(s, words)
		}
		r.check(home.Close())
	}
	home := session.OpenAt(r.homeDir)
	defer home.Close()
	var titles []string
	for q := (archive.Query{Limit: 2}); ; {
		page, next, err := home.Archive().Sessions(q)
		r.check(err)
		for _, info := range page {
			titles = append(titles, info.Title)
		}
		if q.Cursor = next; next == "" {
			break
		}
	}
	if !slices.Equal(titles, []string{"three", "two", "one"}) {
		t.Errorf("the titles are %q", titles)
	}
}
