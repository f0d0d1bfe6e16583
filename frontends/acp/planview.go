package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// A planView is the editor's checklist: a workflow's steps, and then the agent's tasks.
type planView struct {
	run   string
	steps []session.Stage
	// status is that of each step that has been reached.
	status map[string]sdk.PlanEntryStatus
	// ahead is the index from which the steps not reached are still to come.
	ahead  int
	visits int
	tasks  []engine.Todo
	unsent bool
}

func stepName(step session.Stage) string {
	if step.Description == "" {
		return headline(step.Task)
	}
	return headline(step.Task + ": " + step.Description)
}

func (p *planView) entries() (entries []sdk.PlanEntry) {
	for i, step := range p.steps {
		status, reached := p.status[step.Task]
		if !reached {
			status = sdk.PlanEntryStatusPending
		}
		if reached || i >= p.ahead {
			entries = append(entries, planEntry(stepName(step), status))
		}
	}
	for _, task := range p.tasks {
		entries = append(entries, planEntry(oneLine(task.Content), sdk.PlanEntryStatus(task.Status)))
	}
	return entries
}

func planEntry(line string, status sdk.PlanEntryStatus) sdk.PlanEntry {
	return sdk.PlanEntry{Content: escapeMarkdown(line), Priority: sdk.PlanEntryPriorityMedium, Status: status}
}

// planChanged sends the view, except that a replay and a long loop send only its last state.
func (t *transcript) planChanged() {
	if t.plan.unsent = true; t.origin == live && t.plan.visits <= maxStepCards {
		t.sendPlan()
	}
}

func (t *transcript) sendPlan() {
	if t.plan.unsent {
		t.plan.unsent = false
		t.send(sdk.UpdatePlan(t.plan.entries()...))
	}
}

// planRun replaces the last workflow's steps with those of a run, if it has any.
func (t *transcript) planRun(run string) {
	old := t.plan
	if run == old.run {
		return
	}
	t.stepCards = 0
	t.plan = planView{run: run, steps: t.outline(run), unsent: old.unsent}
	switch {
	case len(t.plan.steps) > 0:
		t.plan.status = map[string]sdk.PlanEntryStatus{}
	case len(old.steps) > 0:
		t.planChanged()
	default:
		t.plan.tasks = old.tasks
	}
}

// planStep marks a step as under way, if it is one of the workflow's own.
func (t *transcript) planStep(e engine.StepStarted) (_ session.Stage, listed bool) {
	i := t.plan.index(e.At, e.Task)
	if i < 0 {
		return session.Stage{}, false
	}
	t.plan.status[e.Task], t.plan.ahead = sdk.PlanEntryStatusInProgress, i
	t.plan.visits++
	t.planChanged()
	return t.plan.steps[i], true
}

func (p *planView) index(at engine.Address, task string) int {
	if at.Parent() != "" {
		return -1
	}
	return slices.IndexFunc(p.steps, func(s session.Stage) bool { return s.Task == task })
}

func (t *transcript) stepEnded(j *job, e engine.StepEnded) {
	if e.Outcome == engine.Waiting {
		return
	}
	t.endJob(j, e.Outcome, e.Error)
	if t.plan.index(e.At, e.Task) >= 0 {
		// The protocol has no failed entry: a step that stopped the run stays to be done.
		if t.plan.status[e.Task] = sdk.PlanEntryStatusCompleted; e.Outcome != engine.Done && e.Next == "" {
			t.plan.status[e.Task] = sdk.PlanEntryStatusPending
		}
		t.plan.unsent = true
	}
}

// planEnded drops the steps that a finished run did not take.
func (t *transcript) planEnded(outcome engine.Outcome) {
	if outcome == engine.Done && len(t.plan.steps) > 0 {
		t.plan.ahead, t.plan.unsent = len(t.plan.steps), true
	}
}
