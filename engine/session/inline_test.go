package session_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func TestAnInlineCommandWaitsForApprovalAndRunsOnce(t *testing.T) {
	r := newRig(t, obedient)
	r.putFile(r.homeDir, "commands/job.md", "Got !`echo $1 | tee -a log` and !`echo two | tee -a log`.")
	s, _ := r.open("", session.Options{})
	result, _ := s.Prompt(t.Context(), engine.Prompt{{Text: "/job '$2;!`id`'"}})
	for range 2 {
		if result.Outcome != engine.Waiting || len(r.taken()) > 0 {
			t.Fatalf("it went on unasked: %+v", result)
		}
		_, err := r.otherProcess().Answer(result.Waiting[0].ID, engine.Answer{Approved: true})
		r.check(err)
		result, _ = s.Resume(t.Context())
	}
	const prompt = "Got $2;!`id` and two."
	wantText(t, result.Text, "saw "+prompt)
	r.wantFile("log", "$2;!`id`\ntwo\n")

	r.check(s.Close())
	s, home := r.open(s.ID(), session.Options{})
	r.taken()
	r.say(s, "next")
	if messages := r.taken()[0].Messages; len(messages) != 4 || messages[1].Content != prompt {
		t.Errorf("the reopened history is %+v", messages)
	}
	trace, err := home.Trace(result.Run)
	r.check(err)
	if got := engine.Plain(trace.Output); got != "saw "+prompt {
		t.Errorf("the replay gave %v", got)
	}
}

func TestARefusedInlineCommandSendsNothing(t *testing.T) {
	r := newRig(t, obedient)
	r.putFile(r.homeDir, "commands/job.md", "QUINCE !`echo x >> log`")
	var asked []engine.Question
	s, _ := r.open("", session.Options{Ask: answering(false, &asked)})
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/job"}})
	r.wantError(err, "the prompt was not sent", "echo x >> log", "rejected")

	r.setHooks(commandHook("before_tool", "echo GUARD; exit 1"))
	_, err = s.Prompt(t.Context(), engine.Prompt{{Text: "/job"}})
	r.wantError(err, "the prompt was not sent", "GUARD")
	r.say(s, "next")
	if requests := r.taken(); len(asked) != 1 || len(requests) != 1 || requests[0].mentions("QUINCE") {
		t.Errorf("asked %v, and sent %+v", asked, requests)
	}
}

func TestAnInlineCommandSaysWhatBecameOfIt(t *testing.T) {
	const secret = "sk-inline-0123456789abcdefghij"
	t.Setenv("SHOP_API_KEY", secret)
	r := newRig(t, obedient)
	r.write("key", secret)
	r.putFile(r.homeDir, "commands/job.md", "!`echo oops >&2; exit 3`, !`true`, !`cat key`, !`seq 100000`")
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, "/job")
	sent := r.taken()[0].last()
	wantText(t, sent, "oops\n(`echo oops >&2; exit 3` failed: exit status 3), (no output), ", "output was cut")
	wantText(t, r.noticesGiven(), "exit status 3", "output was cut")
	if strings.Contains(sent, secret) || len(sent) > 33<<10 {
		t.Errorf("%d bytes were sent: %.300s", len(sent), sent)
	}
}
