package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func runsCommand(line string) mockmodel.Reply {
	args, _ := json.Marshal(map[string]string{"command": line})
	return mockmodel.Use("local_shell", string(args))
}

// expect fails unless the program ended with code and each text is in what it printed.
func (o outcome) expect(t *testing.T, code int, texts ...string) {
	t.Helper()
	if o.Code != code {
		t.Fatalf("exit code %d, want %d:\n%s%s", o.Code, code, o.Stdout, o.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			t.Errorf("%q is not in:\n%s%s", text, o.Stdout, o.Stderr)
		}
	}
}

// waitsFor returns the id in the command that a suspended run printed.
func (o outcome) waitsFor(t *testing.T, shown ...string) string {
	t.Helper()
	o.expect(t, 3, shown...)
	found := regexp.MustCompile(`catena approvals respond (\S+) --approve`).FindStringSubmatch(o.Stderr)
	if found == nil {
		t.Fatalf("no command to answer with in:\n%s", o.Stderr)
	}
	return found[1]
}

// ids returns the id of each item of a listing.
func (s *sandbox) ids(listing ...string) (ids []string) {
	s.t.Helper()
	var items []struct {
		ID string `json:"id"`
	}
	if err := json.Unmarshal([]byte(s.mustRun(append(listing, "--json")...)), &items); err != nil {
		s.t.Fatal(err)
	}
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	return ids
}

// elsewhere gives the same user in another project.
func (s *sandbox) elsewhere() *sandbox {
	s.t.Helper()
	other := *s
	other.Project += "-other"
	if err := os.MkdirAll(other.Project, 0o700); err != nil {
		s.t.Fatal(err)
	}
	return &other
}

func TestOfRacingAnswersExactlyOneCounts(t *testing.T) {
	t.Parallel()
	const command = "echo as shown >>ran.txt"
	s := newSandbox(t, runsCommand(command), mockmodel.Say("Done."))
	id := s.run("", "run", "go").waitsFor(t, command)

	var results [8]outcome
	var racing sync.WaitGroup
	for i := range results {
		racing.Go(func() { results[i] = s.run("", "approvals", "respond", id, "--approve") })
	}
	racing.Wait()

	winners := 0
	for _, got := range results {
		if got.Code == 0 && got.Stdout == "Done.\n" {
			winners++
		} else {
			got.expect(t, 1, "already answered")
		}
	}
	if ran, asked := s.read("ran.txt"), len(s.Model.Requests()); winners != 1 || ran != "as shown\n" || asked != 2 {
		t.Errorf("%d answers counted, ran.txt = %q, %d model requests", winners, ran, asked)
	}
	if open := s.ids("approvals", "list"); open != nil {
		t.Errorf("still open: %v", open)
	}
}

func TestARunGoesOnFromAnswerToAnswerInItsOwnFolder(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, runsCommand("echo 1 >one"), runsCommand("echo 2 >two"), mockmodel.Say("Half done."))
	first := s.run("", "chat", "go").waitsFor(t, "echo 1 >one")
	away := s.elsewhere()
	if open := away.ids("approvals", "list"); len(open) != 1 || open[0] != first {
		t.Fatalf("open: %v, want %s", open, first)
	}
	away.run("", "approvals", "respond", first).expect(t, 2, "--approve or --deny")
	away.run("", "approvals", "respond", first, "--approve", "--deny").expect(t, 2, "--approve or --deny")
	away.run("", "approvals", "respond", "nope", "--approve").expect(t, 2, "catena approvals list")

	second := away.run("", "approvals", "respond", first, "--approve").waitsFor(t, "echo 2 >two")
	away.run("", "approvals", "respond", second, "--deny", "--reason", "one is enough").expect(t, 0, "Half done.")
	away.run("", "approvals", "respond", second, "--approve").expect(t, 1, "already answered")
	told := s.Model.Requests()[2].Last().Content
	if s.read("one") != "1\n" || s.read("two") != "" || !strings.Contains(told, "one is enough") {
		t.Errorf("one = %q, two = %q, the model was told %q", s.read("one"), s.read("two"), told)
	}
	log := s.mustRun("policy", "log")
	if !regexp.MustCompile(`denied +person .*echo 2 >two +one is enough\n.*allowed +person .*echo 1 >one`).MatchString(log) {
		t.Errorf("the log reads:\n%s", log)
	}
	if log := away.mustRun("policy", "log"); log != "" {
		t.Errorf("another project's log reads:\n%s", log)
	}
}

func TestAnAnswerIsNotSpentOnARunWhosePolicyNoLongerLoads(t *testing.T) {
	t.Parallel()
	const asks = `{"default_action": "approve"}`
	s := newSandbox(t, runsCommand("echo x >ran"), mockmodel.Say("Done."))
	id := s.run("", "run", "--policy", s.write("p.json", asks), "go").waitsFor(t)
	s.write("p.json", "{")
	s.run("", "approvals", "respond", id, "--approve").expect(t, 2, "not recorded", "p.json:1:")
	s.write("p.json", asks)
	s.elsewhere().run("", "approvals", "respond", id, "--approve").expect(t, 0, "Done.")
	if ran := s.read("ran"); ran != "x\n" {
		t.Errorf("ran = %q", ran)
	}
}

func TestThePrintedCommandNamesAHomeThatAFlagChose(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("c.json", `{"id": "c", "tasks": [{"id": "t", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo hi"}}}]}`)
	home := filepath.Join(s.Project, "my home")
	id := s.run("", "run", "--data-dir", "my home", "--chain", "c.json").waitsFor(t, "--approve --data-dir '"+home+"'")
	s.run("", "approvals", "respond", id, "--approve", "--data-dir", home).expect(t, 0, "hi")
}

func TestAlwaysHoldsLaterInThisProjectAndNeverBeatsADeny(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, runsCommand("mkdir -p made"), mockmodel.Say("Made."))
	s.run("go\nalways\n", "chat").expect(t, 0, "always: Always allow", "Made.")
	s.Model.Script(runsCommand("mkdir -p made"), mockmodel.Say("Again."))
	s.run("", "run", "go").expect(t, 0, "Again.")

	s.Model.Script(runsCommand("mkdir -p made"), runsCommand("mkdir -p made; rm -r made"))
	s.elsewhere().run("", "run", "go").waitsFor(t)
	s.run("", "run", "go").waitsFor(t)

	s.write("deny.json", `{"default_action": "approve", "rules": [
		{"match": "local_shell.*", "command": ["mkdir *"], "action": "deny", "reason": "No new folders"}]}`)
	s.Model.Script(runsCommand("mkdir -p made"), mockmodel.Say("I may not."))
	s.run("", "run", "--policy", "deny.json", "go").expect(t, 0, "deny.json:2:", "No new folders")

	saved := s.ids("policy", "rules", "list")
	if len(saved) != 1 || s.elsewhere().ids("policy", "rules", "list") != nil {
		t.Fatalf("saved rules: %v", saved)
	}
	s.run("", "policy", "rules", "list").expect(t, 0, "allow", "mkdir -p made")
	s.run("", "policy", "explain", "local_shell", "--args", `{"command": "mkdir -p made"}`).expect(t, 0, "allow\n", "saved:"+saved[0])
	s.mustRun("policy", "rules", "remove", saved[0])
	s.run("", "policy", "rules", "remove", saved[0]).expect(t, 2, "no saved rule")
	s.Model.Script(runsCommand("mkdir -p made"))
	s.run("", "run", "go").waitsFor(t)
}

func TestNeverHoldsLaterEvenUnderAuto(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, runsCommand("mkdir made"), mockmodel.Say("No."), runsCommand("mkdir made"), mockmodel.Say("Still no."))
	s.run("go\nnever\n", "chat").expect(t, 0, "No.")
	s.run("", "run", "--auto", "go").expect(t, 0, "saved:", "Still no.")
	if _, err := os.Stat(filepath.Join(s.Project, "made")); err == nil {
		t.Error("the command ran")
	}
}

func TestAlwaysIsNotTakenWhereNoRuleFits(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, runsCommand("$(echo echo) x >ran"), mockmodel.Say("Left."))
	got := s.run("go\nalways\nn\n", "chat")
	got.expect(t, 0, "only this once", "Left.")
	if strings.Contains(got.Stderr, "(a)lways") || s.read("ran") != "" || s.ids("policy", "rules", "list") != nil {
		t.Errorf("ran = %q after:\n%s", s.read("ran"), got.Stderr)
	}
}

const impatientPolicy = `{"rules": [{"tools": "local_shell", "action": "approve", "timeout_s": 1, "on_timeout": "deny"}]}`

func TestAnAnswerAfterARulesTimeoutDoesNotRunTheCall(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, runsCommand("echo x >ran"), mockmodel.Say("Too late."))
	id := s.run("", "run", "--policy", s.write("p.json", impatientPolicy), "go").waitsFor(t, "within 1s")
	time.Sleep(time.Second + 50*time.Millisecond)
	s.run("", "approvals", "respond", id, "--approve").expect(t, 0, "counts as denied", "Too late.")
	s.run("", "policy", "log").expect(t, 0, "denied", "timeout")
	if s.read("ran") != "" {
		t.Error("the command ran")
	}
}

func TestEveryCommandSpellsOutControlCharacters(t *testing.T) {
	t.Parallel()
	const command = "echo 'a\x1b[2J\u202e\rb'"
	writes := mockmodel.Use("write_file", `{"path": "a\u001b[2J\u202e\rb", "content": ""}`)
	s := newSandbox(t, runsCommand(command), writes, mockmodel.Say("Fine."))
	suspended := s.run("", "run", "go")
	id, args := suspended.waitsFor(t), string(runsCommand(command).Calls[0].Args)
	for name, got := range map[string]outcome{
		"run":     suspended,
		"list":    s.run("", "approvals", "list"),
		"show":    s.run("", "approvals", "show", id),
		"json":    s.run("", "approvals", "list", "--json"),
		"explain": s.run("", "policy", "explain", "local_shell", "--args", args),
		"chat":    s.run("go\nnever\n", "chat"),
		"rules":   s.run("", "policy", "rules", "list"),
		"log":     s.run("", "policy", "log"),
	} {
		text := got.Stdout + got.Stderr
		if strings.ContainsAny(text, "\x1b\u202e\r") || !strings.Contains(text, `\u202e`) {
			t.Errorf("%s printed %q", name, text)
		}
	}
}
