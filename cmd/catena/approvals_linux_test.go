package main

import (
	"os"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestAQuestionOnATerminalCanBeAnsweredElsewhere(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, runsCommand("echo once >>ran"), mockmodel.Reply{Text: []string{"Ran it."}, Hold: true})
	term := onTerminal(t, s.command("chat", "go"))
	term.expect(approvalPrompt)
	s.run("", "approvals", "respond", s.ids("approvals", "list")[0], "--approve").expect(t, 0, "The answer is recorded")
	term.expect("Answered elsewhere.")
	s.Model.Release()
	term.expectExit(0)
	if got := s.read("ran"); got != "once\n" {
		t.Errorf("ran = %q", got)
	}
}

func TestARulesTimeoutEndsAQuestionOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, runsCommand("echo x >ran"), mockmodel.Say("Nobody came."))
	term := onTerminal(t, s.command("chat", "--policy", s.write("p.json", impatientPolicy), "go"))
	term.expect("in time")
	term.expect("Nobody came.")
	term.expectExit(0)
	if s.read("ran") != "" {
		t.Error("the command ran")
	}
}

func TestAChainAndAPolicyMayComeFromPipes(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("Piped."))
	cmd := s.command("run", "--chain", "/dev/fd/3", "--policy", "/dev/fd/4")
	for _, text := range []string{`{"id": "c", "tasks": [{"id": "t", "handler": "chat_completion"}]}`, impatientPolicy, "hello"} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { r.Close() })
		if _, err := w.WriteString(text); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		cmd.ExtraFiles, cmd.Stdin = append(cmd.ExtraFiles, r), r
	}
	if got, err := cmd.CombinedOutput(); string(got) != "Piped.\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
