package main

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/cmd/internal/mockmodel"
	"github.com/catena/catena/engine"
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

var remakeSampleHome = flag.Bool("remake-sample-home", false, "write testdata/home-v1 again; only before the format's first release")

const sampleHome = "testdata/home-v1"

func TestAHomeOfFormatVersion1StillOpens(t *testing.T) {
	if *remakeSampleHome {
		makeSampleHome(t)
	}
	s := newEmptySandbox(t)
	if err := os.CopyFS(s.Home, os.DirFS(sampleHome)); err != nil {
		t.Fatal(err)
	}
	id := s.ids("sessions", "list", "--all")[0]
	s.run("", "sessions", "export", id).expect(t, 0, "Write a greeting", "+hello", "I wrote **hello.txt**.", "Compact context", "A greeting was written.")
	s.run("", "approvals", "list").expect(t, 0, "mkdir waiting")
	s.run("", "policy", "rules", "list", "--all").expect(t, 0, "mkdir saved")
	s.run("", "config", "get", "default-model").expect(t, 0, "mock/mock-model")
	s.run("", "runs", "list", "--all").expect(t, 0, "waiting")
	for _, run := range s.ids("runs", "list", "--all") {
		s.mustRun("runs", "show", run) // replays it from its stored chain
	}
}

func makeSampleHome(t *testing.T) {
	const root = "/tmp/catena-sample" // the fixture holds its paths, so they must say nothing of who made it
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.Mkdir(root, 0o700))
	defer os.RemoveAll(root)
	s := newEmptySandbox(t, mockmodel.Use("write_file", `{"path":"hello.txt","content":"hello\n"}`), runsCommand("cat hello.txt"),
		mockmodel.Say("I wrote **hello.txt**."), mockmodel.Say("A greeting was written."),
		runsCommand("mkdir saved"), runsCommand("mkdir waiting"))
	s.Home, s.Project = root+"/home", root+"/project"
	must(os.Mkdir(s.Project, 0o700))
	s.Env = append(s.Env, "HOME="+root, "CATENA_HOME="+s.Home)
	s.mustRun("backend", "add", "mock", "--type", "openai", "--url", s.Model.URL+"/v1")
	s.mustRun("config", "set", "default-model", "mock/"+mockmodel.Model)
	s.mustRun("chat", "--auto", "Write a greeting")
	s.mustRun("chat", "/compact")
	asked := s.run("", "run", "--chain", "agent", "Make two folders").waitsFor(t)
	home := session.OpenAt(s.Home)
	approval, err := home.Answer(asked, engine.Answer{Approved: true, Always: true})
	must(errors.Join(err, home.Close()))
	s.run("", "resume", approval.Run).expect(t, 3, "mkdir waiting")
	must(os.MkdirAll(sampleHome, 0o750))
	for _, name := range []string{"config.json", "local.db"} {
		data, err := os.ReadFile(filepath.Join(s.Home, name))
		must(err)
		must(os.WriteFile(filepath.Join(sampleHome, name), data, 0o600))
	}
}
