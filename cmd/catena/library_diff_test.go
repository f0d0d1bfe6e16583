package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// newDiffSandbox gives a model that finds a defect wherever it is shown BUG(), and drafts any commit.
func newDiffSandbox(t *testing.T) *sandbox {
	t.Helper()
	s := newSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		switch shown := r.Last().Content; {
		case strings.Contains(shown, "REFUSE"):
			return mockmodel.Reply{Status: 400}
		case strings.Contains(string(r.Body), "subject"):
			return mockmodel.Say(`{"subject": "Change things", "body": ""}`)
		case strings.Contains(shown, "BUG()"):
			return mockmodel.Say(`{"findings": [{"code": "BUG()", "problem": "It is wrong.", "severity": 5}]}`)
		}
		return mockmodel.Say(`{"findings": []}`)
	})
	return s
}

// gate runs review as CI does.
func (s *sandbox) gate(stdin string, more ...string) outcome {
	s.t.Helper()
	return s.run(stdin, append([]string{"run", "--chain", "review", "--policy", "readonly", "--var", "fail=true"}, more...)...)
}

func (s *sandbox) wantRejected(got outcome, parts ...string) {
	s.t.Helper()
	if got.Code != 1 {
		s.t.Errorf("exit code %d\n%s%s", got.Code, got.Stdout, got.Stderr)
	}
	wantParts(s.t, got.Stdout+got.Stderr, parts...)
}

func (s *sandbox) commitAll() {
	s.t.Helper()
	s.git("add", "-A")
	s.git("commit", "-qm", "Change")
}

// differences runs a program that exits with 1 when it finds some.
func (s *sandbox) differences(program string, args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.Project, s.Env
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 1 {
		s.t.Fatalf("%s %v: %v", program, args, err)
	}
	return string(out)
}

// shownToModels is all the text that the model has been sent.
func (s *sandbox) shownToModels() string {
	var shown strings.Builder
	for _, request := range s.Model.Requests() {
		for _, message := range request.Messages {
			shown.WriteString(message.Content)
		}
	}
	return shown.String()
}

func distinctLines(word string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%s%d;\n", word, i)
	}
	return text.String()
}

func wantEveryLine(t *testing.T, shown, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if !strings.Contains(shown, line) {
			t.Fatalf("no model was shown %q", line)
		}
	}
}

func TestReviewReadsALargeFileInParts(t *testing.T) {
	t.Parallel()
	s := newDiffSandbox(t)
	s.write("big.py", "")
	s.write("wide.js", "")
	s.startRepository()
	filler := distinctLines("größe", 3000)
	s.write("big.py", "BUG()\n"+filler+"BUG()\n")
	s.write("wide.js", "one\n"+strings.Repeat("f(x);", 20_000)+"BUG()\n")
	s.write("untracked.py", filler+"BUG()")
	s.wantRejected(s.gate(""), "Files reviewed: 3 of 3. Findings: 4.", "big.py:1 ", "big.py:3002 ", "wide.js:2 ", "untracked.py:3001 ")
	wantEveryLine(t, s.shownToModels(), filler)
	for _, request := range s.Model.Requests() {
		if size := len(request.Last().Content); size > 24_100 {
			t.Errorf("a request has %d bytes", size)
		}
	}
}

func TestReviewReadsEachFormOfADiff(t *testing.T) {
	t.Parallel()
	s := newDiffSandbox(t)
	s.write("b/a.py", "one\nx\n")
	s.startRepository()
	s.git("checkout", "-qb", "other")
	s.write("b/a.py", "one\ny\n")
	s.commitAll()
	s.git("checkout", "-q", "-")
	s.write("b/a.py", "one\nz\n")
	s.commitAll()
	s.differences("git", "merge", "other")
	s.write("b/a.py", "one\nBUG()\n")
	s.commitAll()
	for _, args := range []string{
		"show", "show -c --color", "show -m --no-prefix", "log -p --first-parent", "log -p --cc --oneline --stat", "diff -U0 HEAD~",
		"-c diff.mnemonicPrefix=true diff HEAD~",
	} {
		s.wantRejected(s.gate(s.git(strings.Fields(args)...)), "- b/a.py:2 ")
	}

	s.write("old.txt", "one\n")
	s.write("new.txt", "one\nBUG()\n")
	s.wantRejected(s.gate(s.differences("diff", "-u", "old.txt", "new.txt")), "- new.txt:2 ")
	s.commitAll()
	s.wantRejected(s.gate(s.git("format-patch", "--stdout", "-1")), "Files reviewed: 2 of 2.", "- new.txt:2 in "+s.git("rev-parse", "HEAD")[:7])

	s.wantRejected(s.gate(s.differences("diff", "old.txt", "new.txt")), "diff -u")
	for _, text := range []string{s.git("show", "--stat"), s.git("log", "-p", "--graph"), "BUG()\n"} {
		s.wantRejected(s.gate(text), "not a unified diff")
	}
}

func TestReviewWorksFromASubfolderAndBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	s := newDiffSandbox(t)
	s.write("top.py", "BUG()\n")
	s.write("sub/own.py", "one\nBUG()\n")
	s.git("init", "-q")
	s.git("add", "top.py")
	s.wantRejected(s.gate(""), "- top.py:1 ", "- sub/own.py:2 ")

	s.startRepository()
	s.git("config", "diff.relative", "true")
	s.write("top.py", "one\ntwo\nBUG()\n")
	s.write("sub/new file.py", "BUG()\n")
	s.write("beyond.py", "BUG()\n")
	s.Project = filepath.Join(s.Project, "sub")
	s.wantRejected(s.gate(""), "- top.py:3 ", "- sub/new file.py:1 ", "- beyond.py:1 ")
}

func TestReviewAsksOnceAndReadsADiffThatIsNotUTF8(t *testing.T) {
	t.Parallel()
	s := newDiffSandbox(t)
	s.write("latin1.py", "# caf\xe9\n")
	s.startRepository()
	s.write("latin1.py", "# caf\xe9\nBUG()\n## no status\n")
	wantEqual(t, "the exit code with nobody to ask", s.run("", "run", "--chain", "review", "--var", "fix=no").Code, 3)
	id := strings.Fields(strings.SplitN(s.run("", "resume", "--last").Stderr, "approvals respond ", 2)[1])[0]
	wantParts(t, s.mustRun("approvals", "respond", id, "--approve"), "Files reviewed: 1 of 1.", "- latin1.py:2 ")
}

func TestReviewFailsOnTextThatItDidNotRead(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*sandbox){
		"marked.js":  func(s *sandbox) { s.write(".git/info/attributes", "*.js binary\n"); s.write("marked.js", "run()\n") },
		"nul.js":     func(s *sandbox) { s.write("nul.js", "run() // a comment with \x00 in it\n") },
		"refused.py": func(s *sandbox) { s.write("refused.py", "REFUSE\n") },
		".env":       func(s *sandbox) { s.write(".env", "A=1\n") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newDiffSandbox(t)
			s.startRepository()
			s.write("fine.py", "fine\n")
			s.write("logo.png", "\x89PNG\r\n\x1a\n\x00")
			change(s)
			s.git("add", "-A")
			s.wantRejected(s.gate(""), "Files reviewed: 1 of 3.", "- "+name+": ", "was not read")
			wantParts(t, s.run("", "run", "--chain", "review", "--policy", "readonly").Stdout, "Not reviewed:", "- "+name+": ")
			if got := s.gate("", "--var", "exclude="+name); got.Code != 0 {
				t.Errorf("with the file excluded: %+v", got)
			}
		})
	}
}

func TestReviewDoesNotPassASubmodulesChanges(t *testing.T) {
	t.Parallel()
	s := newDiffSandbox(t)
	top := s.Project
	s.write("lib/a.py", "fine\n")
	s.Project = filepath.Join(top, "lib")
	s.startRepository()
	s.Project = top
	s.startRepository()
	s.write("lib/new.py", "BUG()\n")
	s.wantRejected(s.gate(""), "- lib: a submodule")
}

func TestReviewAndCommitSendNothingOfAWithheldFile(t *testing.T) {
	t.Parallel()
	s := newDiffSandbox(t)
	policy := s.write("policy.json", `{"default_action": "approve", "rules": [
		{"match": "local_fs.*", "path": ["private/**"], "action": "deny"},
		{"match": "local_fs.read_file", "action": "allow"}, {"match": "local_shell.*", "command": ["git *"], "action": "allow"}]}`)
	for _, name := range []string{".env", "gone.pem", "from.key", "to.txt", "private/größe 1.csv"} {
		s.write(name, distinctLines("HUSH"+name, 9))
	}
	s.write("sub/a.py", "")
	s.startRepository()
	s.git("rm", "-q", "gone.pem")
	s.git("mv", "from.key", "plain.txt")
	s.git("mv", "to.txt", "private/to.txt")
	for _, name := range []string{".env", "plain.txt", "private/to.txt", "private/größe 1.csv", "sub/id_rsa"} {
		s.write(name, s.read(name)+"HUSH\n")
	}
	s.write("sub/a.py", "VISIBLE\n")
	s.git("add", "-A")
	if err := os.Symlink(".env", filepath.Join(s.Project, "link.txt")); err != nil {
		t.Fatal(err)
	}
	withheld := []string{".env", "gone.pem", "plain.txt", "private/to.txt", "private/größe 1.csv", "sub/id_rsa"}

	s.Project = filepath.Join(s.Project, "sub")
	for _, form := range []string{"", "diff HEAD", "diff HEAD --no-prefix --color", "diff HEAD --word-diff", "diff HEAD --src-prefix=old/ --dst-prefix=new/"} {
		var piped string
		if form != "" {
			piped = s.git(strings.Fields(form)...)
		}
		got := s.run(piped, "run", "--chain", "review", "--policy", policy)
		wantParts(t, got.Stdout, "Files reviewed: 1 of")
		for _, name := range withheld {
			wantParts(t, got.Stdout, name+": withheld")
		}
	}
	s.Project = filepath.Dir(s.Project)
	wantParts(t, s.gate(s.differences("diff", "-u", "sub/a.py", ".env")).Stdout, ".env: withheld")
	wantParts(t, s.gate("", "--policy", policy).Stdout, "link.txt: withheld")
	wantParts(t, s.mustRun("run", "--chain", "commit", "--policy", policy, "--var", "confirm=false"), withheld...)

	if shown := s.shownToModels(); strings.Contains(shown, "HUSH") || !strings.Contains(shown, "VISIBLE") {
		t.Errorf("the model was shown:\n%s", shown)
	}
}

func TestCommitDraftsFromTheWholeChange(t *testing.T) {
	t.Parallel()
	s := newDiffSandbox(t)
	s.startRepository()
	large := distinctLines("large", 4000)
	s.write("a.lock", distinctLines("locked", 4000))
	s.write("large.py", large)
	s.write("z.py", "the real change\n")
	s.git("add", "-A")
	wantParts(t, s.mustRun("run", "--chain", "commit", "--auto", "--var", "confirm=false"), `lock file: "a.lock"`, "Change things")
	wantEveryLine(t, s.shownToModels(), large)
	requests := s.Model.Requests()
	wantParts(t, requests[len(requests)-1].Last().Content, "the real change", "a.lock", "Lines added: 4000", "Notes on the rest")

	// Many small files, and notes so long that they need notes of their own.
	note, _ := json.Marshal(map[string]string{"subject": "Add lines", "body": strings.Repeat("語", 1000)})
	s.Model.Answer(func(mockmodel.Request) mockmodel.Reply { return mockmodel.Say(string(note)) })
	var small strings.Builder
	for i := range 60 {
		text := distinctLines(fmt.Sprintf("small%d-", i), 100)
		s.write(fmt.Sprintf("%d.py", i), text)
		small.WriteString(text)
	}
	s.git("add", "-A")
	s.mustRun("run", "--chain", "commit", "--auto", "--var", "confirm=false")
	wantEveryLine(t, s.shownToModels(), small.String())
	for _, request := range s.Model.Requests() {
		if size := len(request.Last().Content); size > 12_100 {
			t.Errorf("a request has %d bytes", size)
		}
	}
}
