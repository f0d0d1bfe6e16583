package chains

import (
	"slices"
	"strings"
)

// noLabel lets a model that is held to a route's labels choose its default branch.
const noLabel = "none of these"

// Labels gives what the model of a route may answer, and the default branch if there is one.
func (t *Task) Labels() (labels []string, fallback *Branch) {
	labelled := map[*Task]bool{}
	for i, branch := range t.Branches {
		switch {
		case branch.Operator == Default:
			fallback = &t.Branches[i]
		case branch.Operator == Equals && strings.TrimSpace(branch.When) != "" && !slices.Contains(labels, branch.When):
			labels, labelled[branch.Goto] = append(labels, branch.When), true
		}
	}
	if len(labels) > 0 && fallback != nil && !labelled[fallback.Goto] && !slices.Contains(labels, noLabel) {
		labels = append(labels, noLabel)
	}
	return labels, fallback
}
