package engine_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
)

func TestChainsInBothOfContenoxsDialectsGoTheirWays(t *testing.T) {
	t.Parallel()
	say, read := mockmodel.Say, mockmodel.Use("read_file", `{"path": "notes.txt"}`)
	refusal := mockmodel.Reply{Status: 400, Error: "not today"}
	type replies = []mockmodel.Reply
	for name, c := range map[string]struct {
		file    string
		replies replies
		ends    engine.Outcome
		// said is part of the outcome, and sent part of the last request.
		said, sent string
	}{
		"0.19 a tool loop":  {"0.19-helper", replies{read, say("It is marmalade.")}, engine.Done, "It is marmalade.", "marmalade"},
		"0.19 its limits":   {"0.19-helper", replies{mockmodel.Use("local_shell", `{"command": "rm notes.txt"}`), say("No.")}, engine.Done, "No.", "_allowed_commands"},
		"0.19 its bound":    {"0.19-helper", replies{read, read, read, read, say("Sorry.")}, engine.Failed, "limit of 3 rounds", "left undone"},
		"0.19 on_failure":   {"0.19-helper", replies{read, refusal, say("Sorry.")}, engine.Done, "Sorry.", "left undone"},
		"0.19 above":        {"0.19-urgency", replies{say("9")}, engine.Done, "page: The site is down.", "how urgent"},
		"0.19 in its range": {"0.19-urgency", replies{say("score: 7/10"), say("Outage"), say("Restart it.")}, engine.Done, "Outage", "The site is down."},
		"0.19 below":        {"0.19-urgency", replies{say("2")}, engine.Failed, "not urgent: 2", "how urgent"},
		"1.0 one route":     {"1.0-desk", replies{say("Talk."), say("Hello.")}, engine.Done, "Hello.", "Chat. Today is 2"},
		"1.0 the other":     {"1.0-desk", replies{say("files"), read, say("It is marmalade.")}, engine.Done, "It is marmalade.", "used 1 of 2 rounds"},
		"1.0 its bound":     {"1.0-desk", replies{say("files"), read, read}, engine.Failed, "limit of 2 rounds", "marmalade"},
		"1.0 last_error":    {"1.0-desk", replies{say("files"), refusal}, engine.Done, "NOT TODAY", "used 0 of 2 rounds"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.replies...)
			r.write("notes.txt", "marmalade")
			chain, err := filepath.Abs("testdata/contenox/" + c.file + ".json")
			r.check(err)
			r.run(session.Options{Chain: chain, Auto: true}, "The site is down.").expect(t, c.ends, c.said)
			requests := r.Model.Requests()
			if last := string(requests[len(requests)-1].Body); len(requests) != len(c.replies) || !strings.Contains(last, c.sent) {
				t.Errorf("want %d requests, the last with %q; got %d, ending with %.2000s", len(c.replies), c.sent, len(requests), last)
			}
		})
	}
}
