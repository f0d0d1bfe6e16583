package session_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func (q request) isCompaction() bool { return strings.HasPrefix(q.last(), "<conversation>") }

func summarising(summary reply, otherwise func(request) reply) func(request) reply {
	return func(q request) reply {
		if q.isCompaction() {
			return summary
		}
		return otherwise(q)
	}
}

func briefly(request) reply { return reply{text: "ok"} }

func TestCompactByCommandLastsAndAFailedOneChangesNothing(t *testing.T) {
	r := newRig(t, summarising(reply{status: 400, text: "no summary today"}, briefly))
	s, home := r.open("", session.Options{})
	r.say(s, "remember the alamo")
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/compact"}})
	r.wantError(err, "no summary today")
	r.taken()
	if r.say(s, "two"); fmt.Sprint(r.taken()[0].Messages[1:]) != "[{user remember the alamo} {assistant ok} {user two}]" {
		t.Fatal("a failed compaction changed the history")
	}

	r.setAnswer(summarising(reply{text: "THE GIST"}, briefly))
	r.say(s, "/compress")
	wantText(t, r.taken()[0].last(), "remember the alamo")
	r.check(home.Close())
	s, _ = r.open(s.ID(), session.Options{})
	r.say(s, "three")
	if q := r.taken()[0]; !q.mentions("THE GIST") || q.mentions("alamo") || q.mentions("/compress") {
		t.Errorf("the next request has %v", q.Messages[1:])
	}
}

func TestALongTurnCompactsItselfBetweenRoundsOfCalls(t *testing.T) {
	rounds := 0
	r := newRig(t, summarising(reply{text: "THE GIST"}, func(q request) reply {
		if rounds++; rounds > 12 {
			return reply{text: "done"}
		}
		return use("local_fs_read_file", `{"path":"big"}`)
	}))
	r.write("big", strings.Repeat("words and words\n", 2000))
	s, home := r.open("", session.Options{Context: 8000})
	r.say(s, "read on")
	requests := r.taken()
	live := requests[len(requests)-1]
	if n := len(eventsOf[engine.Compacted](r)); n < 2 || !live.mentions("THE GIST") || live.Messages[2].Role != "assistant" {
		t.Fatalf("after %d compactions the roles are %s", n, roles(live))
	}
	wantText(t, live.last(), "Truncated") // one result is larger than the window

	r.check(home.Close())
	s, _ = r.open(s.ID(), session.Options{Context: 100_000, Chain: r.write("c.json", `{"token_limit": 99000, "tasks": [{"id": "c", "handler": "chat_completion"}]}`)})
	r.say(s, "again")
	if later := r.taken()[0]; fmt.Sprint(later.Messages[:len(later.Messages)-2]) != fmt.Sprint(live.Messages[1:]) {
		t.Errorf("the stored conversation is %s, but the model had %s", roles(later), roles(live))
	}
}

func TestAnOverflowCompactsOnceAndThenStops(t *testing.T) {
	tooLong := reply{status: 400, text: "This model's maximum context length is 100 tokens"}
	for summary, fits := range map[string]bool{"THE GIST": true, "THE WRONG GIST": false, strings.Repeat("longer ", 999): false} {
		r := newRig(t, summarising(reply{text: summary}, func(q request) reply {
			if strings.HasSuffix(q.last(), "two") && !q.mentions("THE GIST") {
				return tooLong
			}
			return reply{text: strings.Repeat("ok ", 200)}
		}))
		s, _ := r.open("", session.Options{Chain: r.write("c.json", `{"tasks": [{"id": "c", "handler": "chat_completion"}]}`)})
		r.say(s, "one")
		_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "two"}})
		if n := len(eventsOf[engine.Compacted](r)); (err == nil) != fits || n != 1 {
			t.Errorf("with the summary %.20q: %d compactions and the error %v", summary, n, err)
		}
	}
}

func TestTheAgentSummarisesAfterAnOverflowAndTrimsOnlyIfItCannot(t *testing.T) {
	for summary, works := range map[string]bool{"THE GIST": true, strings.Repeat("longer ", 999): false} {
		r := newRig(t, summarising(reply{text: summary}, func(q request) reply {
			if q.last() == "two" && q.mentions("alamo") {
				return reply{status: 400, text: "This model's maximum context length is 100 tokens"}
			}
			return reply{text: strings.Repeat("ok ", 200)}
		}))
		s, _ := r.open("", session.Options{})
		r.say(s, strings.Repeat("remember the alamo ", 200))
		r.say(s, "two")
		requests := r.taken()
		if n, last := len(eventsOf[engine.Compacted](r)), requests[len(requests)-1]; n != 1 || last.mentions("THE GIST") != works {
			t.Errorf("with the summary %.20q: %d compactions, and the model had %.200v", summary, n, last.Messages[1:])
		}
	}
}

func TestCompactionReadsAllThatItDrops(t *testing.T) {
	const words, serverBytes = 6000, 9000
	r := newRig(t, func(q request) reply {
		switch {
		case !q.isCompaction() && len(q.Messages) == 2:
			return use("local_fs_read_file", `{"path":"big"}`)
		case !q.isCompaction():
			return reply{text: "ok"}
		case len(q.last()) > serverBytes:
			return reply{status: 400, text: "This model's maximum context length is 2048 tokens"}
		}
		return reply{text: fmt.Sprintf("GIST-%d", strings.Count(q.last(), "word"))}
	})
	r.write("big", strings.Repeat("word in a file\n", 1000))
	s, _ := r.open("", session.Options{Context: 64_000})
	r.say(s, strings.Repeat("word ", words-1000))
	r.say(s, "/compact")
	r.taken()
	r.say(s, "next")
	read := 0
	for _, gist := range strings.Split(r.taken()[0].Messages[1].Content, "GIST-")[1:] {
		var n int
		_, _ = fmt.Sscan(gist, &n) // the sum tells of one that is not there
		read += n
	}
	if read != words {
		t.Errorf("the summaries cover %d of %d words", read, words)
	}
}
