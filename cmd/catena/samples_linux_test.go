package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gofrs/flock"

	"github.com/catena/catena/engine/trace"
)

// The samples' records and trust name this folder, so each is laid out there unchanged.
const workSampleRoot = "/tmp/catena-sample-work"

// A workSample is a home and its trusted project. It has a rule saved in the subfolder sub, a write
// that waits for approval, and two runs of one chain: the first has finished, and the second waits.
type workSample struct {
	*sandbox
	// result is what the chain gives, up to the answer, and code how it exits.
	result string
	code   int
}

// eachWorkSample runs a test on the sample of each format. Their model would refuse any request.
func eachWorkSample(t *testing.T, test func(*testing.T, workSample)) {
	for folder, sample := range map[string]workSample{
		// Each finished step of this one would fail, or go another way, if it ran today.
		"home-v1-work": {result: `["the first half",3,[2],"one",`, code: 4},
		"home-v2-work": {result: `[1200,"one",`},
		"home-v3-work": {result: `[1200,"one",`},
	} {
		t.Run(folder, func(t *testing.T) {
			sample.sandbox = layOutSample(t, folder)
			test(t, sample)
		})
	}
}

func layOutSample(t *testing.T, folder string) *sandbox {
	t.Helper()
	lock := flock.New(workSampleRoot+".lock", flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(os.RemoveAll(workSampleRoot), lock.Unlock()); err != nil {
			t.Error(err)
		}
	})
	s := newEmptySandbox(t)
	s.Home, s.Project = workSampleRoot+"/home", workSampleRoot+"/project"
	s.Env = append(s.Env, "HOME="+workSampleRoot, "CATENA_HOME="+s.Home, "TZ=Pacific/Kiritimati")
	err := errors.Join(os.RemoveAll(workSampleRoot), os.CopyFS(workSampleRoot, os.DirFS("testdata/"+folder)), os.Mkdir(s.Project+"/.git", 0o700))
	if err != nil {
		t.Fatal(err)
	}
	s.mustRun("backend", "add", "mock", "--replace", "--type", "openai", "--url", s.Model.URL+"/v1")
	return s
}

func TestASamplesWaitingWriteIsMade(t *testing.T) {
	eachWorkSample(t, func(t *testing.T, s workSample) {
		s.mustRun("approvals", "respond", s.ids("approvals", "list")[1], "--approve")
		if got := s.read("notes.txt"); got != "new\n" {
			t.Errorf("notes.txt holds %q", got)
		}
	})
}

func TestASamplesProjectStaysTrusted(t *testing.T) {
	eachWorkSample(t, func(t *testing.T, s workSample) {
		before := s.read("hooked")
		s.mustRun("run", "--chain", s.write("nothing.json", `{"tasks": [{"id": "a", "handler": "noop"}]}`))
		if got := s.read("hooked"); got != before+"hook\n" {
			t.Errorf("want one more run of the project's hook after %q, and got %q", before, got)
		}
	})
}

func TestASamplesSavedRuleKeepsItsMeaning(t *testing.T) {
	eachWorkSample(t, func(t *testing.T, s workSample) {
		explain := []string{"policy", "explain", "write_file", "--args", `{"path": "docs/a.txt", "content": ""}`}
		s.run("", explain...).expect(t, 0, "approve")
		s.Project = filepath.Join(s.Project, "sub")
		s.run("", explain...).expect(t, 0, "allow")
	})
}

func TestASamplesFinishedRunShowsItsResult(t *testing.T) {
	eachWorkSample(t, func(t *testing.T, s workSample) {
		var runs []trace.RunInfo
		if err := json.Unmarshal([]byte(s.mustRun("runs", "list", "--json")), &runs); err != nil {
			t.Fatal(err)
		}
		done := slices.IndexFunc(runs, func(run trace.RunInfo) bool { return run.Status == "done" })
		s.run("", "runs", "show", runs[done].ID).expect(t, 0, s.result+`"earlier"]`)
	})
}

func TestASamplesWaitingRunFinishesAndRepeatsNothing(t *testing.T) {
	eachWorkSample(t, func(t *testing.T, s workSample) {
		before := s.read("marks")
		s.run("", "approvals", "respond", s.ids("approvals", "list")[0], "--answer", "yes").expect(t, s.code, s.result+`"yes"]`)
		if got := s.read("marks"); got != before+"last\n" || len(s.Model.Requests()) > 0 {
			t.Errorf("want only the last command after %q; got %q and %d requests", before, got, len(s.Model.Requests()))
		}
	})
}
