package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestInAConversationACutReplyIsShownAndMarkedButNotUsed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(mockmodel.Always(mockmodel.CutAfter("the first half")))
	s.run("", "chat", "go").expect(t, 0, "the first half", "cut off at the token limit")
	s.run("", "sessions", "show").expect(t, 0, "the first half", "cut off at the token limit")

	s.write("doc.txt", "whole")
	saves := s.write("saves.json", `{"tasks": [{"id": "a", "handler": "chat_completion", "next": "b"},
		{"id": "b", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: 'doc.txt', content: text(tasks.a)}"}}]}`)
	if s.run("", "chat", "--auto", "--chain", saves, "go").expect(t, 1, "cut off"); s.read("doc.txt") != "whole" {
		t.Errorf("the file holds %q", s.read("doc.txt"))
	}
}

func TestACutSummaryReplacesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("ok"), mockmodel.CutAfter("The user asked for"), mockmodel.Say("ok"))
	s.mustRun("chat", "Never touch production.")
	s.run("", "chat", "/compact").expect(t, 1, "cut off")
	s.mustRun("chat", "next")
	if sent := string(s.Model.Requests()[2].Body); !strings.Contains(sent, "Never touch production.") || strings.Contains(sent, "The user asked for") {
		t.Errorf("the next request is %s", sent)
	}
}
