package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestATurnThatTheModelRefusesLeavesItsHistory(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("noted"), mockmodel.Use("read_file", `{"path": "doc.txt"}`),
		mockmodel.Reply{Text: []string{"First you"}, Filtered: true}, mockmodel.Say("ok"))
	s.write("doc.txt", "marmalade")
	s.mustRun("chat", "remember quince")
	s.run("", "chat", "something dubious").expect(t, 1, "refused to answer", "will not see this turn")
	s.mustRun("chat", "next")
	var said []string
	for _, m := range s.Model.Requests()[3].Messages[1:] {
		said = append(said, m.Content)
	}
	if got := strings.Join(said, "|"); got != "remember quince|noted|next" {
		t.Errorf("the model got %q", got)
	}
	s.run("", "sessions", "show").expect(t, 0, "something dubious", "refused to answer")
}

func TestARefusalFailsARunAndGivesItsReason(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Status: 403, Error: `Your input was flagged by moderation for "violence"`})
	s.run("", "run", "something dubious").expect(t, 1, "refused to answer", "violence")
}

func TestAThreadOutlivesAnOverflowInUnknownWords(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if len(r.Body) > 32000 {
			return mockmodel.Reply{Status: 400, Error: "E17"}
		}
		return mockmodel.Say("ok")
	})
	long := strings.Repeat("filler ", 1000)
	s.run(strings.Repeat(long+"\n", 12), "chat").expect(t, 0, "earliest messages", "E17", "takes about")
	s.run("", "run", strings.Repeat(long, 5)).expect(t, 1, "E17")
}
