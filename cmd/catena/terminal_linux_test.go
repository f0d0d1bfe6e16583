package main

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const (
	ctrlC, ctrlD   = "\x03", "\x04"
	approvalPrompt = "instead] "
)

func writesNewFile() mockmodel.Reply {
	return mockmodel.Use("write_file", `{"path": "new.txt", "content": "fresh\n"}`)
}

func TestOnATerminalTheAnswerStreamsAndShowsOnce(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Thinking: []string{"pondering"}, Text: []string{"The answer"}, Hold: true})
	term := onScreen(t, s.command("run", "hello"), 80, 24)
	term.expect("pondering\nThe answer")
	wantIn(t, term.written(), "\x1b[2mpondering")
	s.Model.Release()
	if seen := term.expectExit(0); strings.Count(seen, "The answer") != 1 {
		t.Errorf("the terminal got %q", seen)
	}
}

func TestWithPipedInputApprovalsAreAskedOnTheTerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writesNewFile(), mockmodel.Say("Written."))
	var stdout strings.Builder
	cmd := s.command("run")
	cmd.Stdin, cmd.Stdout = strings.NewReader("write it"), &stdout
	term := onTerminal(t, cmd)
	term.expect("\x1b[32m+fresh")
	term.expect(approvalPrompt)
	term.press("y\r")
	term.expectExit(0)
	if s.read("new.txt") != "fresh\n" || stdout.String() != "Written.\n" {
		t.Errorf("new.txt = %q, stdout = %q", s.read("new.txt"), stdout.String())
	}
}

func TestKeysTypedBeforeAQuestionDoNotAnswerIt(t *testing.T) {
	t.Parallel()
	held := writesNewFile()
	held.Text, held.Hold = []string{"Working"}, true
	s := newSandbox(t, held, mockmodel.Say("Not written."))
	term := onTerminal(t, s.command("chat", "write it"))
	term.expect("Working")
	term.press("y\ryes")
	term.expect("yes") // the echo: the keys have arrived
	s.Model.Release()
	term.expect(approvalPrompt)
	term.press("\r")
	term.expectExit(0)
	if s.read("new.txt") != "" {
		t.Error("the file was written")
	}
}

func TestTimeAtAQuestionDoesNotCountAgainstTheTimeout(t *testing.T) {
	t.Parallel()
	const limit = 5 * time.Second
	s := newSandbox(t, writesNewFile(), mockmodel.Say("Written."))
	term := onTerminal(t, s.command("run", "--timeout", limit.String(), "write it"))
	term.expect(approvalPrompt)
	time.Sleep(limit)
	term.press("y\r")
	term.expectExit(0)
}

func TestCtrlCCancelsTheTurnAndTheLoopGoesOn(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: []string{"Once upon"}, Hold: true}, writesNewFile(), mockmodel.Say("Still here."))
	term := onScreen(t, s.command("chat"), 80, 24)

	term.send("tell a story")
	term.expect("Once upon")
	term.press(ctrlC)
	term.expect("Cancelled.")

	term.send("write it")
	term.expect(readyForKey)
	term.press(ctrlC)
	term.expect(readyForMessage)

	term.press("never sent" + ctrlC + pasted("two\rlines") + "\r")
	term.expect("Still here.")
	term.leave()

	requests := s.Model.Requests()
	if last := requests[len(requests)-1].Last().Content; len(requests) != 3 || last != "two\nlines" {
		t.Errorf("%d requests, the last for %q", len(requests), last)
	}
	if s.read("new.txt") != "" {
		t.Error("the file was written")
	}
}

func TestASignalStopsTheRunAndItsCommand(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		s := newSandbox(t, mockmodel.Use("local_shell", `{"command": "echo $$ >pid; echo now' 'running; exec sleep 600"}`))
		term := onTerminal(t, s.command("run", "--auto", "wait"))
		term.expect("now running") // on the status line
		if err := term.cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		term.expectExit(130)
		pid, err := strconv.Atoi(strings.TrimSpace(s.read("pid")))
		if err != nil {
			t.Fatal(err)
		}
		if status, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); err == nil && !strings.Contains(string(status), ") Z ") {
			t.Errorf("after %v the command lives on: %s", signal, status)
		}
	}
}

func TestNothingFromAModelOrToolActsOnTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;title\x07\u009b2J\u202e\b"
	const inJSON = `\u001b]0;title\u0007\u009b2J\u202e\b`
	s := newSandbox(t,
		mockmodel.Reply{Thinking: []string{hostile}, Text: []string{"\x1b", "[31m" + hostile}, Calls: []mockmodel.Call{
			{Tool: "local_shell", Args: []byte(`{"command": "cat notes.txt # ` + inJSON + `"}`)},
			{Tool: "write_file", Args: []byte(`{"path": "a` + inJSON + `", "content": "` + inJSON + `"}`)},
			{Tool: hostile},
		}},
		mockmodel.Reply{Status: 400, Error: hostile})
	s.write("notes.txt", hostile)
	s.Env = append(s.Env, "NO_COLOR=1")
	term := onTerminal(t, s.command("chat", "go"))
	term.expect(`cat notes.txt # \x1b]0;title\a\u009b2J\u202e\b`)
	for range 2 {
		term.expect(approvalPrompt)
		term.press("y\r")
	}
	// With NO_COLOR the only code of Catena's own is the one that erases its status line.
	seen := strings.ReplaceAll(term.expectExit(1), "\r\x1b[K", "")
	if found := regexp.MustCompile("[\x1b\x07\u009b\u202e\b]").FindString(seen); found != "" {
		t.Errorf("the terminal got %q in %q", found, seen)
	}
}

func TestAResultThatCannotBeWrittenFailsTheRun(t *testing.T) {
	t.Parallel()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	cmd := newSandbox(t, mockmodel.Say("lost")).command("run", "hello")
	cmd.Stdout = full
	if seen := onTerminal(t, cmd).expectExit(1); !strings.Contains(seen, "no space left") {
		t.Errorf("the terminal got %q", seen)
	}
}
