package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// maxSteps ends a loop that has no bound of its own.
const maxSteps = 10_000

// Input is what a run starts from.
type Input struct {
	// Value is a string, a [*History], or anything that [chains.DecodeJSON] gives.
	Value any
}

// Output is what a finished run gives.
type Output struct {
	Value any
	// Text is the value for a person: of a history, the run's last answer; JSON if it has no text.
	Text string
	// Shown says that Text has already reached the person as the answer.
	Shown bool
	// Stop says why the last model reply ended early, if it did.
	Stop llm.Stop
}

// Run runs a chain to its end. An error is a [*Failure] or a [*Halt], possibly wrapped.
func Run(host Host, graph *chains.Graph, input Input) (Output, error) {
	if err := requireSettings(host, graph); err != nil {
		return Output{}, err
	}
	f := newFrame(graph, "", input.Value)
	f.top = true
	value, err := f.run(host, graph.Tasks)
	if err != nil {
		return Output{}, err
	}
	out := Output{Value: value, Text: finalText(input.Value, value), Stop: f.stop}
	out.Shown = strings.TrimSpace(out.Text) == strings.TrimSpace(f.shown)
	return out, nil
}

func requireSettings(host Host, graph *chains.Graph) error {
	if len(graph.RequiredSettings) == 0 {
		return nil
	}
	at := Address("").part("settings")
	setting, err := host.Begin(at, chains.NeedSettings)
	for _, name := range graph.RequiredSettings {
		if err == nil && setting.Settings[name] == "" {
			err = fmt.Errorf("the chain reads {{var:%s}}, which is not set: run `catena config set default-%s VALUE`",
				name, strings.ReplaceAll(name, "_", "-"))
		}
	}
	return failedAt(at, err)
}

func finalText(input, output any) string {
	history, ok := output.(*History)
	if !ok {
		return chains.Text(output)
	}
	answer := history.last(llm.Assistant)
	if given, ok := input.(*History); answer == nil || ok && slices.Contains(given.Messages, answer) {
		return ""
	}
	return answer.Content
}

// A frame is one run of a list of tasks.
type frame struct {
	graph *chains.Graph
	at    Address
	scope chains.Scope
	// top marks the chain's own tasks, whose messages join the conversation.
	top bool

	instruction string // of the latest chat task that had one
	shown       string // the latest text shown as the answer
	stop        llm.Stop
	afterTool   bool // the previous output is a tool's result
	repeats     repeatGuard
}

func newFrame(graph *chains.Graph, at Address, input any) *frame {
	return &frame{graph: graph, at: at, scope: chains.Scope{
		Input: input,
		Tasks: map[string]any{},
		Edges: map[chains.Edge]int{},
	}}
}

func (f *frame) run(host Host, tasks []*chains.Task) (any, error) {
	var (
		visits  = map[*chains.Task]int{}
		value   = f.scope.Input
		handled error // the failure that led to this task
		s       step
	)
	for task, steps := tasks[0], 0; task != nil; steps++ {
		visits[task]++
		s = step{frame: f, host: host, task: task, at: f.at.step(task.ID, visits[task])}
		if steps == maxSteps {
			return nil, fatal(s.at, fmt.Errorf("%w: the budget of %d steps ran out at task %q", ErrStuck, maxSteps, task.ID))
		}
		move, err := s.visit(value)
		if err != nil {
			return nil, after(handled, inTask(task.ID, err))
		}
		if move.failure == nil {
			handled = nil
		} else if handled == nil {
			handled = inTask(task.ID, move.failure)
		}
		f.scope.Tasks[task.ID] = move.value
		f.scope.Previous, f.scope.HasPrevious = move.value, true
		f.afterTool = task.Handler == chains.Tools
		if move.next != nil {
			f.scope.Edges[chains.Edge{From: task.ID, To: move.next.ID}]++
		}
		if value = move.value; move.failure != nil {
			value = withNotice(value, task.ID, move.failure)
		}
		task = move.next
	}
	return value, nil
}
