package main

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const resumeHint = `catena resume (\S+)`

func TestResumeAfterAKillRepeatsNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	var killed atomic.Bool
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		reply := echoUpper(r)
		reply.Hold = r.Last().Content >= "c" && !killed.Load()
		return reply
	})
	chain := s.write("killed.json", `{"vars": {"key": {"type": "string"}}, "tasks": [
		{"id": "mark", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'echo once >> log'}"}, "next": "each"},
		{"id": "each", "handler": "map", "over": "input", "concurrency": 3, "run": [{"id": "judge", "handler": "chat_completion"}], "next": "all"},
		{"id": "all", "handler": "eval", "expr": "{(vars.key): tasks.each}"}]}`)
	cmd := s.command("run", "--chain", chain, "--auto", "--var", "key=k", "--input-type", "lines", "--input", "a\nb\nc\nd\ne")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// With three lanes held, the first two have ended.
	if err := s.Model.WaitRequests(t.Context(), 5); err != nil {
		t.Fatal(err)
	}
	s.run("", "runs", "list").expect(t, 0, "running")
	s.run("", "resume", "--last").expect(t, 1, "another process")
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
		t.Fatal("the run was not killed: ", err)
	}
	killed.Store(true)
	s.write("killed.json", "no longer a chain")
	s.run("", "runs", "show", "--last").expect(t, 0, "interrupted", "2 done, 3 unfinished", "catena resume")

	s.run("", "resume", "--last").gives(t, `{"k":["A","B","C","D","E"]}`)
	var again []string
	for _, r := range s.Model.Requests()[5:] {
		again = append(again, r.Last().Content)
	}
	if slices.Sort(again); !slices.Equal(again, []string{"c", "d", "e"}) || strings.TrimSpace(s.read("log")) != "once" {
		t.Errorf("asked again about %q, and the log is %q", again, s.read("log"))
	}
	s.run("", "resume", "--last").expect(t, 1, "newest run", "has finished")
}

const twoSteps = `{"id": "two", "tasks": [
	{"id": "draft", "handler": "prompt_to_string", "prompt_template": "draft {{.input}}", "next": "polish"},
	{"id": "polish", "handler": "prompt_to_string", "prompt_template": "polish {{.draft}}"}]}`

func TestAFailedRunNamesTheCommandThatResumesIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("rough"), mockmodel.Reply{Status: 400, Error: "not today"}, mockmodel.Say("smooth"))
	failed := s.run("", "run", "--chain", s.write("two.json", twoSteps), "it")
	failed.expect(t, 1, "not today")
	id := failed.printed(t, resumeHint)
	s.run("", "runs", "show", id).expect(t, 0, "✓ draft", "✗ polish", "not today")

	other := s.elsewhere()
	other.run("", "resume", "--last").expect(t, 2, "nothing has run in this folder")
	other.run("", "runs", "list", "--all").expect(t, 0, id, "failed", s.Project)
	other.run("", "resume", id).gives(t, "smooth")
	s.expectRequests(3)
}

func TestResumeFromATaskPaysOnlyForTheRest(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(echoUpper)
	s.run("", "run", "--chain", s.write("two.json", twoSteps), "it").gives(t, "POLISH DRAFT IT")
	id := s.ids("runs", "list")[0]
	s.write("edited.json", strings.Replace(twoSteps, "polish {{", "shorten {{", 1))
	s.run("", "resume", id, "--from", "polish", "--chain", "edited.json").gives(t, "SHORTEN DRAFT IT")
	s.expectRequests(3)

	s.run("", "resume", id, "--from", "polsh").expect(t, 2, "draft, polish")
	s.run("", "resume", id, "--from", "polish", "--failed").expect(t, 2, "--from")
	s.run("", "resume", "nope").expect(t, 2, "catena runs list")
	s.run("", "resume").expect(t, 2, "--last")
	if runs := s.ids("runs", "list"); len(runs) != 2 || runs[1] != id {
		t.Errorf("the runs are %v", runs)
	}
	var old struct {
		Output string
		Steps  []struct{ Task, Output string }
	}
	err := json.Unmarshal([]byte(s.mustRun("runs", "show", id, "--json")), &old)
	if err != nil || old.Output != "POLISH DRAFT IT" || len(old.Steps) != 2 || old.Steps[0].Output != "DRAFT IT" {
		t.Errorf("the first run is now %+v: %v", old, err)
	}
}

// failingLanes fails each lane whose index ends in 7.
const failingLanes = `{"tasks": [{"id": "each", "handler": "map", "over": "input", "on_error": "collect", "run": [
	{"id": "look", "handler": "noop", "transition": {"branches": [{"if": "index % 10 == 7", "goto": "bad"}, {"operator": "default", "goto": "end"}]}},
	{"id": "bad", "handler": "raise_error", "prompt_template": "no \u001b[2J good"}]}]}`

func TestARunsPageGoesToStdoutOrAFile(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.run("<b>bold</b>\n", "run", "--chain", s.write("lanes.json", failingLanes), "--input-type", "lines").expect(t, 0)
	page := s.mustRun("runs", "show", "--last", "--html")
	if !strings.Contains(page, "</html>") || strings.Contains(page, "<b>bold") {
		t.Errorf("the page is:\n%s", page)
	}
	if s.mustRun("runs", "show", "--last", "--html", "-o", "run.html") != "" || s.read("run.html") != page {
		t.Error("-o did not put the page in the file alone")
	}
	s.run("", "runs", "show", "--last", "--html", "--json").expect(t, 2)
}

func TestARunsTreeSummarisesItsLanes(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.run(numberedLines(200), "run", "--chain", s.write("lanes.json", failingLanes), "--input-type", "lines").expect(t, 4)
	got := s.run("", "runs", "show", "--last")
	got.expect(t, 0, "180 done, 20 failed", "✗ [7] item 7", "196 more")
	if strings.Count(got.Stdout, "\n") > 40 || strings.Contains(got.Stdout, "\x1b") {
		t.Errorf("the tree is long or acts on the terminal:\n%q", got.Stdout)
	}
	s.run("", "runs", "show", "--last", "--lanes").expect(t, 0, "[199] item 199")
}
