package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// batchChain puts each item to the model, three at a time.
const batchChain = `{"id": "batch", "tasks": [{"id": "each", "handler": "map", "over": "input", "concurrency": 3,
	"run": [{"id": "judge", "handler": "chat_completion"}]}]}`

func echoUpper(r mockmodel.Request) mockmodel.Reply {
	return mockmodel.Say(strings.ToUpper(r.Last().Content))
}

// printed returns what the pattern's group finds on stderr.
func (o outcome) printed(t *testing.T, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(o.Stderr)
	if found == nil {
		t.Fatalf("no %s in:\n%s", pattern, o.Stderr)
	}
	return found[1]
}

// gives fails unless the program succeeded with exactly this line on stdout.
func (o outcome) gives(t *testing.T, line string) {
	t.Helper()
	if o.expect(t, 0); o.Stdout != line+"\n" {
		t.Errorf("stdout is %q, want %q", o.Stdout, line)
	}
}

func (s *sandbox) expectRequests(n int) {
	s.t.Helper()
	if got := len(s.Model.Requests()); got != n {
		s.t.Errorf("the model got %d requests, want %d", got, n)
	}
}

const answerCommand = `catena approvals respond (\S+) --answer VALUE`

func TestAReviewFansOutAsksAndHandsOverToTheAgent(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	s := newSandbox(t)
	git := func(args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = s.Project, s.Env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	git("init")
	git("add", s.write("a.go", "old"), s.write("b.go", "old"))
	s.write("a.go", "harmless")
	s.write("b.go", "dangerous")
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		switch text := r.Last().Content; {
		case strings.HasPrefix(text, "Fix these"):
			return mockmodel.Say("Fixed.")
		case strings.Contains(text, "dangerous"):
			return mockmodel.Say(`{"severity": 4, "why": "it leaks"}`)
		}
		return mockmodel.Say(`{"severity": 1, "why": "style"}`)
	})
	chain, err := filepath.Abs("testdata/review-example.json")
	if err != nil {
		t.Fatal(err)
	}

	first := s.run("", "run", "--chain", chain, "--auto")
	first.expect(t, 3, "Fix 1 findings?", "1) yes", "catena resume")
	id := first.printed(t, answerCommand)
	s.run("", "approvals", "list").expect(t, 0, id, "Fix 1 findings?")
	s.run("", "approvals", "show", id).expect(t, 0, "Fix 1 findings?", "2) no")
	s.run("", "approvals", "respond", id, "--answer", "maybe").expect(t, 2, "yes, no", "still open")
	s.run("", "approvals", "respond", id, "--approve").expect(t, 2, "--answer VALUE")
	s.run("", "approvals", "respond", id, "--answer", "Yes").gives(t, "Fixed.")
	s.run("", "approvals", "respond", id, "--answer", "no").expect(t, 1, "already answered")
	s.expectRequests(3)
	if got, want := s.Model.Requests()[2].Last().Content, "Fix these:\n"+`[{"file":"b.go","severity":4,"why":"it leaks"}]`; got != want {
		t.Errorf("the agent was told %q, want %q", got, want)
	}
	s.run("", "runs", "show", "--last").expect(t, 0, "map · 2 done", "[1] b.go", `> "yes"`, "Output   Fixed.")

	s.run("", "run", "--chain", chain, "--auto", "--var", "threshold=5").gives(t, "[]")
}

func TestAQuestionTakesJSONOfItsSchemaOrIsDeclined(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"tasks": [{"id": "size", "handler": "ask", "prompt_template": "How big?",
		"output_schema": {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}}]}`)
	id := s.run("", "run", "--chain", chain).printed(t, answerCommand)
	s.run("", "approvals", "respond", id, "--answer", `{"n": "x"}`).expect(t, 2, "integer")
	s.run("", "approvals", "respond", id, "--answer", `{"n": 3}`).gives(t, `{"n":3}`)

	id = s.run("", "run", "--chain", chain).printed(t, answerCommand)
	s.run("", "approvals", "respond", id, "--deny").expect(t, 1, "declined")

	s.run("hello\nbig\n{\"n\": 4}\n", "chat", "--chain", chain).expect(t, 0, "does not answer", `{"n":4}`)
}

func TestManyWaitingLanesSpellOutOnlyAFew(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"tasks": [{"id": "each", "handler": "map", "over": "1..10", "run": [{"id": "q", "handler": "ask", "prompt_template": "Keep {{.input}}?"}]}]}`)
	got := s.run("", "run", "--chain", chain)
	if got.expect(t, 3, "For the other 7"); strings.Count(got.Stderr, "--answer") != 3 {
		t.Error(got.Stderr)
	}
}

func TestLanesOverlapAndKeepTheirOrder(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	var arrived atomic.Int32
	everyone := make(chan struct{})
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if arrived.Add(1) == 4 {
			close(everyone)
		}
		// The fourth can start only after another has ended, and the first waits for it.
		if r.Last().Content == "a" {
			select {
			case <-everyone:
			case <-time.After(patience):
			}
		}
		return echoUpper(r)
	})
	got := s.run("a\nb\nc\nd\n", "run", "--chain", s.write("batch.json", batchChain), "--input-type", "lines")
	if got.gives(t, `["A","B","C","D"]`); got.Stderr != "" {
		t.Errorf("a stderr that is no terminal got %q", got.Stderr)
	}
}

func TestBadVariablesAreRefusedByNameBeforeTheRun(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("vars.json", `{"vars": {"count": {"type": "integer", "default": 1}, "label": {"type": "string"}},
		"tasks": [{"id": "a", "handler": "eval", "expr": "[vars.count, vars.label]"}]}`)
	for _, command := range [][]string{{"run"}, {"chat"}, {"chat", "hi"}} {
		s.run("", append(command, "--chain", chain, "--var", "count=many", "--var", "lable=x")...).
			expect(t, 2, `"count" cannot be many`, `"label" is required`, `"lable" is not one`)
	}
	s.run("", "run", "--chain", chain, "--var", "label").expect(t, 2, "name=value")
	if runs := s.ids("runs", "list"); len(runs) > 0 {
		t.Errorf("runs were started: %v", runs)
	}
	s.run("", "run", "--chain", chain, "--var", "count=2", "--var", "label=1,a=b").gives(t, `[2,"1,a=b"]`)
}

func TestOutputThatStaysInvalidFails(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(mockmodel.Request) mockmodel.Reply { return mockmodel.Say(`{"n": "many"}`) })
	chain := s.write("typed.json", `{"tasks": [{"id": "a", "handler": "chat_completion",
		"output_schema": {"type": "object", "properties": {"n": {"type": "integer"}}}}]}`)
	got := s.run("", "run", "--chain", chain, "go")
	if got.expect(t, 1, "integer", "catena resume"); got.Stdout != "" {
		t.Errorf("stdout got %q", got.Stdout)
	}
	s.expectRequests(3)
}

func TestAJSONResultHasStdoutToItself(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	for _, last := range []string{
		`"handler": "eval", "expr": "[1]"`,
		`"handler": "eval", "expr": "[1]", "show": "answer"`,
		`"handler": "map", "over": "[1]", "run": [{"id": "c", "handler": "noop"}]`,
		`"handler": "map", "over": "[1]", "run": [{"id": "c", "handler": "noop"}], "show": "answer"`,
	} {
		chain := s.write("prints.json", `{"tasks": [{"id": "a", "handler": "noop", "print": "working", "next": "b"}, {"id": "b", `+last+`}]}`)
		got := s.run("", "run", "--chain", chain)
		got.gives(t, "[1]")
		got.expect(t, 0, "working")
	}
	chain := s.write("prints.json", `{"tasks": [{"id": "a", "handler": "eval", "expr": "'text'", "print": "working"}]}`)
	s.run("", "run", "--chain", chain).gives(t, "working\ntext")
}

func TestABatchReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("same.json", `{"tasks": [{"id": "a", "handler": "eval", "expr": "input"}]}`)
	for kind, want := range map[string]string{"lines": `["\"é\"","12345678901234567890"]`, "jsonl": `["é",12345678901234567890]`} {
		const windows = "\ufeff\"é\" \r\n\r\n \t\r\n12345678901234567890"
		var wide []byte
		for _, unit := range utf16.Encode([]rune(windows)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		for _, text := range []string{"\"é\"\n12345678901234567890\n", "\"é\"\r\ufeff12345678901234567890\r", windows, string(wide)} {
			s.run(text, "run", "--chain", chain, "--input-type", kind).gives(t, want)
		}
	}
}

func TestABadBatchIsRefusedBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	chain := s.write("batch.json", batchChain)
	for want, text := range map[string]string{
		"items.jsonl: line 3 is not JSON":  "1\r\n\r\n{\"a\": }\r\n",
		"items.jsonl: line 2 is not UTF-8": "1\n\"caf\xe9\"\n",
		"more than 100,000 items":          strings.Repeat("1\n", 100_001),
	} {
		s.write("items.jsonl", text)
		s.run("", "run", "--chain", chain, "--input-type", "jsonl", "--input", "@items.jsonl").expect(t, 2, want)
	}
	s.run("", "run", "--chain", chain, "--input-type", "lines", "items.txt").expect(t, 2, "--input @FILE")
	s.expectRequests(0)
}

func TestANewChainIsFoundByNameAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("Short."))
	s.run("", "chain", "new", "mine").expect(t, 0, filepath.Join(s.Home, "chains", "mine.test.json"), "catena run --chain mine")
	s.run("", "run", "--chain", "mine", "Long.").gives(t, "Short.")
	s.run("", "chain", "new", "mine", "--from", "agent").expect(t, 2, "exists already")
	s.run("", "chain", "show", "mine").expect(t, 0, `"id": "mine"`, "Summarise")
	s.run("", "chain", "new", "../up").expect(t, 2, "cannot be a chain's name")
	s.run("", "chain", "new", "other", "--from", "agnet").expect(t, 2, `"agent"`)

	s.mustRun("trust")
	s.write(".catena/chains/kept.test.json", "mine")
	s.run("", "chain", "new", "kept").expect(t, 2, "exists already")
	if s.read(".catena/chains/kept.test.json") != "mine" || s.read(".catena/chains/kept.json") != "" {
		t.Error("a refused command changed the folder")
	}

	var listed []listedChain
	if err := json.Unmarshal([]byte(s.mustRun("chain", "list", "--json")), &listed); err != nil || len(listed) < 3 {
		t.Fatal(listed, err)
	}
	for _, chain := range listed {
		if chain.Builtin == (chain.Name == "mine") || chain.Description == "" {
			t.Errorf("listed %+v", chain)
		}
		if chain.Builtin {
			s.mustRun("chain", "new", "my-"+chain.Name, "--from", chain.Name)
			s.mustRun("check", "my-"+chain.Name)
		}
	}
	if _, err := os.Stat(filepath.Join(s.Project, ".catena", "chains", "my-agent.json")); err != nil {
		t.Error(err)
	}
}

func numberedLines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintln(&b, "item", i)
	}
	return b.String()
}
