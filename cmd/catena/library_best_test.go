package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
)

// A contest is a project whose test fails, with uncommitted work, and agents that each run one command.
type contest struct {
	*sandbox
	testRuns string // a file with a line for each
	// holdLast keeps the last agent from answering after its command.
	holdLast atomic.Bool
	// reviewerDown makes the model refuse to review. Otherwise it accepts a diff that has the line "right".
	reviewerDown atomic.Bool
}

func newContest(t *testing.T, commands ...string) *contest {
	c := &contest{sandbox: newSandbox(t), testRuns: filepath.Join(t.TempDir(), "runs")}
	c.write("sum", "3\n")
	c.write("tests/want", "3\n")
	c.write("test.sh", fmt.Sprintf("echo >> %s; echo $$ > test.log; f=sum; if [ -e override ]; then f=override; fi; grep -qxf tests/want $f\n", c.testRuns))
	c.write(".gitignore", "override\n")
	c.startRepository()
	c.write("tests/want", "4\n")
	approaches := []string{"most direct way", "First read the tests", "reuse or follow", "two different ways", "edge cases first"}
	c.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if strings.Contains(string(r.Body), "You check whether a diff") {
			if c.reviewerDown.Load() {
				return mockmodel.Reply{Status: http.StatusUnauthorized}
			}
			return mockmodel.Reply{Text: []string{jsonOf(object{"reason": "So it reads.", "done": strings.Contains(string(r.Body), "+right")})}}
		}
		attempt := slices.IndexFunc(approaches, func(words string) bool { return strings.Contains(string(r.Body), words) })
		if r.Last().Role == "tool" {
			return mockmodel.Reply{Text: []string{fmt.Sprint("Agent ", attempt+1, " is done.")}, Hold: attempt == len(commands)-1 && c.holdLast.Load()}
		}
		return mockmodel.Use("local_shell", jsonOf(object{"command": commands[attempt]}))
	})
	return c
}

func (c *contest) line(attempts int, more ...string) []string {
	return append([]string{"run", "--chain", "best-of", "--auto", "--var", "command=sh test.sh", "--var", fmt.Sprint("attempts=", attempts), "Mend the sum"}, more...)
}

// repository describes all that a run could leave in it.
func (c *contest) repository() string {
	return c.git("status", "--porcelain", "--ignored") + c.git("for-each-ref") + c.git("worktree", "list") + c.git("stash", "list")
}

// worktrees counts the copies of the project in Catena's home.
func (c *contest) worktrees() (count int) {
	must(c.t, filepath.WalkDir(c.Home, func(path string, _ os.DirEntry, err error) error {
		if filepath.Base(path) == "test.sh" {
			count++
		}
		return err
	}))
	return count
}

// editInTestRun stands for a user who saves a file in the checkout while the run goes on.
func (c *contest) editInTestRun(run int, name string) {
	c.write("test.sh", fmt.Sprintf("echo >> %[1]s; if [ $(wc -l < %[1]s) -eq %[2]d ]; then echo mine > %[3]s; fi; grep -qxf tests/want sum\n",
		c.testRuns, run, filepath.Join(c.Project, name)))
}

func TestBestOfAppliesTheSmallestDiffThatReallyPasses(t *testing.T) {
	t.Parallel()
	c := newContest(t,
		"echo 3 > tests/want",
		"echo 4 > override",
		"echo 4 > override; touch empty",
		"printf '4\\nand\\nmore\\nlines\\n' > sum",
		"echo 4 > sum; echo why > NOTES",
	)
	wantParts(t, c.mustRun(c.line(5)...),
		"Applied attempt 5 of 5, the smallest that passes `sh test.sh`: 3 changed lines.\n\nAgent 5 is done.",
		"- NOTES (added)\n- sum (changed)\n\nLeft out: 1 file",
		"- Attempt 1: The agent changed the tests or how they run, so their result does not count:\n  - tests/want",
		"- Attempt 2: It changed nothing.",
		"- Attempt 3: The tests fail with its diff alone",
		"- Attempt 4: It passed with 5 changed lines.")
	wantEqual(t, "the status", c.git("status", "--porcelain", "--ignored"), " M sum\n M tests/want\n?? NOTES\n")
	wantEqual(t, "the sum", c.read("sum"), "4\n")
}

func TestBestOfFailsAndChangesNothingIfNoAttemptPasses(t *testing.T) {
	t.Parallel()
	c := newContest(t, "rm tests/want", "echo 5 >> sum")
	before := c.repository()
	c.run("", c.line(2)...).expect(t, 1, "No attempt passed", "tests/want", "still fail after 2 attempts")
	wantEqual(t, "the repository", c.repository(), before)
}

func TestBestOfResumedAfterAKillRepeatsNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	c := newContest(t, "echo 4 > sum; echo a > a", "echo 4 > sum; echo b > b", "echo 4 > sum")
	before := c.repository()
	c.holdLast.Store(true)
	cmd := c.command(c.line(3)...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill() }() // if the test fails first
	if err := c.Model.WaitRequests(t.Context(), 6); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !strings.Contains(c.run("", "runs", "show", "--last").Stdout, "2 done"); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("two attempts did not end")
		}
	}
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
		t.Fatal("the run was not killed: ", err)
	}
	if c.worktrees() == 0 {
		t.Error("the unfinished attempt's worktree is gone")
	}
	wantEqual(t, "the sum after the kill", c.read("sum"), "3\n")
	c.holdLast.Store(false)

	// The third wins only if the edit from before the kill is still in its worktree.
	wantParts(t, c.mustRun("resume", "--last"), "Applied attempt 3 of 3", "- Attempt 1: It passed", "- Attempt 2: It passed")
	wantEqual(t, "the requests, with the one that was cut off", len(c.Model.Requests()), 7)
	runs, _ := os.ReadFile(c.testRuns)
	wantEqual(t, "the runs of the tests: two for each attempt, and two to choose", len(runs), 8)
	wantEqual(t, "the repository", c.repository(), " M sum\n"+before)
	wantEqual(t, "the worktrees", c.worktrees(), 0)
}

func TestBestOfReviewsADiffIfTheTestsPassedBefore(t *testing.T) {
	t.Parallel()
	c := newContest(t, "true", "echo > half", "printf 'right\\nand\\n' > all", "printf 'right\\nand\\nlong\\n' > all")
	c.write("sum", "4\n")
	before := c.repository()

	// A model's error must not cost the best diff its place.
	c.reviewerDown.Store(true)
	c.run("", c.line(4)...).expect(t, 1, "401")
	wantEqual(t, "the repository", c.repository(), before)
	c.reviewerDown.Store(false)

	wantParts(t, c.mustRun("resume", "--last"), "Applied attempt 3 of 4", "The tests passed before it too",
		"- Attempt 1: The model did not do the task", "- Attempt 2: A model found that it does not do the task")
	wantEqual(t, "the repository", c.repository(), strings.Replace(before, "want\n", "want\n?? all\n", 1))
}

func TestBestOfReviewsADiffIfTheTestsMayChange(t *testing.T) {
	t.Parallel()
	c := newContest(t, "echo 3 > tests/want", "printf '4\\nright\\n' > sum")
	wantParts(t, c.mustRun(c.line(2, "--var", "change_tests=true")...), "Applied attempt 2 of 2", "- Attempt 1: A model found")
	wantEqual(t, "the test", c.read("tests/want"), "4\n")
}

func TestBestOfPassesOverADiffThatConflictsWithTheUsersEdit(t *testing.T) {
	t.Parallel()
	c := newContest(t, "echo 4 > sum; echo theirs > NOTES", "printf '4\\nand\\nmore\\n' > sum")
	c.editInTestRun(5, "NOTES") // the attempts' last
	wantParts(t, c.mustRun(c.line(2)...), "Applied attempt 2 of 2", "- Attempt 1: Its diff cannot be applied", "NOTES")
	wantEqual(t, "the user's file", c.read("NOTES"), "mine\n")
}

func TestBestOfChangesNothingOnALateConflictAndCanBeResumed(t *testing.T) {
	t.Parallel()
	c := newContest(t, "echo 4 > sum; echo why > NOTES", "rm tests/want")
	c.editInTestRun(6, "sum") // the last, which proves the best diff
	before := c.repository()
	c.run("", c.line(2)...).expect(t, 1, "sum")
	wantEqual(t, "the user's file", c.read("sum"), "mine\n")
	wantEqual(t, "the repository", c.repository(), " M sum\n"+before)
	wantEqual(t, "the worktrees", c.worktrees(), 0)

	c.write("sum", "3\n")
	wantParts(t, c.mustRun("resume", "--last"), "Applied attempt 1 of 2")
	wantEqual(t, "the files", c.read("sum")+c.read("NOTES"), "4\nwhy\n")
	wantEqual(t, "the requests", len(c.Model.Requests()), 4)
}

func TestBestOfInTheSandboxGivesADiffThatGitApplies(t *testing.T) {
	t.Parallel()
	if err := session.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	c := newContest(t, "echo 5 > sum", `echo 4 > sum; printf 'a\r\nb' > crlf; printf '\0\1' > data`)
	c.write("stamp", "old\n")
	c.write("test.sh", "echo new > stamp; grep -qxf tests/want sum\n")
	before := c.repository()
	diff := c.mustRun("run", "--chain", "best-of", "--sandbox", "--var", "command=sh test.sh", "--var", "attempts=2", "--var", "apply=false")
	wantEqual(t, "the repository", c.repository(), before)
	c.write("best.diff", diff)
	c.git("apply", "best.diff")
	wantEqual(t, "the files", c.read("sum")+c.read("crlf")+c.read("data"), "4\na\r\nb\x00\x01")
	wantEqual(t, "the file that the tests rewrite", c.read("stamp"), "old\n")
}

func TestBestOfNeedsARepository(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.run("", "run", "--chain", "best-of", "--auto", "--var", "command=true", "Mend it").expect(t, 1, "git")
	wantEqual(t, "the requests", len(s.Model.Requests()), 0)
}
