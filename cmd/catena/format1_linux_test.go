package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// The sample's records and trust name this folder, so it is laid out there unchanged.
const workSampleRoot = "/tmp/catena-sample-work"

// The sample's open questions, and its run that has finished.
const (
	sampleQuestion    = "zbobnkwhutdt"
	sampleWrite       = "lqcwny4usdwe"
	sampleFinishedRun = "q3jyhbdezpes"
)

// newWorkSample gives the user of testdata/home-v1-work, whose model would refuse any request.
func newWorkSample(t *testing.T) *sandbox {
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
	err := errors.Join(os.RemoveAll(workSampleRoot), os.CopyFS(workSampleRoot, os.DirFS("testdata/home-v1-work")), os.Mkdir(s.Project+"/.git", 0o700))
	if err != nil {
		t.Fatal(err)
	}
	s.mustRun("backend", "add", "mock", "--replace", "--type", "openai", "--url", s.Model.URL+"/v1")
	return s
}

func TestAWriteThatWaitedInFormat1IsMade(t *testing.T) {
	s := newWorkSample(t)
	s.mustRun("approvals", "respond", sampleWrite, "--approve")
	if got := s.read("notes.txt"); got != "new\n" {
		t.Errorf("notes.txt holds %q", got)
	}
}

func TestAProjectTrustedInFormat1StaysTrusted(t *testing.T) {
	s := newWorkSample(t)
	before := s.read("hooked")
	s.mustRun("run", "--chain", s.write("nothing.json", `{"tasks": [{"id": "a", "handler": "noop"}]}`))
	if got := s.read("hooked"); got != before+"hook\n" {
		t.Errorf("want one more run of the project's hook after %q, and got %q", before, got)
	}
}

func TestARuleSavedInFormat1KeepsItsMeaning(t *testing.T) {
	s := newWorkSample(t)
	explain := []string{"policy", "explain", "write_file", "--args", `{"path": "docs/a.txt", "content": ""}`}
	s.run("", explain...).expect(t, 0, "approve")
	s.Project = filepath.Join(s.Project, "sub") // where it was saved
	s.run("", explain...).expect(t, 0, "allow")
}

func TestARunThatFinishedInFormat1ShowsItsResult(t *testing.T) {
	s := newWorkSample(t)
	s.run("", "runs", "show", sampleFinishedRun).expect(t, 0, `["the first half",3,[2],"one","earlier"]`)
}

// Each of its finished steps would fail, or go another way, if it ran today.
func TestARunThatWaitedInFormat1FinishesAndRepeatsNothing(t *testing.T) {
	s := newWorkSample(t)
	before := s.read("marks")
	s.run("", "approvals", "respond", sampleQuestion, "--answer", "yes").expect(t, 4, `["the first half",3,[2],"one","yes"]`, "1 of 2 items failed")
	if got := s.read("marks"); got != before+"last\n" || len(s.Model.Requests()) > 0 {
		t.Errorf("want only the last command after %q; got %q and %d requests", before, got, len(s.Model.Requests()))
	}
}
