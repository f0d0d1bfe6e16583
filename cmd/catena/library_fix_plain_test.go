package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const (
	buggySums = "# Sums.\nbase=0\n\nadd() {\n  echo $(($1 - $2))\n}\n\ntwice() {\n  echo $(($1 * 3))\n}\n\nspare() {\n  true\n}\n"
	sumsTest  = ". ./sums.sh\n[ $(add 2 2) = 4 ] || { echo FAIL add: got $(add 2 2); bad=1; }\n" +
		"[ $(twice 2) = 4 ] || { echo FAIL twice; bad=1; }\nexit ${bad:-0}\n"
)

var (
	halfMendedSums = strings.Replace(buggySums, "$1 - $2", "$1 + $2", 1)
	mendedSums     = strings.Replace(halfMendedSums, "* 3", "* 2", 1)
)

func codeBlock(code string) mockmodel.Reply {
	return mockmodel.Say("Here:\n```sh\n" + code + "```\nDone.")
}

func sumsProject(t *testing.T, replies ...mockmodel.Reply) *sandbox {
	t.Helper()
	s := newSandbox(t, replies...)
	s.write("sums.sh", buggySums)
	s.write("test_sums.sh", sumsTest)
	s.write("README.md", "Sums.\n")
	return s
}

func (s *sandbox) fixSums(vars ...string) outcome {
	line := []string{"run", "--chain", "fix-tests", "--auto", "--var", "command=sh test_sums.sh"}
	for _, v := range vars {
		line = append(line, "--var", v)
	}
	return s.run("", line...)
}

func (s *sandbox) wantProjectFile(name, want string) {
	s.t.Helper()
	got, err := os.ReadFile(filepath.Join(s.Project, name))
	if err != nil || string(got) != want {
		s.t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func TestFixTestsAsksAModelWithoutToolsOnlyForTheFile(t *testing.T) {
	t.Parallel()
	s := sumsProject(t, mockmodel.Reply{Status: 400, Error: "this model does not support tools"}, codeBlock(mendedSums))
	got := s.fixSums("attempts=1")
	wantEqual(t, "stdout", got.Stdout, "The tests pass after 1 attempt.\n\nRewrote sums.sh.\n\nFiles changed:\n\n- sums.sh\n")
	s.wantProjectFile("sums.sh", mendedSums)
	requests := s.Model.Requests()
	wantEqual(t, "the number of requests", len(requests), 2)
	wantParts(t, requests[1].Last().Content, buggySums, "FAIL add: got 0")
}

func TestFixTestsGoesOnInPlainTextAfterAnIdleAgent(t *testing.T) {
	t.Parallel()
	s := sumsProject(t, mockmodel.Say("You should mend it."), mockmodel.Say(`{"file": "sums.sh"}`), codeBlock(mendedSums))
	s.write("other.sh", "true\n")
	wantParts(t, s.fixSums("attempts=1").Stdout, "after 1 attempt", "Rewrote sums.sh.")
	wantParts(t, s.Model.Requests()[1].Last().Content, "Files:\nsums.sh\nother.sh\n\n")
}

func TestFixTestsWritesNoReplyThatIsNotTheWholeFile(t *testing.T) {
	t.Parallel()
	start, _, _ := strings.Cut(mendedSums, "spare")
	for problem, reply := range map[string]mockmodel.Reply{
		"it was cut short":                mockmodel.Say("```sh\n" + start),
		"it leaves code out":              codeBlock(start + "spare() {\n  true\n  # ... rest unchanged\n}\n"),
		"it lacks spare":                  codeBlock(start),
		"it has no block of code":         mockmodel.Say("Use a plus."),
		"it is not the code of this file": codeBlock("sh test_sums.sh\n"),
		"it changes nothing":              codeBlock(buggySums),
	} {
		t.Run(problem, func(t *testing.T) {
			t.Parallel()
			s := sumsProject(t, reply)
			got := s.fixSums("plain=true", "attempts=1")
			wantEqual(t, "the exit code", got.Code, 1)
			wantParts(t, got.Stderr, "was not used, since "+problem)
			s.wantProjectFile("sums.sh", buggySums)
		})
	}
}

func TestFixTestsKeepsOnlyARewriteThatHelps(t *testing.T) {
	t.Parallel()
	worse := codeBlock(strings.Replace(buggySums, "$1 - $2", "$1 * 50", 1))
	s := sumsProject(t, worse, worse, codeBlock(halfMendedSums), codeBlock(halfMendedSums+"fi\n"))
	got := s.fixSums("plain=true", "attempts=4")
	wantEqual(t, "the exit code", got.Code, 1)
	s.wantProjectFile("sums.sh", halfMendedSums)
	requests := s.Model.Requests()
	wantParts(t, requests[1].Last().Content, buggySums, "$1 * 50", "FAIL add: got 100")
	wantParts(t, requests[2].Last().Content, "it repeats code that has failed")
	wantParts(t, requests[3].Last().Content, halfMendedSums, "fails:\nFAIL twice")
}

func TestFixTestsTakesBackARewriteOfTheTestsInAFile(t *testing.T) {
	t.Parallel()
	const code = "fn sum() { 3 }\r\n#[test]\r\nfn adds() {\r\n    assert_eq!(sum(), 4);\r\n}\r\n"
	s := newSandbox(t, codeBlock(strings.Replace(code, "4", "3", 1)))
	s.write("lib.rs", code)
	got := s.fixSums("plain=true", "attempts=1", "command=! grep -q 4 lib.rs")
	wantEqual(t, "the exit code", got.Code, 1)
	wantParts(t, got.Stderr, "it changed the tests in the file")
	s.wantProjectFile("lib.rs", code)
}

func TestFixTestsKeepsTheImportsAndDocstringThatARewriteDrops(t *testing.T) {
	t.Parallel()
	const start = "import os\n\ndef four():\n    \"\"\"Four.\n    >>> four()\n    4\n    \"\"\"\n"
	s := newSandbox(t, codeBlock("def four():\n    return 4\n"))
	s.write("four.py", start+"    return 3\n")
	wantEqual(t, "the exit code", s.fixSums("plain=true", "command=grep -q 'return 4' four.py").Code, 0)
	s.wantProjectFile("four.py", start+"    return 4\n")
}

func TestFixTestsResumesARewriteThatTheServerFailed(t *testing.T) {
	t.Parallel()
	broken := mockmodel.Reply{Status: 400, Error: "broken"}
	s := sumsProject(t, broken, broken, codeBlock(mendedSums))
	wantParts(t, s.fixSums("plain=true").Stderr, "broken")
	wantParts(t, s.mustRun("resume", "--last"), "The tests pass after 1 attempt.")
}

func TestFixTestsAsksAgainIfAToolCallAnswersItsChoice(t *testing.T) {
	t.Parallel()
	call := mockmodel.Use("read_file", `{"path": "sums.sh"}`)
	s := sumsProject(t, call, mockmodel.Say(`{"file": "sums.sh"}`), codeBlock(mendedSums))
	s.write("other.sh", "true\n")
	got := s.fixSums("plain=true")
	wantParts(t, got.Stdout+got.Stderr, "Rewrote sums.sh.")

	s = sumsProject(t, call, call, call)
	s.write("other.sh", "true\n")
	wantParts(t, s.fixSums("plain=true").Stderr, "after 3 tries", "it calls a tool, and none is offered")
}
