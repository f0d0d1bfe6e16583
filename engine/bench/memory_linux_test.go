package bench

import (
	"fmt"
	"os"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// storeMap stores a run that calls a tool for each of n items, and then fails unless the file "ready" is there.
func storeMap(r rig, n int) (run string) {
	r.write("chain.json", fmt.Sprintf(`{"tasks": [{"id": "each", "handler": "map", "over": "1..%d", "concurrency": 16, "next": "read",
	  "run": [{"id": "say", "handler": "tools", "tools": {"name": "echo", "args_expr": "{input: string(input)}"}}]},
	  {"id": "read", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "ready"}}}]}`, n))
	home := session.OpenAt(r.home)
	s, err := home.NewSession(session.Options{Dir: r.dir, Chain: "chain.json", Auto: true})
	check(r.B, err)
	result, err := s.Run(r.Context(), "")
	if result.Outcome != engine.Failed || result.Run == "" {
		r.Fatalf("the run is %s: %v", result.Outcome, err)
	}
	check(r.B, s.Close())
	check(r.B, home.Close())
	return result.Run
}

// mapResumed resumes a copy of the home each time, since a run that is done cannot be resumed again.
func mapResumed(r rig, n int) cost {
	run := storeMap(r, n)
	r.write("ready", "Resumed.")
	copied := r.TempDir() + string(os.PathSeparator) + "home"
	const script = `rm -rf "$1" && cp -a "$CATENA_HOME" "$1" && CATENA_HOME=$1 exec "$0" resume "$2"`
	return r.measure("Resumed.", 1, "", "sh", "-c", script, r.catena, copied, run)
}

func mapDrawn(r rig, n int) cost {
	return r.measure("</html>", 1, "", r.catena, "runs", "show", storeMap(r, n), "--html")
}

func mapAsJSON(r rig, n int) cost {
	return r.measure(`"label"`, n, "", r.catena, "runs", "show", storeMap(r, n), "--json")
}

// loopRounds makes a longer text in each round, so its time is meant to grow with the square of n.
func loopRounds(r rig, n int) cost {
	r.write("chain.json", fmt.Sprintf(`{"tasks": [{"id": "a", "handler": "eval", "expr": "text(previous_output ?? '') + repeat('x', 500)",
	  "transition": {"branches": [{"operator": "edge_traversed_at_least", "edge": "a->a", "when": "%d", "goto": "end"}, {"operator": "default", "goto": "a"}]}}]}`, n-1))
	return r.measure("x", 500*n, "", r.catena, "run", "--chain", "chain.json")
}

func batchLines(r rig, n int) cost {
	var batch strings.Builder
	for i := range n {
		fmt.Fprintf(&batch, "%09d%s\n", i, strings.Repeat(" word", 110))
	}
	r.write("batch.txt", batch.String())
	r.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input", "run": [{"id": "length", "handler": "eval", "expr": "len(input)"}]}]}`)
	return r.measure("559", n, "", r.catena, "run", "--chain", "chain.json", "--input", "@batch.txt", "--input-type", "lines")
}
