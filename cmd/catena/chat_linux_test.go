package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestMarkdownIsStyledBeforeItsLineEnds(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: []string{"-", " a *", "*bold", "*", "* \x1b", "[31m `co", "de"}, Hold: true})
	term := onTerminal(t, s.command("chat", "hello"))
	for _, want := range []string{"• a ", "\x1b[1mbold", `\x1b`, "\x1b[36mco", "\x1b[36mde"} {
		term.expect(want)
	}
	s.Model.Release()
	term.expect(" tokens")
	if seen := term.expectExit(0); strings.Contains(seen, "\x1b[31m") {
		t.Errorf("the terminal got %q", seen)
	}
}

func TestThePromptCompletesTakesLinesAndRemembers(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("One."), mockmodel.Say("Two."))
	s.write("notes.txt", "the-notes")
	term := onTerminal(t, s.command("chat"))
	term.atPrompt("/pla\t\r")
	term.expect("Plan mode is on")
	term.atPrompt("/plan off\r")
	term.expect("plan> ")
	term.atPrompt("héllo\\\r日本\x1b\r@not\t\r")
	term.expect("One.")
	term.atPrompt(ctrlD)
	id := regexp.MustCompile(`--resume (\w+)`).FindStringSubmatch(term.expectExit(0))[1]

	term = onTerminal(t, s.elsewhere().command("chat", "--resume", id))
	term.expect("héllo 日本 @notes.txt")
	term.expect("One.")
	term.atPrompt("\x1b[A\r")
	term.expect("Two.")
	term.atPrompt("/exit\r")
	term.expectExit(0)

	for _, request := range s.Model.Requests() {
		if got := request.Last().Content; !strings.HasPrefix(got, "héllo\n日本\n") || !strings.Contains(got, "the-notes") {
			t.Errorf("request %d was for %q", request.Number, got)
		}
	}
	if info, err := os.Stat(filepath.Join(s.Home, "history.jsonl")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history: %v, %v", info, err)
	}
}

func TestTheChatShowsTasksEditsSubAgentsAndCompaction(t *testing.T) {
	t.Parallel()
	looking := mockmodel.Reply{Text: []string{"Found."}, Hold: true}
	s := newSandbox(t,
		mockmodel.Use("update_tasks", `{"tasks": [{"content": "Write\u001b[2J", "status": "in_progress"}]}`), writesNewFile(),
		mockmodel.Use("dispatch_agent", `{"prompts": ["left", "right"]}`), looking, looking,
		mockmodel.Say(strings.Repeat("A long answer. ", 200)), mockmodel.Say("In short."))
	term := onTerminal(t, s.command("chat", "--auto"))
	term.atPrompt("go\r")
	for _, want := range []string{"auto> ", "[>] Write", "\x1b[32m  +fresh", "↳ right · thinking"} {
		term.expect(want)
	}
	s.Model.Release()
	term.expect("1/2 done")
	s.Model.Release()
	term.atPrompt("/compact\r")
	term.expect("Compact context")
	term.expect("In short.")
	term.atPrompt(ctrlD)
	if seen := term.expectExit(0); strings.Contains(seen, "\x1b[2J") {
		t.Errorf("the terminal got %q", seen)
	}
}
