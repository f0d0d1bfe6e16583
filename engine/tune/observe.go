package tune

import (
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/trace"
)

// A visit is what a task put to a model, and its answer, which is nil if the task failed.
type visit struct {
	question string
	answer   any
}

// An observation is the inside of a case's run, with its secrets hidden.
type observation struct {
	eval.Case
	visits map[*chains.Task][]visit
	// scope has the run's variables, and the outputs of its top-level tasks.
	scope chains.Scope
}

func (t *tuner) observe(cases []eval.Case) (seen []observation, _ error) {
	for _, c := range cases {
		o, known := t.observed[c.Run]
		if !known {
			run, err := t.traces.Trace(c.Run)
			if err != nil {
				return nil, err
			}
			run.LoadValues(func(engine.Address) bool { return true }, func(_ engine.Address, value any) any { return value })
			o = observation{c, map[*chains.Task][]visit{}, chains.Scope{Input: c.Row.Input, Vars: run.Vars, Tasks: map[string]any{}}}
			o.read(run, run.Steps, t.graph.Tasks)
			if err := run.Err(); err != nil {
				return nil, err
			}
			t.observed[c.Run] = o
		}
		seen = append(seen, o)
	}
	return seen, nil
}

// read follows the steps that one list of tasks made. Every draft has the original's tasks.
func (o observation) read(run *trace.Trace, steps []*trace.Step, tasks []*chains.Task) {
	for _, step := range steps {
		at := slices.IndexFunc(tasks, func(task *chains.Task) bool { return task.ID == step.Task })
		if at < 0 || step.At.UnderPart() {
			continue
		}
		task, opened := tasks[at], run.Open(step)
		if step.At.Parent() == "" {
			o.scope.Tasks[task.ID] = opened.Output
		}
		if task.AsksModel() && opened.Input != nil {
			o.visits[task] = append(o.visits[task], visit{chains.Text(opened.Input), answerOf(task, opened)})
		}
		if task.Handler == chains.Chain {
			o.read(run, opened.Steps, task.Body.Tasks)
			continue
		}
		for _, lane := range opened.Steps {
			if body := bodyOf(task, lane.At); body != nil {
				o.read(run, run.Open(lane).Steps, body.Tasks)
			}
		}
	}
}

func bodyOf(task *chains.Task, lane engine.Address) *chains.Body {
	name, _ := lane.LaneName()
	if at := slices.IndexFunc(task.Lanes, func(l chains.Lane) bool { return l.Name == name }); at >= 0 {
		return task.Lanes[at].Body
	}
	return task.Body
}

func answerOf(task *chains.Task, step *trace.Step) any {
	if step.Outcome != engine.Done {
		return nil
	}
	if task.Handler != chains.Route {
		return step.Output
	}
	// A route hands its input on, so its label is only in the reply.
	labels, _ := task.Labels()
	for _, effect := range slices.Backward(step.Effects) {
		if effect.Reply == nil {
			continue
		}
		reply := strings.Trim(effect.Reply.Message.Content, "\"*. \r\n")
		if at := slices.IndexFunc(labels, func(label string) bool { return strings.EqualFold(label, reply) }); at >= 0 {
			return labels[at]
		}
		break
	}
	return nil
}
