package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
)

func TestAForkOfAnOpenSessionOutlivesIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("write_file", `{"path":"a.txt","content":"new\n"}`), mockmodel.Use("read_file", `{"path":"b.txt"}`), mockmodel.Say("Done."), mockmodel.Say("Again."))
	s.write("b.txt", "only-in-this-thread")
	id := strings.TrimSpace(s.mustRun("session", "new", "First", "job"))
	s.mustRun("chat", "--auto", "change it")
	home := session.OpenAt(s.Home)
	if _, err := home.OpenSession(t.Context(), id, session.Options{}); err != nil {
		t.Fatal(err)
	}
	s.run("", "sessions", "delete", "First job").expect(t, 1, "open in another")
	fork := strings.TrimSpace(s.mustRun("sessions", "fork", id[:8]))
	if err := home.Close(); err != nil {
		t.Fatal(err)
	}
	s.run("", "sessions", "delete", "").expect(t, 2, "not found")
	s.mustRun("sessions", "delete", id)
	s.mustRun("chat", "/undo")
	if s.read("a.txt") != "" {
		t.Error("the fork could not undo the original's change")
	}
	s.mustRun("chat", "more")
	s.run("", "sessions", "list").expect(t, 0, fork+" *", "First job (fork)")
	s.run("", "sessions", "show", "--head", "1").expect(t, 0, "change it")
	s.run("", "chat", "/share").expect(t, 0, "transcript.html")

	s.mustRun("sessions", "delete")
	data, err := os.ReadFile(filepath.Join(s.Home, "local.db"))
	if err != nil || bytes.Contains(data, []byte("only-in-this-thread")) || bytes.Contains(data, []byte("system_instruction")) {
		t.Errorf("the database still holds the session or its blobs (%v)", err)
	}
	if _, err := os.Stat(filepath.Join(s.Home, "sessions", fork)); err == nil {
		t.Error("the shared page is still there")
	}
}

func TestExportsKeepHostileTextAsText(t *testing.T) {
	t.Parallel()
	const hostile = "````\n</pre><script>x</script>\x1b[2J\u202e"
	s := newSandbox(t, mockmodel.Use("dispatch_agent", `{"prompts":["one","two"]}`), mockmodel.Say("Found."), mockmodel.Say("Found."),
		mockmodel.Reply{Thinking: []string{hostile}, Text: []string{hostile}})
	s.mustRun("chat", "--auto", "<script>title")
	for form, want := range map[string]string{"--markdown": "`````markdown\n````\n", "--html": "&lt;script&gt;x", "--json": `"kind": "lane"`} {
		got := s.mustRun("sessions", "export", form)
		if !strings.Contains(got, want) || strings.ContainsAny(got, "\x1b\u202e") || form == "--html" && strings.Contains(got, "<script") {
			t.Errorf("%s lacks %q, or lets text act:\n%s", form, want, got)
		}
	}
	if got := s.mustRun("sessions", "show"); strings.Contains(got, "\x1b") || strings.Count(got, "        Agent:\n") != 2 {
		t.Errorf("want both sub-agents' answers and no escape:\n%s", got)
	}
}
