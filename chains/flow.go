package chains

import (
	"math/big"
	"slices"
	"strconv"
)

// A flow is the order in which the tasks of one body can run.
type flow struct {
	// groups are the tasks that can be reached, with those that lie on a
	// common loop together. Each group comes before all that it leads to.
	groups  [][]*stepDraft
	groupOf []int // by task index; -1 if no path leads to the task
	// earlier holds, for each group, a bit for every group that can run before it.
	earlier []big.Int
	// afterFailure says, for each group, that some path to it takes an on_failure edge.
	afterFailure []bool
	// leadsToRunner says, for each group, that some path from it comes to a task that runs tool calls.
	leadsToRunner []bool
	entrances     [][]entrance // by task index
}

// An entrance is an exit as seen from the task that it leads to.
type entrance struct {
	from   *stepDraft
	branch *Branch // nil for on_failure
}

// checkFlow runs the checks that follow the branches. The body around b has had them.
func (b *body) checkFlow() {
	if len(b.steps) == 0 {
		return
	}
	b.flow = newFlow(b.steps)
	b.checkReachable()
	b.checkLoops()
	b.inferInputs()
	b.findCallRunners()
	if b.outer == nil {
		b.checkVars()
	}
	for i := range b.steps {
		s := &b.steps[i]
		s.checkBranches()
		s.checkFields()
		s.checkSecrets()
		if s.isReached() {
			s.checkInput()
			s.checkSet()
			s.checkOver()
			s.checkCallsAreRun()
		}
	}
}

func newFlow(steps []stepDraft) *flow {
	f := &flow{groups: components(len(steps), []*stepDraft{&steps[0]}, (*stepDraft).liveExits)}
	f.groupOf = slices.Repeat([]int{-1}, len(steps))
	f.entrances = make([][]entrance, len(steps))
	for g, group := range f.groups {
		for _, s := range group {
			f.groupOf[s.index] = g
			for _, out := range s.liveExits() {
				if out.to != nil {
					f.entrances[out.to.index] = append(f.entrances[out.to.index], entrance{s, out.branch})
				}
			}
		}
	}
	f.afterFailure = make([]bool, len(f.groups))
	f.eachMove(func(from, to int, out exit) {
		f.afterFailure[to] = f.afterFailure[to] || f.afterFailure[from] || out.branch == nil
	})
	return f
}

// eachMove visits the exits within a group before those that leave it, so a
// fact about a group is whole before it is passed on.
func (f *flow) eachMove(visit func(from, to int, out exit)) {
	for g, group := range f.groups {
		for _, within := range []bool{true, false} {
			for _, s := range group {
				for _, out := range s.liveExits() {
					if out.to != nil && within == (f.groupOf[out.to.index] == g) {
						visit(g, f.groupOf[out.to.index], out)
					}
				}
			}
		}
	}
}

// liveExits leaves out the branches of a task that never succeeds.
func (s *stepDraft) liveExits() []exit {
	if s.Handler.alwaysFails() {
		return s.exits[len(s.Branches):]
	}
	return s.exits
}

func (s *stepDraft) isReached() bool { return s.flow.groupOf[s.index] >= 0 }

// follows reports whether some path leads through another task of the body to this one.
func (s *stepDraft) follows(other *stepDraft) bool {
	f := s.flow
	if !s.isReached() || !other.isReached() {
		return false
	}
	if f.earlier == nil {
		f.earlier = make([]big.Int, len(f.groups))
		f.eachMove(func(from, to int, _ exit) {
			set := &f.earlier[to]
			set.SetBit(set.Or(set, &f.earlier[from]), from, 1)
		})
	}
	return f.earlier[f.groupOf[s.index]].Bit(f.groupOf[other.index]) == 1
}

// components is Tarjan's search for the strongly connected components among
// the tasks that the roots lead to. It gives them in topological order.
func components(tasks int, roots []*stepDraft, exits func(*stepDraft) []exit) (groups [][]*stepDraft) {
	number, done := make([]int, tasks), tasks+1
	var stack []*stepDraft
	var visit func(s *stepDraft) int
	visit = func(s *stepDraft) int {
		if number[s.index] != 0 {
			return number[s.index]
		}
		stack = append(stack, s)
		low := len(stack)
		number[s.index] = low
		for _, out := range exits(s) {
			if out.to != nil {
				low = min(low, visit(out.to))
			}
		}
		if low == number[s.index] {
			groups, stack = append(groups, slices.Clone(stack[low-1:])), stack[:low-1]
			for _, member := range groups[len(groups)-1] {
				number[member.index] = done
			}
			return done
		}
		return low
	}
	for _, root := range roots {
		visit(root)
	}
	slices.Reverse(groups)
	return groups
}

// checkReachable reports the first task of each part that is cut off, and counts the rest.
func (b *body) checkReachable() {
	var lost []*stepDraft
	for i := range b.steps {
		if s := &b.steps[i]; !s.isReached() && b.byID[s.ID] == s {
			lost = append(lost, s)
		}
	}
	if lost == nil {
		return
	}
	covered := make([]bool, len(b.steps))
	var cover func(s *stepDraft) int
	cover = func(s *stepDraft) (count int) {
		if s == nil || s.isReached() || covered[s.index] {
			return 0
		}
		covered[s.index] = true
		for _, out := range s.liveExits() {
			count += cover(out.to)
		}
		return count + 1
	}
	for _, group := range components(len(b.steps), lost, (*stepDraft).liveExits) {
		if count := cover(group[0]); count > 0 {
			group[0].reportUnreachable(count - 1)
		}
	}
}

func (s *stepDraft) reportUnreachable(behind int) {
	hint := "branch to it from another task, or remove it"
	if before := &s.steps[s.index-1]; len(before.Branches) == 0 && !before.Handler.alwaysFails() {
		hint = "tasks do not run in file order: give " + strconv.Quote(before.ID) + ` "next": ` + strconv.Quote(s.ID) + ", or remove this one"
	}
	report := s.warnf
	if s.needsAllReached {
		report = s.errorf
	}
	switch behind {
	case 0:
		report(s.pointer+"/id", hint, "the task %q is unreachable", s.ID)
	case 1:
		report(s.pointer+"/id", hint, "the task %q is unreachable, and so is the one that it leads to", s.ID)
	default:
		report(s.pointer+"/id", hint, "the task %q is unreachable, and so are %d that it leads to", s.ID, behind)
	}
}
