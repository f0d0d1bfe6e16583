//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
)

// promptsSent gives what the person has said in the latest request.
func (s *sandbox) promptsSent() string {
	requests := s.Model.Requests()
	var prompts []string
	for _, m := range requests[len(requests)-1].Messages {
		if m.Role == "user" {
			prompts = append(prompts, m.Content)
		}
	}
	return fmt.Sprint(prompts)
}

func TestChatGoesBackAndTheTranscriptKeepsEverything(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, writing("pear.txt", "ripe\n"), shell("touch stone"), mockmodel.Say("Grown."))
	s.Model.Answer(mockmodel.Always(done))
	s.run("apples\npears\nplums\n/compact\n/diff\n", "chat", "--auto").expect(t, 0, "+ripe", "touch stone")
	s.run("", "chat", "/rewind").expect(t, 0, "apples", "/rewind 3")
	s.run("", "chat", "/rewind 4").expect(t, 2, "from 1 to 3")
	s.run("", "chat", "/rewind 2").expect(t, 0, "compaction", "pear.txt", "removed", "not taken back", "touch stone")
	s.mustRun("chat", "figs")
	wantEqual(t, "the prompts", s.promptsSent(), "[apples figs]")
	s.mustRun("chat", "/retry")
	wantEqual(t, "the prompts after /retry", s.promptsSent(), "[apples figs]")
	s.run("", "sessions", "export").expect(t, 0, "pears", "Grown.", "plums", "/rewind 2", "/retry")
	for _, run := range s.ids("runs", "list") {
		s.mustRun("runs", "show", run)
	}
}

func TestForkAtATurnBranchesAndLeavesTheOriginal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done, writing("plum.txt", "ripe\n"))
	s.Model.Answer(mockmodel.Always(done))
	s.run("apples\npears\nplums\n", "chat", "--auto").expect(t, 0)
	original := s.ids("sessions", "list")[0]
	for _, turn := range []string{"0", "4", "-1"} {
		s.run("", "sessions", "fork", "--at", turn).expect(t, 2, "has 3")
	}
	s.mustRun("sessions", "fork", "--at", "2")
	s.mustRun("chat", "figs")
	wantEqual(t, "the fork's prompts", s.promptsSent(), "[apples pears figs]")
	wantEqual(t, "the file", s.read("plum.txt"), "ripe\n")
	s.mustRun("chat", "--resume", original, "dates")
	wantEqual(t, "the original's prompts", s.promptsSent(), "[apples pears plums dates]")
}

func TestAConversationOfTheFirstReleaseRewinds(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	must(t, os.CopyFS(s.Home, os.DirFS("testdata/home-v1")))
	s.mustRun("backend", "add", "mock", "--replace", "--type", "openai", "--url", s.Model.URL+"/v1")
	s.Model.Answer(mockmodel.Always(done))
	id := s.ids("sessions", "list", "--all")[0]
	s.mustRun("chat", "--resume", id, "apples")
	wantIn(t, s.promptsSent(), "A greeting was written.", "apples")
	s.mustRun("chat", "--resume", id, "/rewind 1")
	s.run("", "chat", "--resume", id, "/retry").expect(t, 0, "Write a greeting", "compaction", "hello.txt")
	wantEqual(t, "the prompts", s.promptsSent(), "[Write a greeting]")
	s.run("", "sessions", "export", id).expect(t, 0, "I wrote **hello.txt**.", "A greeting was written.", "apples")
}

func TestExportsShowAMessageThatSteeredATurnInItsPlace(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	home := session.OpenAt(s.Home)
	chat, err := home.NewSession(session.Options{Dir: s.Project})
	must(t, err)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if r.Number > 1 {
			return mockmodel.Say("Tabs it is.")
		}
		chat.Steer(engine.Prompt{{Text: "use tabs"}})
		return mockmodel.Use("list_dir", `{"path": "."}`)
	})
	result, err := chat.Prompt(t.Context(), engine.Prompt{{Text: "tidy up"}})
	must(t, err)
	must(t, home.Close())

	for _, name := range []string{"out.md", "out.json", "out.html"} {
		s.mustRun("sessions", "export", chat.ID(), "-o", name)
		text := s.read(name)
		call, message, answer := strings.LastIndex(text, "list_dir"), strings.LastIndex(text, "use tabs"), strings.LastIndex(text, "Tabs it is.")
		if call < 0 || message < call || answer < message {
			t.Errorf("%s has the call at %d, the message at %d and the answer at %d", name, call, message, answer)
		}
	}
	s.mustRun("runs", "show", result.Run)
}
