package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// A checklist is what the protocol calls a plan: a workflow's steps, and then the agent's tasks.
type checklist struct {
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

func (c *checklist) entries() (entries []sdk.PlanEntry) {
	for i, step := range c.steps {
		status, reached := c.status[step.Task]
		if !reached {
			status = sdk.PlanEntryStatusPending
		}
		if reached || i >= c.ahead {
			entries = append(entries, planEntry(stepName(step), status))
		}
	}
	for _, task := range c.tasks {
		entries = append(entries, planEntry(oneLine(task.Content), sdk.PlanEntryStatus(task.Status)))
	}
	return entries
}

func planEntry(line string, status sdk.PlanEntryStatus) sdk.PlanEntry {
	return sdk.PlanEntry{Content: escapeMarkdown(line), Priority: sdk.PlanEntryPriorityMedium, Status: status}
}

// checklistChanged sends the view, except that a replay and a long loop send only its last state.
func (t *transcript) checklistChanged() {
	if t.checklist.unsent = true; t.origin == live && t.checklist.visits <= maxStepCards {
		t.sendChecklist()
	}
}

func (t *transcript) sendChecklist() {
	if t.checklist.unsent {
		t.checklist.unsent = false
		t.send(sdk.UpdatePlan(t.checklist.entries()...))
	}
}

// listRun replaces the last workflow's steps with those of a run, if it has any.
func (t *transcript) listRun(run string) {
	old := t.checklist
	if run == old.run {
		return
	}
	t.stepCards, t.agents = 0, 0
	t.checklist = checklist{run: run, steps: t.outline(run), unsent: old.unsent}
	switch {
	case len(t.checklist.steps) > 0:
		t.checklist.status = map[string]sdk.PlanEntryStatus{}
	case len(old.steps) > 0:
		t.checklistChanged()
	default:
		t.checklist.tasks = old.tasks
	}
}

// markStep marks a step as under way, if it is one of the workflow's own.
func (t *transcript) markStep(e engine.StepStarted) (_ session.Stage, listed bool) {
	i := t.checklist.index(e.At, e.Task)
	if i < 0 {
		return session.Stage{}, false
	}
	t.checklist.status[e.Task], t.checklist.ahead = sdk.PlanEntryStatusInProgress, i
	t.checklist.visits++
	t.checklistChanged()
	return t.checklist.steps[i], true
}

func (c *checklist) index(at engine.Address, task string) int {
	if at.Parent() != "" {
		return -1
	}
	return slices.IndexFunc(c.steps, func(s session.Stage) bool { return s.Task == task })
}

func (t *transcript) stepEnded(j *job, e engine.StepEnded) {
	if e.Outcome == engine.Waiting {
		return
	}
	t.endJob(j, e.Outcome, e.Error)
	if t.checklist.index(e.At, e.Task) >= 0 {
		// The protocol has no failed entry: a step that stopped the run stays to be done.
		if t.checklist.status[e.Task] = sdk.PlanEntryStatusCompleted; e.Outcome != engine.Done && e.Next == "" {
			t.checklist.status[e.Task] = sdk.PlanEntryStatusPending
		}
		t.checklist.unsent = true
	}
}

// closeChecklist drops the steps that a finished run did not take.
func (t *transcript) closeChecklist(outcome engine.Outcome) {
	if outcome == engine.Done && len(t.checklist.steps) > 0 {
		t.checklist.ahead, t.checklist.unsent = len(t.checklist.steps), true
	}
}
