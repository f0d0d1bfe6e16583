package chains

import (
	"slices"
	"strings"
)

// ReadsThink reports whether the run variable "think" says how much some task's model reasons.
func (g *Graph) ReadsThink() bool {
	return slices.ContainsFunc(g.ModelTasks(), func(t *Task) bool {
		_, hidden := t.Graph.Var("think")
		return !hidden && strings.Contains(strings.ReplaceAll(t.Model.Think.String(), " ", ""), "var:think")
	})
}
