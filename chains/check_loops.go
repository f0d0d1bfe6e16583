package chains

import (
	"fmt"
	"slices"
)

// checkLoops warns of each loop that only the default limit on steps is sure to end.
func (b *body) checkLoops() {
	if budget := b.graph.Budget; budget.Steps > 0 || budget.Time > 0 {
		return
	}
	free := make([][]exit, len(b.steps))
	var roots []*stepDraft
	for _, group := range b.flow.groups {
		canLeave := slices.ContainsFunc(group, (*stepDraft).leavesLoop)
		for _, s := range group {
			if free[s.index] = s.liveExits(); canLeave {
				free[s.index] = s.unboundedExits()
			}
		}
		roots = append(roots, group...)
	}
	for _, loop := range components(len(b.steps), roots, func(s *stepDraft) []exit { return free[s.index] }) {
		if !slices.ContainsFunc(loop, (*stepDraft).spendsBudget) {
			reportLoop(loop, free)
		}
	}
}

// reportLoop points at an exit that leads back to the first of the tasks, if there is one.
func reportLoop(tasks []*stepDraft, free [][]exit) {
	first := tasks[0]
	for _, s := range tasks {
		back := slices.IndexFunc(free[s.index], func(out exit) bool { return out.to == first })
		if back < 0 {
			continue
		}
		ids := make([]string, len(tasks))
		for i, task := range tasks {
			ids[i] = task.ID
		}
		hint := fmt.Sprintf(`give %q a first branch such as {"operator": "edge_traversed_at_least", "edge": %q, "when": "10", "goto": "end"}, or give the chain a "budget"`,
			first.ID, s.ID+"->"+first.ID)
		if free[s.index][back].branch == nil {
			hint = `use "retry_on_failure", or give the chain a "budget"`
		}
		s.warnf(s.pointer+free[s.index][back].field, hint, "the loop through %s has no bound", quoted(ids))
		return
	}
}

func (s *stepDraft) leavesLoop() bool {
	return s.Handler == Ask || slices.ContainsFunc(s.liveExits(), func(out exit) bool { return out.to == nil || !s.sharesLoop(out.to) }) ||
		len(s.Branches) == 0 && !s.Handler.alwaysFails()
}

func (s *stepDraft) sharesLoop(other *stepDraft) bool {
	return s.flow.groupOf[s.index] == s.flow.groupOf[other.index]
}

// unboundedExits are those that no count, and no test of the author's own, stands in front of.
func (s *stepDraft) unboundedExits() (free []exit) {
	if s.Handler == Ask { // a person can decline
		return nil
	}
	bounded := false
	for _, out := range s.liveExits() {
		bounded = bounded || out.branch != nil && s.testsProgress(out)
		if !bounded || out.branch == nil {
			free = append(free, out)
		}
		if branch := out.branch; branch != nil && branch.Operator == EdgeTaken && s.moves[branch.Edge] {
			bounded = bounded || s.sharesLoop(s.byID[branch.Edge.From]) && s.sharesLoop(s.byID[branch.Edge.To])
		}
	}
	return free
}

// testsProgress reports whether a branch looks at something that changes from
// round to round, other than what a model chooses to say.
func (s *stepDraft) testsProgress(out exit) bool {
	switch out.branch.Operator {
	case Default, EdgeTaken:
		return false
	case If:
		return out.condition == nil || out.condition.needs&NeedClock != 0 ||
			slices.ContainsFunc(out.condition.reads, func(read *access) bool {
				return read.name == "output" && !s.speaksForModel() || read.name == "previous_output" || read.name == "last_error"
			}) ||
			slices.ContainsFunc(out.condition.tasks, func(read *access) bool {
				source := s.byID[read.name]
				return source == nil || s.sharesLoop(source) && !source.speaksForModel()
			})
	default:
		return s.Handler == Eval || s.Handler == Tools && s.OutputTemplate != nil
	}
}

func (t *Task) speaksForModel() bool { return t.AsksModel() || t.Handler == ExecuteToolCalls }

func (s *stepDraft) spendsBudget() bool {
	budget, hasBody := s.graph.Budget, s.Body != nil || s.Lanes != nil
	return (budget.Tokens > 0 || budget.USD > 0) && (hasBody || s.AsksModel()) ||
		budget.ToolCalls > 0 && (hasBody || s.Handler.CallsTools())
}
