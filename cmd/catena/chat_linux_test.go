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
	for _, want := range []string{"• ", "\x1b[1mbold", `\x1b`} {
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
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send("/pla\t")
	term.expect("Plan mode is on", "plan · ")
	term.send("/plan off")
	term.expect("ask · ")
	term.send("héllo\\\r日本\x1b\r@not\t")
	term.expect("One.")
	id := regexp.MustCompile(`--resume (\w+)`).FindStringSubmatch(term.leave())[1]

	term = onScreen(t, s.elsewhere().command("chat", "--resume", id), 80, 24)
	term.expect("> héllo\n  日本\n  @notes.txt", "One.")
	term.send(up)
	term.expect("Two.")
	term.send("/exit")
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
	term := onScreen(t, s.command("chat", "--auto"), 80, 24)
	term.send("go")
	term.expect("auto · ", "[>] Write", "fresh", "↳ right · thinking")
	s.Model.Release()
	term.expect("1/2 done")
	s.Model.Release()
	term.send("/compact")
	term.expect("Compact context", "In short.")
	term.leave()
	if seen := term.written(); strings.Contains(seen, "\x1b[2J") {
		t.Errorf("the terminal got %q", seen)
	}
}
