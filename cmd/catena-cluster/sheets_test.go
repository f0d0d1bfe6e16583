//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestASheetComesBackFromACluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.startWorker()
	start := func(rows int, expr string) (id string) {
		sheet := "text;nr\n"
		for i := range rows {
			sheet += fmt.Sprintf("%s;%03d\n", strings.Repeat("x", 400), i) // enough to be sent in parcels
		}
		c.write("in.csv", sheet)
		c.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input", "concurrency": 1,
			"run": [{"id": "one", "handler": "eval", "expr": "`+expr+`"}]}]}`)
		return strings.TrimSpace(c.want(0, "", "run", "--chain", "chain.json", "--input", "@in.csv", "--input-type", "csv", "--detach"))
	}
	wantWritten := func(parts ...string) {
		t.Helper()
		for _, part := range parts {
			if got := c.read("out.csv"); !strings.Contains(got, part) {
				t.Errorf("%q is not in %q", part, strings.ReplaceAll(got, "xxxx", ""))
			}
		}
	}
	id := start(110, "{n: int(input.nr)}")
	c.want(2, "is the run's input", "resume", id, "--output", "in.csv")
	c.want(0, "", "resume", id, "--output", "out.csv")
	wantWritten("text;nr;n;error\n", "x;007;7;\n", "x;109;109;\n")

	for _, rows := range []int{40, 110} { // in the run's own workflow, and in pages
		c.want(1, fmt.Sprintf("30 of %d items are finished", rows), "resume", start(rows, "{n: 7 % (30 - int(input.nr))}"), "--output", "out.csv")
		wantWritten("x;026;3;\n", "divide by zero", "x;039;;not finished")
	}
}
