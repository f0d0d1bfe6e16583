package chaintest

import (
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/redact"
)

// An exported test has marks in place of secrets. In what it expects, a mark stands for any text.

// holds is [strings.Contains] for a part that may have marks.
func holds(text, part string) bool {
	anything := redact.Mark("anything")
	return redact.Fits(anything+part+anything, " "+text+" ")
}

func hasMark(value any) bool { return redact.Marks(string(encode(value))) != nil }

// takingMarks returns the graph with no schema for the variables that hold a mark, which would not fit it.
func takingMarks(graph *chains.Graph, vars map[string]any) *chains.Graph {
	if !hasMark(vars) {
		return graph
	}
	lenient := *graph
	lenient.Vars = slices.Clone(graph.Vars)
	for i, v := range lenient.Vars {
		if hasMark(vars[v.Name]) {
			lenient.Vars[i].Schema = nil
		}
	}
	return &lenient
}
