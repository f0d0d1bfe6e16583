package main

import (
	"encoding/json"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestARunShowsItsCommandsShellLines(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("done"))
	s.write(".catena/commands/job.md", "Got !`echo abc | tr a-z A-Z`")
	s.mustRun("trust")
	s.mustRun("run", "--auto", "/job")
	var runs []struct{ ID string }
	if err := json.Unmarshal([]byte(s.mustRun("runs", "list", "--json")), &runs); err != nil || len(runs) != 1 {
		t.Fatalf("the runs are %v, %v", runs, err)
	}
	wantIn(t, s.mustRun("runs", "show", runs[0].ID), "(shell line)")
	var shown struct {
		Steps []struct {
			Outcome string
			Effects []struct{ Result json.RawMessage }
		}
	}
	if err := json.Unmarshal([]byte(s.mustRun("runs", "show", runs[0].ID, "--json")), &shown); err != nil || len(shown.Steps) < 2 || len(shown.Steps[0].Effects) != 1 {
		t.Fatalf("the steps are %+v, %v", shown.Steps, err)
	}
	wantEqual(t, "the line's outcome", shown.Steps[0].Outcome, "done")
	wantIn(t, string(shown.Steps[0].Effects[0].Result), "ABC")
}
