package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm/mockmodel"
)

// git runs git in the project, as the sandbox's user.
func (s *sandbox) git(args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = s.Project, s.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// startRepository commits the project's files to a new repository.
func (s *sandbox) startRepository() {
	s.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		s.t.Skip("git is not installed")
	}
	s.git("init", "-q")
	s.git("config", "user.name", "test")
	s.git("config", "user.email", "test@example.com")
	s.git("add", ".")
	s.git("commit", "-q", "--allow-empty", "-m", "Start")
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

func (s *sandbox) wantNoWarning(chain string) {
	s.t.Helper()
	if got := s.run("", "check", chain); got.Code != 0 || strings.Contains(got.Stdout+got.Stderr, "warning:") {
		s.t.Errorf("check: exit code %d\n%s%s", got.Code, got.Stdout, got.Stderr)
	}
}

func TestEveryBuiltinIsSoundAndPassesItsTests(t *testing.T) {
	t.Parallel()
	for _, name := range chains.BuiltinNames() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newEmptySandbox(t)
			if _, ok := chains.BuiltinTest(name); !ok {
				t.Fatal("it has no test file")
			}
			s.mustRun("chain", "new", "copy", "--from", name)
			s.wantNoWarning("copy")
			// A passing report names a place in the chain only for a branch that no case took.
			if report := s.mustRun("test", "copy"); strings.Contains(report, "copy.json:") {
				t.Errorf("the cases leave out branches:\n%s", report)
			}
		})
	}
}

func TestReviewReadsWhatGitReallyPrints(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	names := []string{"plain.go", "b/two words.go", "größe 100%.go", "-$(touch x);'.go"}
	for _, name := range names {
		s.write(name, "one\ntwo\n-- three\nfour\n")
	}
	s.write("gone.txt", "gone\n")
	s.write("old.txt", "moved\n")
	s.write("bïld 1.png", "\x00a")
	s.write("large.txt", "")
	s.startRepository()
	for _, name := range names {
		s.write(name, "one\ntwo\nfaulty\nfour\n")
	}
	s.write("bïld 1.png", "\x00b")
	s.write("large.txt", strings.Repeat("a long line\n", 3000))
	s.git("rm", "-q", "gone.txt")
	s.git("mv", "old.txt", "new.txt")
	s.Model.Answer(func(mockmodel.Request) mockmodel.Reply {
		return mockmodel.Say(`{"findings": [{"code": "faulty", "problem": "It is wrong.", "severity": 4}]}`)
	})

	report := s.mustRun("run", "--chain", "review", "--policy", "readonly", "--var", "fix=no")
	wantParts(t, report, "Files reviewed: 6 of 8.", "- bïld 1.png: binary", "- new.txt: no lines changed",
		"- gone.txt (severity 4): It is wrong.") // the quote is not in it
	for _, name := range names {
		wantParts(t, report, "- "+name+":3 (severity 4): It is wrong.")
	}

	// With nobody to ask, the review is printed before the run waits.
	for _, colour := range []string{"--no-color", "--color"} {
		if got := s.run(s.git("diff", colour, "HEAD"), "run", "--chain", "review"); got.Code != 3 || got.Stdout != report {
			t.Errorf("a diff piped with %s: %+v", colour, got)
		}
	}
	if got := s.run("", "run", "--chain", "review", "--policy", "readonly", "--var", "fail=true"); got.Code != 1 || got.Stdout != report {
		t.Errorf("with fail=true: %+v", got)
	}
}

func TestCommitKeepsTheMessageAsData(t *testing.T) {
	t.Parallel()
	const subject, body = "--amend $(touch x) `touch y`", `#1; "it's" {{.input}}`
	draft, _ := json.Marshal(map[string]string{"subject": subject, "body": body})
	s := newSandbox(t, mockmodel.Say(string(draft)))
	s.startRepository()
	wantParts(t, s.mustRun("run", "--chain", "commit", "--auto"), "Nothing is staged")

	s.write("a.txt", "a\n")
	s.git("add", "a.txt")
	s.mustRun("run", "--chain", "commit", "--auto", "--var", "confirm=false")
	if got := s.git("log", "--format=%B"); got != subject+"\n\n"+body+"\n\nStart\n\n" {
		t.Errorf("the log is %q", got)
	}
	if status := s.git("status", "--short"); status != "" {
		t.Errorf("the message left files:\n%s", status)
	}
}

func TestFixTestsEditsUntilTheCommandPasses(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("It is fixed."), mockmodel.Use("write_file", `{"path": "made", "content": "x"}`), mockmodel.Say("I made it."))
	got := s.mustRun("run", "--chain", "fix-tests", "--auto", "--var", "command=cat made", "Look at the build")
	if got != "The tests pass after 2 attempts.\n\nI made it.\n\nFiles changed:\n\n- made\n" {
		t.Errorf("stdout = %q", got)
	}
	wantParts(t, s.Model.Requests()[1].Last().Content, "`cat made` fails", "No such file", "Look at the build", "It is fixed.")
}

func TestFixTestsFailsWithTheEndsOfALongOutput(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("It is fixed."))
	padding := strings.Repeat("größe\n", 2000)
	s.write("log", "first\n"+padding+"middle\n"+padding+"last\n")
	got := s.run("", "run", "--chain", "fix-tests", "--auto", "--var", "command=cat log; false", "--var", "attempts=1")
	if got.Code != 1 || strings.Contains(got.Stderr, "middle") {
		t.Errorf("exit code %d, and %d bytes on stderr", got.Code, len(got.Stderr))
	}
	wantParts(t, got.Stderr, "still fail after 1 attempt.", "first\n", "output is left out here", "last\n")
}

func TestResearchOffersOnlyToolsThatRead(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say(`{"questions": ["What is the cake?"]}`),
		mockmodel.Use("read_file", `{"path": "cake.txt"}`), mockmodel.Say("cake.txt:1 says marzipan."), mockmodel.Say("Marzipan."))
	s.write("cake.txt", "marzipan")
	if got := s.mustRun("run", "--chain", "research", "--auto", "What is for tea?"); got != "Marzipan.\n" {
		t.Errorf("stdout = %q", got)
	}
	requests := s.Model.Requests()
	reading := []string{"read_file", "list_dir", "grep", "find_files", "web_get"}
	if offered := requests[1].Tools; len(offered) != len(reading) {
		t.Errorf("a reader is offered %v", offered)
	}
	wantParts(t, strings.Join(requests[1].Tools, " "), reading...)
	wantParts(t, requests[3].Last().Content, "cake.txt:1 says marzipan.", "What is for tea?")
}

// A labelled is one entry of what classify prints.
type labelled struct{ Item, Label, Error string }

func readLabels(t *testing.T, stdout string) (results []labelled) {
	t.Helper()
	if err := json.Unmarshal([]byte(stdout), &results); err != nil {
		t.Fatalf("%v in\n%s", err, stdout)
	}
	return results
}

func TestClassifyTakesLabelsInBothFormsAndOutlastsABadItem(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		switch {
		case r.Messages[1].Content == "rock":
			return mockmodel.Say(`{"label": "mineral", "reason": ""}`)
		case strings.Contains(r.Last().Content, `must be one of "animal", "plant"`):
			return mockmodel.Say(`{"label": "plant", "reason": ""}`)
		}
		return mockmodel.Say(`{"label": "Plant", "reason": ""}`)
	})
	for _, labels := range []string{"animal, plant", `["animal", "plant"]`} {
		ran := s.run("rock\r\nfern\r\n", "run", "--chain", "classify", "--var", "labels="+labels)
		if ran.Code != 4 || !strings.Contains(ran.Stderr, "1 of 2 items failed") {
			t.Errorf("exit code %d, and on stderr: %s", ran.Code, ran.Stderr)
		}
		got := readLabels(t, ran.Stdout)
		if len(got) != 2 || got[0].Label != "" || !strings.Contains(got[0].Error, "mineral") || got[1] != (labelled{"fern", "plant", ""}) {
			t.Errorf("with %s: %+v", labels, got)
		}
	}
	if got := s.run("fern", "run", "--chain", "classify", "--var", "labels=plant"); got.Code != 2 {
		t.Errorf("with one label: %+v", got)
	}
}

func TestTheTutorialsChainPassesItsTest(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "start", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	s := newEmptySandbox(t)
	blocks := strings.Split(string(page), "```json")[1:]
	for i, name := range []string{"notes.json", "notes.test.json"} {
		text, _, _ := strings.Cut(blocks[i], "```")
		s.write(name, text)
	}
	s.wantNoWarning("notes.json")
	s.mustRun("test", "notes.test.json")
}
