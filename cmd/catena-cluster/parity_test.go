//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"

	"github.com/catena/catena/cmd/internal/cli"
)

const testdata = "../../frontends/temporal/testdata"

// cramped has workflows continue as new after a few events, and not after thousands.
var cramped = []string{"--dynamic-config-value", "limit.historyCount.suggestContinueAsNew=8"}

func TestBothProgramsGiveTheSame(t *testing.T) {
	t.Parallel()
	c := newCluster(t, cramped...)
	local := filepath.Join(c.root, "catena")
	if output, err := exec.Command("go", "build", "-o", local, "../catena").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	c.check(os.CopyFS(c.project, os.DirFS(testdata+"/chains")))
	chains, _ := filepath.Glob(filepath.Join(c.project, "*.json"))
	c.startWorker("--auto")

	type sight struct {
		result
		marks    string
		requests int
	}
	see := func(p *process, before int) sight {
		seen := sight{p.wait(patience), c.read("marks"), len(c.model.Requests()) - before}
		c.write("marks", "")
		// What follows the error is each program's own way on.
		seen.stderr, _, _ = strings.Cut(strings.Replace(seen.stderr, "catena-cluster:", "catena:", 1), "To go on")
		seen.stderr, _, _ = strings.Cut(seen.stderr, " again: catena")
		return seen
	}
	for _, chain := range chains {
		before := len(c.model.Requests())
		want := see(c.startProgram(local, "run", "--auto", "--chain", filepath.Base(chain)), before)
		got := see(c.start("run", "--in-flight", "2", "--chain", filepath.Base(chain)), before+want.requests)
		if got != want || !slices.Contains([]int{cli.ExitDone, cli.ExitFailed, cli.ExitIncomplete}, got.code) {
			t.Errorf("%s on the cluster\n%+v\nlocally\n%+v", filepath.Base(chain), got, want)
		}
	}
	continued := map[string]bool{}
	for _, w := range c.workflows() {
		continued[w.Type.Name] = continued[w.Type.Name] || w.Status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW
	}
	if !continued["catena.run"] || !continued["catena.page"] {
		t.Errorf("only these continued as new: %v", continued)
	}
}
