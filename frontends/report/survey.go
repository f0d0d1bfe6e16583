package report

import (
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/trace"
)

func isLane(step *trace.Step) bool { return step.Task == "" }

func isFork(step *trace.Step) bool {
	return step.Handler.Forks()
}

func hasFailed(step *trace.Step) bool {
	return step.Outcome == engine.Failed || step.Outcome == engine.Denied
}

// maxListed is how many failures a page lists.
const maxListed = 10

// A tally counts all of a run, whatever the page leaves out.
type tally struct {
	run                       *trace.Trace
	steps, lanes, failedLanes int
	requests, calls, denied   int
	failures                  int
	listed                    []failure // the first few
	// troubled holds the steps that failed or stopped short, and those around them.
	troubled map[engine.Address]bool
	trail    chains.Trail
}

// A failure is a failed step that no step inside it accounts for.
type failure struct{ step, lane *trace.Step }

// survey opens every step of a run, once.
func survey(run *trace.Trace) *tally {
	t := &tally{run: run, troubled: map[engine.Address]bool{}, trail: chains.Trail{}}
	t.add(run.Steps, nil, following(t.trail))
	return t
}

func (t *tally) add(steps []*trace.Step, lane *trace.Step, follow follower) (troubled bool) {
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
		opened, known := t.run.Open(step), t.failures
		t.addEffects(opened.Effects)
		troubledInside := t.add(opened.Steps, lane, follow(step))
		if troubledInside || step.Outcome != engine.Done && step.Outcome != engine.Cancelled {
			t.troubled[step.At], troubled = true, true
		}
		if hasFailed(step) && t.failures == known {
			t.failures++
			if len(t.listed) < maxListed {
				t.listed = append(t.listed, failure{step, lane})
			}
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

// A follower adds a step to a trail, and gives the follower of the steps inside it.
type follower func(*trace.Step) follower

// following gives the follower of the steps of one body.
func following(trail chains.Trail) follower {
	return func(step *trace.Step) follower {
		visits := visit(trail, step)
		if !isFork(step) {
			return following(bodyOf(visits, ""))
		}
		return func(lane *trace.Step) follower {
			if step.Handler == chains.Parallel {
				return following(bodyOf(visits, lane.Label))
			}
			return following(bodyOf(visits, ""))
		}
	}
}

func visit(trail chains.Trail, step *trace.Step) *chains.Visits {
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
	return visits
}

func bodyOf(visits *chains.Visits, name string) chains.Trail {
	if visits.Bodies[name] == nil {
		visits.Bodies[name] = chains.Trail{}
	}
	return visits.Bodies[name]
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
