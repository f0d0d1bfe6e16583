package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// latestBody gives all that the latest request held.
func (s *sandbox) latestBody() string {
	requests := s.Model.Requests()
	return string(requests[len(requests)-1].Body)
}

func TestChatAttachesTheFilesThatThePersonNames(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("Seen."))
	s.write("my notes.txt", "the-notes")
	s.write("secret.txt", "the-secret")
	s.write("shot.PNG", "\x89PNG\r\n\x1a\n")
	s.run("piped @secret.txt", "chat", `compare @my\ notes.txt, @shot.PNG and @nobody for me@secret.txt`).expect(t, 0, "Seen.")
	got := s.Model.Requests()[0].Last()
	if got.Images != 1 || strings.Contains(got.Content, "the-secret") {
		t.Errorf("the model got %+v", got)
	}
	for _, want := range []string{"the-notes", "@nobody", "piped @secret.txt"} {
		if !strings.Contains(got.Content, want) {
			t.Errorf("no %q in %q", want, got.Content)
		}
	}
}

func TestChatCommandsReachNoModel(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.run("", "chat", "/help").expect(t, 0, "/share")
	s.run("", "chat", "/hlep").expect(t, 2, "/help")
	s.run("", "chat", "/set mode sideways").expect(t, 2, "build, plan")
	s.run("", "chat", "--resume", "missing", "hello").expect(t, 2, "sessions list")
	s.run("/exit\nnever sent\n", "chat").expect(t, 0, "")
	if n := len(s.Model.Requests()); n != 0 {
		t.Errorf("%d requests", n)
	}
}

func TestANewConversationForgetsAndStaysActive(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(mockmodel.Request) mockmodel.Reply { return mockmodel.Say("Yes.") })
	s.run("apples\n/new\npears\n", "chat").expect(t, 0, "new conversation")
	s.mustRun("chat", "plums")
	if told := s.latestBody(); strings.Contains(told, "apples") || !strings.Contains(told, "pears") {
		t.Errorf("after /new the model got %s", told)
	}
	s.mustRun("chat", "--new", "figs")
	s.mustRun("chat", "dates")
	if told := s.latestBody(); strings.Contains(told, "pears") || !strings.Contains(told, "figs") {
		t.Errorf("after --new the model got %s", told)
	}
}

func TestASecondChatInABusyFolderGetsItsOwnConversation(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: []string{"Busy"}, Hold: true}, mockmodel.Say("Second."), mockmodel.Say("Third."))
	first := s.command("chat", "apples")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	if err := s.Model.WaitRequests(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	second := s.run("", "chat", "pears")
	s.Model.Release()
	id := regexp.MustCompile(`--resume (\S+)`).FindStringSubmatch(second.Stderr)
	if err := first.Wait(); err != nil || second.Stdout != "Second.\n" || id == nil {
		t.Fatalf("the first ended with %v, the second with %+v", err, second)
	}
	s.write("here.txt", "in-the-project")
	s.elsewhere().mustRun("chat", "--resume", id[1], "and @here.txt")
	if told := s.latestBody(); strings.Contains(told, "apples") || !strings.Contains(told, "pears") || !strings.Contains(told, "in-the-project") {
		t.Errorf("the model got %s", told)
	}
}

func TestAPlanIsDiscussedAndThenBuiltThroughAPipe(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		last := r.Last()
		file := regexp.MustCompile(`write_file to (\S+)`).FindStringSubmatch(last.Content)
		switch {
		case last.Role == "user" && strings.Contains(last.Content, "approved. Implement"):
			return mockmodel.Use("write_file", `{"path": "built.txt", "content": "x"}`)
		case last.Role == "user" && file != nil:
			return mockmodel.Use("write_file", `{"path": "`+filepath.ToSlash(file[1])+`", "content": "# Draft for `+last.Content[:4]+`"}`)
		}
		return mockmodel.Say("Ready.")
	})
	got := s.run("shed\nblue would be better\n7\n1\ny\n", "chat", "--plan")
	for _, want := range []string{"# Draft for shed", "2) Clear context and implement plan", "# Draft for blue"} {
		got.expect(t, 0, want)
	}
	if _, err := os.Stat(filepath.Join(s.Project, "built.txt")); err != nil {
		t.Errorf("%v after %+v", err, got)
	}
}

func TestThroughAPipeACallIsNamedByItsTool(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("echo hello"), mockmodel.Say("Done."))
	s.run("", "chat", "--auto", "Greet").expect(t, 0, "✓ local_shell: echo hello")
}

func TestAModelMayAskOnlyWhereSomeoneCanAnswer(t *testing.T) {
	t.Parallel()
	question := mockmodel.Use("ask_user_choice", `{"question": "Which?", "choices": ["red", "blue"]}`)
	s := newSandbox(t, question, question, mockmodel.Say("Fine."), mockmodel.Say("Alone."))
	s.run("paint\n2\ngreen\n", "chat").expect(t, 0, "2) blue")
	s.mustRun("chat", "again")
	requests := s.Model.Requests()
	if first, second := requests[1].Last().Content, requests[2].Last().Content; !strings.Contains(first, "blue") || !strings.Contains(second, "green") {
		t.Errorf("the answers were %q and %q", first, second)
	}
	if _, offered := requests[3].Tool("ask_user_choice"); offered {
		t.Error("the tool is offered with nobody to ask")
	}
}
