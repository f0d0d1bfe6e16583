package report

import (
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/trace"
)

func isLane(step *trace.Step) bool { return step.Task == "" }

func isFork(step *trace.Step) bool {
	return step.Handler == chains.Map || step.Handler == chains.Parallel
}

func hasFailed(step *trace.Step) bool {
	return step.Outcome == engine.Failed || step.Outcome == engine.Denied
}

// A tally counts all of a run, whatever the page leaves out.
type tally struct {
	steps, lanes, failedLanes int
	requests, calls, denied   int
	failures                  []failure
	// troubled holds the steps that failed or stopped short, and those around them.
	troubled map[*trace.Step]bool
}

// A failure is a failed step that no step inside it accounts for.
type failure struct{ step, lane *trace.Step }

func (t *tally) add(steps []*trace.Step, lane *trace.Step) (troubled bool) {
	for _, step := range steps {
		if isLane(step) {
			lane = step
			t.lanes++
			if hasFailed(step) {
				t.failedLanes++
			}
		} else {
			t.steps++
		}
		t.addEffects(step.Effects)
		known := len(t.failures)
		if t.add(step.Steps, lane) || step.Outcome != engine.Done && step.Outcome != engine.Cancelled {
			t.troubled[step], troubled = true, true
		}
		if hasFailed(step) && len(t.failures) == known {
			t.failures = append(t.failures, failure{step, lane})
		}
	}
	return troubled
}

func (t *tally) addEffects(effects []*trace.Effect) {
	for _, effect := range effects {
		switch {
		case effect.Verdict != nil:
			t.calls++
			if effect.Result != nil && effect.Result.Outcome == engine.Denied {
				t.denied++
			}
		case effect.Reply != nil, effect.Error != "":
			t.requests++
		}
	}
}

// follow adds the steps of one body to its trail.
func follow(trail chains.Trail, steps []*trace.Step) chains.Trail {
	if trail == nil {
		trail = chains.Trail{}
	}
	for _, step := range steps {
		visits := trail[step.Task]
		if visits == nil {
			visits = &chains.Visits{Next: map[string]int{}, Bodies: map[string]chains.Trail{}}
			trail[step.Task] = visits
		}
		visits.Count++
		switch {
		case hasFailed(step):
			visits.Failed++
			if step.Next != "" {
				visits.Recovered++
			}
		case step.Outcome == engine.Done:
			visits.Next[step.Next]++
		}
		followBodies(visits.Bodies, step)
	}
	return trail
}

func followBodies(bodies map[string]chains.Trail, step *trace.Step) {
	if !isFork(step) {
		bodies[""] = follow(bodies[""], step.Steps)
		return
	}
	for _, lane := range step.Steps {
		name := ""
		if step.Handler == chains.Parallel {
			name = lane.Label
		}
		bodies[name] = follow(bodies[name], lane.Steps)
	}
}

// A clock tells working time: it stands still between a run's passes.
type clock []trace.Span

func (c clock) at(t time.Time) (worked time.Duration) {
	for _, pass := range c {
		worked += max(min(t.Sub(pass.Started), pass.Ended.Sub(pass.Started)), 0)
	}
	return worked
}

func (c clock) total() (worked time.Duration) {
	for _, pass := range c {
		worked += max(pass.Ended.Sub(pass.Started), 0)
	}
	return worked
}

// span gives a step that has not ended all the time there was.
func (c clock) span(step *trace.Step) (start, end time.Duration) {
	start = c.at(step.Started)
	if step.Ended.IsZero() {
		return start, c.total()
	}
	return start, max(start, c.at(step.Ended))
}

func (c clock) took(step *trace.Step) time.Duration {
	start, end := c.span(step)
	return end - start
}
