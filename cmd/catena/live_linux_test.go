package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/catena/catena/engine/llm/mockmodel"
)

var remakeScreens = flag.Bool("remake-screens", false, "write the screens in testdata/screens instead of comparing them")

// The count of tokens follows the length of the system prompt, and the hint beside it the room that is left.
var statusTail = regexp.MustCompile(`(?m)^(  \w+ · \S+) · \d.*$`)

// expectScreen waits until the scrollback and the screen are just those of a file in testdata/screens.
func (s *screen) expectScreen(name string, signs ...string) {
	s.t.Helper()
	path := filepath.Join("testdata", "screens", name+".txt")
	steady := func(text string) string { return statusTail.ReplaceAllString(text, "$1") + "\n" }
	if s.expect(signs...); *remakeScreens {
		time.Sleep(time.Second) // for the last frame
		must(s.t, os.WriteFile(path, []byte(steady(s.text())), 0o600))
	}
	want, err := os.ReadFile(path)
	must(s.t, err)
	s.await(string(want), func(text string) bool { return steady(text) == string(want) })
}

func holding(text string) mockmodel.Reply { return mockmodel.Reply{Text: []string{text}, Hold: true} }

func lastSent(s *sandbox) string {
	requests := s.Model.Requests()
	return requests[len(requests)-1].Last().Content
}

func TestAConversationLooksRightAtEachWidth(t *testing.T) {
	t.Parallel()
	for _, width := range []int{60, 80, 120} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			t.Parallel()
			tasks := func(first, second string) mockmodel.Reply {
				return mockmodel.Use("update_tasks", `{"tasks": [{"content": "挨拶を書く", "status": "`+first+`"}, {"content": "Check it", "status": "`+second+`"}]}`)
			}
			writing := holding("最初に挨拶のファイルを書きます。Then I check it, in a sentence that is long enough to wrap at every one of the three widths")
			writing.Calls = mockmodel.Use("write_file", `{"path": "挨拶.txt", "content": "こんにちは\n"}`).Calls
			s := newSandbox(t, tasks("in_progress", "pending"), writing, tasks("completed", "completed"), mockmodel.Say("It is **written**."))
			term := onScreen(t, s.command("chat"), width, 20)

			term.send("日本語で挨拶して")
			term.expect("widths")
			term.press("短くして\r" + "1 more thing: 丁寧に、and typed at such length that it needs two rows at most widths")
			term.expectScreen(fmt.Sprint("streaming-", width), "Queued: 短くして", "most widths")

			s.Model.Release()
			term.expectScreen(fmt.Sprint("asking-", width), "Tab answers first")

			term.press("\t1\r")
			term.expectScreen(fmt.Sprint("done-", width), "It is written.", "most widths")
			wantEqual(t, "the file", s.read("挨拶.txt"), "こんにちは\n")
			wantEqual(t, "what followed the call", s.Model.Requests()[2].Last().Content, "短くして")
		})
	}
}

func TestTheInputSurvivesAResize(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, holding("Thinking it over"), mockmodel.Say("Got it."))
	term := onScreen(t, s.command("chat"), 120, 24)
	term.send("go")
	const message = "幅が変わっても、this message stays whole while the window changes its size around it"
	term.press(message)
	term.expectScreen("resize-wide", "Thinking it over", message)
	term.resize(60, 24)
	term.expectScreen("resize-narrow", "\n│   ", "╰"+strings.Repeat("─", 58)+"\n")
	term.resize(120, 24)
	term.expectScreen("resize-wide", message)
	s.Model.Release()
	term.press("\r")
	term.expect("Got it.")
	wantEqual(t, "the message", lastSent(s), message)
}

func TestALongAnswerReachesTheScrollbackWholeAndOnce(t *testing.T) {
	t.Parallel()
	for _, environment := range []string{"NO_COLOR=", "NO_COLOR=1"} {
		var lines []string
		for i := range 150 {
			lines = append(lines, fmt.Sprintf("<%d> %s\n\n", i, strings.Repeat("語 ", i%50)))
		}
		s := newSandbox(t, mockmodel.Say(append(lines, "The end.")...))
		s.Env = append(s.Env, environment)
		term := onScreen(t, s.command("chat"), 60, 12)
		term.send("go")
		term.expect("The end.")
		_, shown, _ := strings.Cut(term.leave(), "> go")
		shown, _, _ = strings.Cut(shown, "The end.")
		if letters := func(text string) string { return strings.Join(strings.Fields(text), "") }; letters(shown) != letters(strings.Join(lines, "")) {
			t.Errorf("with %s the answer is\n%s", environment, shown)
		}
		if colour := regexp.MustCompile("\x1b\\[[0-9;]*[1-9][0-9;]*m").MatchString(term.written()); colour != (environment == "NO_COLOR=") {
			t.Errorf("with %s, colour is %v", environment, colour)
		}
	}
}

func TestKeysMeantForAMessageNeverAnswerAnApproval(t *testing.T) {
	t.Parallel()
	held := writesNewFile()
	held.Text, held.Hold = []string{"So far"}, true
	s := newSandbox(t, held, mockmodel.Say("Not written."))
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send("write it")
	term.expect("So far")
	term.press("y")
	term.expect("│ > y")
	s.Model.Release()
	term.expect("Tab answers first")
	term.press("\r")
	term.expect("Queued: y", readyForKey)
	term.press("\r1 is fine, always\r")
	term.expect("Queued: 1 is fine, always", readyForKey)
	term.press("?")
	term.expect("The tool is ")
	term.press("3")
	term.expect("What to do instead")
	term.press("yes\r")
	term.expect("Not written.")

	wantEqual(t, "the file", s.read("new.txt"), "")
	wantIn(t, string(s.Model.Requests()[1].Body), `"content":"y`, "1 is fine, always")
}

func TestEditingAMessageNeverAnswersAnApproval(t *testing.T) {
	t.Parallel()
	const ctrlP = "\x10"
	s := newSandbox(t, writesNewFile(), mockmodel.Say("Not written."))
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send("yes")
	term.expect(readyForKey)
	term.press(ctrlP + "\r")
	term.expect("Queued: yes", readyForKey)
	term.press("see src/ma\t\r")
	term.expect("Queued: see src/ma", readyForKey)
	term.press("\t" + pasted("a paste") + "\r")
	term.expect("Queued: a paste", readyForKey)
	for _, keys := range []string{"10" + backspace, pasted("1")} {
		term.press(keys)
		term.expect("│ > 1\n")
		time.Sleep(time.Second) // longer than a lone key waits, and nothing is to come of it
		term.press(ctrlU)
		term.expect(readyForKey)
	}
	term.press("2")
	term.expect("Not written.")
	wantEqual(t, "the file", s.read("new.txt"), "")
}

func TestAQuestionBehindThePagerTakesNoKeyUntilItIsSeen(t *testing.T) {
	t.Parallel()
	held := writesNewFile()
	held.Text, held.Hold = []string{"So far"}, true
	s := newSandbox(t, held, mockmodel.Say("Not written."))
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send(pasted(strings.Repeat("a line\n", 20)))
	term.expect("So far")
	term.press(ctrlO)
	term.expect("Esc closes")
	s.Model.Release()
	term.expect("A question waits")
	time.Sleep(time.Second) // longer than a question in view takes to arm
	term.press("qy\r")
	term.expect("Queued: y", readyForKey)
	wantEqual(t, "the file", s.read("new.txt"), "")
}

func TestNothingIsAllowedInAWindowTooSmallToShowIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, runsCommand("echo made > made"), mockmodel.Say("Done."))
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send("do it")
	term.expect(readyForKey)
	term.resize(14, 4)
	term.await("a cut question", func(string) bool { return !strings.Contains(term.inView(), "╰") })
	term.press("1")
	term.expect("Too small")
	wantEqual(t, "the file", s.read("made"), "")
	term.resize(80, 24)
	term.expectQuestion("echo made")
	term.press("1")
	term.expect("Done.")
}

func TestInterruptingAnOwnCommandHoldsBackTheQueue(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send("!echo begun$((1+1)); sleep 600")
	term.expect("begun2")
	term.press("!echo next > made\r")
	term.expect("Queued: !echo next")
	term.press(esc)
	term.expect("It failed: cancelled", "Not sent: !echo next")
	wantEqual(t, "the file", s.read("made"), "")
}

func TestOneKeyApprovesALongDiffWhoseTitleStaysInView(t *testing.T) {
	t.Parallel()
	content := "first-line\n" + strings.Repeat("more\n", 200) + "last-line\n"
	s := newSandbox(t, mockmodel.Use("write_file", jsonOf(object{"path": "long.txt", "content": content})), mockmodel.Say("Written."))
	term := onScreen(t, s.command("chat"), 60, 20)
	term.send("write it")
	term.expectQuestion("first-line")
	wantIn(t, term.inView(), "Create long.txt", "1) Allow")
	term.press(strings.Repeat(pageDown, 100))
	term.expectQuestion("last-line")
	wantIn(t, term.inView(), "Create long.txt", "1) Allow")
	term.press("1")
	term.expect("Written.", "more lines · Ctrl-O opens")
	wantEqual(t, "the file", s.read("long.txt"), content)

	term.press(ctrlO + "G")
	term.expect("last-line", "Esc closes")
	term.press("q")
	wantEqual(t, "the answers on the screen", strings.Count(term.leave(), "Written."), 1)
}

func TestAModelsQuestionWaitsForAMessageThatIsBeingTyped(t *testing.T) {
	t.Parallel()
	asks := mockmodel.Use("ask_user_choice", `{"question": "Which?", "choices": ["red", "blue"]}`)
	held := asks
	held.Text, held.Hold = []string{"Hmm"}, true
	s := newSandbox(t, held, asks, mockmodel.Say("Done."))
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send("choose")
	term.expect("Hmm")
	term.press("by the")
	term.expect("by the")
	s.Model.Release()
	term.expect("Which?", "Enter queues")
	term.press(" way\r")
	term.expect("Queued: by the way", readyForKey)
	term.press("2")
	term.expect("? Which?\n  blue", "> by the way", readyForKey)
	term.press("green, please\r")
	term.expect("Done.")
	wantIn(t, lastSent(s), "green, please")
}

func TestAQueuedMessageOutlivesItsTurn(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*sandbox, *screen){
		"that ends": func(s *sandbox, _ *screen) { s.Model.Release() },
		"that is interrupted": func(_ *sandbox, term *screen) {
			term.press(esc)
			term.expect("Cancelled.", "Not sent: next thing")
			term.press(up)
			term.expect("│ > next thing")
			term.press("\r")
		},
		"that fails": func(s *sandbox, term *screen) {
			s.Model.Release()
			term.expect("Not sent: next thing")
			term.press("\r")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := holding("So far")
			first.Filtered = name == "that fails"
			s := newSandbox(t, first, mockmodel.Say("Second."))
			term := onScreen(t, s.command("chat"), 80, 24)
			term.send("go")
			term.expect("So far")
			term.press("next thing\r")
			term.expect("Queued: next thing")
			end(s, term)
			term.expect("Second.")
			wantEqual(t, "the times that it was sent", strings.Count(string(s.Model.Requests()[1].Body), "next thing"), 1)
		})
	}
}

func TestATerminalThatGoesAwayLosesNothing(t *testing.T) {
	t.Parallel()
	closeWindow := func(term *screen) {
		must(term.t, term.keys.Close())
		_ = term.cmd.Wait()
		wantEqual(term.t, "the exit code", term.cmd.ProcessState.ExitCode(), 130)
	}
	for name, end := range map[string]func(*screen){
		"closed":                closeWindow,
		"closed with no signal": closeWindow,
		"terminated": func(term *screen) {
			must(term.t, term.cmd.Process.Signal(syscall.SIGTERM))
			wantIn(term.t, term.expectExit(130), "Not sent: queued words\nNot sent: half a thou")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, holding("Half an answer"), mockmodel.Say("Back."))
			cmd := s.command("chat")
			if name == "closed with no signal" {
				cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", `trap "" HUP; exec "$0" chat`, cmd.Path}
			}
			term := onScreen(t, cmd, 80, 24)
			term.send("the first message")
			term.expect("Half an answer")
			term.press("queued words\rhalf a thou")
			term.expect("Queued: queued words", "half a thou")
			end(term)

			term = onScreen(t, s.command("chat"), 80, 24)
			term.expect("> the first message", "Half an answer", readyForMessage)
			term.press(up)
			term.expect("│ > half a thou")
			term.press(up + "\r")
			term.expect("Back.")
			wantIn(t, lastSent(s), "queued words")
		})
	}
}

func TestALongQueuedMessageOutlivesAKill(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, holding("So far"), mockmodel.Say("Back."))
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send("go")
	term.expect("So far")
	long := strings.Repeat("a long log line\n", 2000) + "the end"
	term.press(pasted(long) + "\r")
	term.expect("Queued: a long log")
	must(t, term.cmd.Process.Kill())
	_ = term.cmd.Wait()

	term = onScreen(t, s.command("chat"), 80, 24)
	term.send(up)
	term.expect("Back.")
	wantEqual(t, "whether it was sent whole", strings.HasSuffix(lastSent(s), long), true)
}

func TestMenusPastesAndSearch(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("One."), mockmodel.Say("Two."))
	must(t, os.MkdirAll(filepath.Join(s.Project, "deep", "down"), 0o700))
	s.write("deep/down/my rates.txt", "the-rates")
	term := onScreen(t, s.command("chat"), 80, 24)
	term.expect(readyForMessage)
	term.press("/")
	term.expect("❯ /help")
	term.press("set perm")
	term.expect("❯ permissions")
	term.press(ctrlU + "see @rat")
	term.expect(`❯ @deep/down/my\ rates.txt`)
	code := strings.Repeat("\tindented\n", 40)
	term.press("\r" + pasted("dropped\r\r\r\r") + backspace + pasted(strings.ReplaceAll(code, "\n", "\r")))
	term.expect(`│ > see @deep/down/my\ rates.txt [Paste 2: 40 lines]`)
	term.press("\r")
	term.expect("One.", readyForMessage)
	wantIn(t, lastSent(s), "the-rates", strings.TrimSpace(code))

	term.press(ctrlR + "INDENT")
	term.expect("❯ see @deep")
	term.press("\r\r")
	term.expect("Two.")
	wantIn(t, lastSent(s), "the-rates", strings.TrimSpace(code))
	term.send("exit")
	term.expectExit(0)
}

func TestNoKeyTurnsAPasteIntoItsMarker(t *testing.T) {
	t.Parallel()
	const left, home, del, ctrlT, ctrlW = "\x1b[D", "\x01", "\x1b[3~", "\x14", "\x17"
	text := strings.Repeat("row\n", 9) + "end"
	cases := []struct{ keys, want string }{
		{left + left + "x", "漢x " + text},
		{left + backspace, "漢" + text},
		{ctrlT + "x", "漢 " + text + "x"},
		{home + "\x1b[C\x1b[C\x1b[Cx", "漢 " + text + "x"},
		{ctrlW + "x", "漢 x"},
		{left + del + "x", "漢 x"},
	}
	var replies []mockmodel.Reply
	for i := range cases {
		replies = append(replies, mockmodel.Say(fmt.Sprintf("Reply %d.", i)))
	}
	s := newSandbox(t, replies...)
	term := onScreen(t, s.command("chat"), 80, 24)
	term.expect(readyForMessage)
	for i, c := range cases {
		term.press("漢 " + pasted(text) + c.keys + "\r")
		term.expect(fmt.Sprintf("Reply %d.", i), readyForMessage)
		wantEqual(t, fmt.Sprintf("the message after %q", c.keys), lastSent(s), c.want)
	}
}

func TestAShortScreenShowsWhatAKeyWouldAllow(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("local_shell", jsonOf(object{"command": "touch first\ntouch second\ntouch third"})), mockmodel.Say("Done."))
	term := onScreen(t, s.command("chat"), 40, 8)
	term.send("do it")
	term.expectQuestion("1) Allow")
	wantIn(t, term.inView(), "Run a command", "touch first", "lines 1-")
	term.press("1")
	term.expect("Done.")
}

func TestTextThatAProgramTypesArrivesWhole(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("Read."))
	term := onScreen(t, s.command("chat"), 80, 24)
	message := strings.Repeat("enter 日本 up é ", 300) + "end"
	term.send(message)
	term.expect("Read.")
	wantEqual(t, "the message", lastSent(s), message)
}

func TestShiftTabChangesTheModeAndCtrlCTwiceLeaves(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writesNewFile(), mockmodel.Say("Written."))
	term := onScreen(t, s.command("chat"), 80, 24)
	for _, mode := range []string{"ask", "edits", "plan", "ask"} {
		term.expect("\n  " + mode + " · ")
		term.press(shiftTab)
	}
	term.send("write it")
	term.expect("Written.", readyForMessage)
	term.press(ctrlC)
	term.expect("Ctrl-C again leaves")
	term.press(ctrlC)
	if left := term.expectExit(0); strings.Contains(left, "╭") {
		t.Errorf("the input area stays:\n%s", left)
	}
}

func TestTheModelSeesAnOwnCommandWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	const secret = "sk-live-5f1c9a7e3b2d4f60a8c7"
	s := newSandbox(t, mockmodel.Say("Seen."))
	s.Env = append(s.Env, "SERVICE_API_KEY="+secret)
	term := onScreen(t, s.command("chat", "--plan"), 80, 24)
	term.send(`!echo $SERVICE_API_KEY | tee made; printf '\033]0;x\007'; echo out$((1+1)); exit 3`)
	term.expect("out2", "exit code 3")
	s.write(".env", "PORT=18080123\r\nexport PAY_TOKEN=\"only-here-7d2a91c4\"\r\nDATABASE_URL=postgres://me:only-here-55e0b1@db/app\r\n")
	term.send("!cat .env")
	term.expect("[secret:PAY_TOKEN]")
	term.send("!echo begun$((1+1)); sleep 600")
	term.expect("begun2")
	term.press(esc)
	term.expect("It failed: cancelled")
	term.leave()
	wantEqual(t, "what the command was given", s.read("made"), secret+"\n")

	s.mustRun("chat", "what happened?")
	sent := string(s.Model.Requests()[0].Body)
	wantIn(t, sent, "out2", "exit code 3", "begun2", "PORT=18080123")
	if strings.Contains(sent, "only-here") || strings.Contains(sent+term.written(), secret) || strings.Contains(term.written(), "\x1b]0;x") {
		t.Errorf("the model got %s\nand the terminal %q", sent, term.written())
	}
}

func TestNothingActsOnTheLiveTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;title\x07\u009b2J\u202e\x1b[8m"
	s := newSandbox(t,
		mockmodel.Reply{Thinking: []string{hostile}, Text: []string{hostile}, Calls: runsCommand("cat notes.txt notes.txt; true # " + hostile + "\ntouch x").Calls},
		mockmodel.Reply{Status: 400, Error: hostile})
	s.write("notes.txt", strings.Repeat(hostile+"\n", 9))
	s.write("a"+hostile, "")
	term := onScreen(t, s.command("chat"), 80, 24)
	term.send(pasted("\x1b]0;title\x07\u202e") + " @a ")
	term.expectQuestion(`\x1b]0;title\a`)
	term.press("y\r")
	term.expect("earlier lines", readyForMessage)
	term.press(ctrlO)
	term.expect("Esc closes")
	term.press("q")
	term.leave()
	if found := regexp.MustCompile("\x1b]0;|\u009b|\u202e|\x1b\\[8m").FindString(term.written()); found != "" {
		t.Errorf("the terminal got %q in %q", found, term.written())
	}
}

func TestADumbTerminalGetsLinesAndNoCodes(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writesNewFile(), mockmodel.Say("**Written.**"))
	s.Env = append(s.Env, "TERM=dumb")
	term := onTerminal(t, s.command("chat"))
	term.expect("> ")
	term.press("write it\r")
	term.expect(approvalPrompt)
	term.press("why\r")
	term.expect("The tool is ")
	term.expect(approvalPrompt)
	term.press("y\r")
	term.expect("**Written.**")
	term.expect("> ")
	term.press("exit\r")
	if seen := term.expectExit(0); strings.Contains(seen, "\x1b") {
		t.Errorf("the terminal got %q", seen)
	}
}
