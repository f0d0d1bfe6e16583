package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// Input is what a run starts from.
type Input struct {
	// Value is a string, a [*History], or anything that [chains.DecodeJSON] gives.
	Value any
	// Vars are the chain's variables. Those left out get their defaults.
	Vars     map[string]any
	Features Features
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
	// Failures are those that maps have collected. With any, the value is incomplete.
	Failures Shortfalls
}

// Run runs a chain to its end. An error is a [*Failure] or a [*Halt], possibly wrapped.
func Run(host Host, graph *chains.Graph, input Input) (Output, error) {
	vars, err := graph.BindVars(input.Vars)
	if err != nil {
		return Output{}, &Failure{Err: err}
	}
	f := newFrame(graph, "", input.Value)
	f.top, f.chatShow, f.meter, f.scope.Vars = true, chains.ShowAnswer, input.Features.outerMeter(), vars
	f.features, f.root = &input.Features, graph
	f.meter = f.meterFor(graph)
	f.urls.giveChain(graph)
	f.urls.give(vars)
	f.urls.giveInput(input.Value)
	f.inputFromModel = f.urls.modelSpoke
	if history, ok := input.Value.(*History); ok && input.Features.Conversation {
		marked := *history
		f.epoch, marked.epoch, f.scope.Input = 1, 1, &marked
		f.turnPrompt = history.last(llm.User)
	}
	value, err := f.runTurn(host)
	if err == nil {
		err = f.checkEnd(host, value)
	}
	if err != nil {
		return Output{Stop: stopOf(err)}, explained(err)
	}
	text := finalText(input.Value, value)
	return Output{Value: value, Text: text, Shown: f.hasShown(text), Stop: f.stop, Failures: f.shortfalls.withFailures()}, nil
}

// EndOf gives the event that closes a run, from what [Run] returned.
func EndOf(output Output, err error) RunEnded {
	ended := RunEnded{Outcome: OutcomeOf(err)}
	if ended.Outcome == Failed {
		ended.Error = err.Error()
		if failure, ok := errors.AsType[*Failure](err); ok {
			ended.At = failure.At
		}
		if spent, ok := errors.AsType[BudgetError](err); ok {
			ended.Budget = spent.SpentBudget
		}
	}
	if err != nil {
		return ended
	}
	ended.Text, ended.Shown, ended.Failures = output.Text, output.Shown, output.Failures
	switch output.Value.(type) {
	case *History, string, nil:
	case []any:
		// A batch's output may be as large as the batch, so the event shares its bytes. Nobody changes an event.
		if text := unsafe.Slice(unsafe.StringData(output.Text), len(output.Text)); json.Valid(text) {
			ended.Text, ended.JSON = "", text
		}
	default:
		if text := []byte(output.Text); json.Valid(text) {
			ended.Text, ended.JSON = "", text
		}
	}
	return ended
}

func (f *frame) requireSettings(host Host) error {
	if len(f.graph.RequiredSettings) == 0 {
		return nil
	}
	at := f.at.Part("settings")
	setting, err := begin(host, at, chains.NeedSettings)
	for _, name := range f.graph.RequiredSettings {
		if err == nil && setting.Settings[name] == "" {
			err = fatal(at, fmt.Errorf("the chain reads {{var:%s}}, which is not set: run `catena config set default-%s VALUE`",
				name, strings.ReplaceAll(name, "_", "-")))
		}
	}
	return err
}

// begin makes a failure fatal. It is not recorded, so no chain may take a path because of it.
func begin(host Host, at Address, need chains.Needs) (Setting, error) {
	setting, err := host.Begin(at, need)
	if err != nil && !isHalt(err) {
		err = fatal(at, err)
	}
	return setting, err
}

func finalText(input, output any) string {
	if items, isList := output.([]any); isList && len(items) > 0 {
		return listText(items)
	}
	history, ok := output.(*History)
	if !ok {
		return chains.Text(Plain(output))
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
	top    bool
	inline []*chains.Task // the tasks, if they are a body written in place
	lineage
	// chatShow is how chats show that do not say.
	chatShow chains.Show

	instruction      string // of the latest chat task that had one
	shown            string // the latest text shown as the answer
	stop             llm.Stop
	repeats          repeatGuard
	epoch            int // of the conversation, in the top frame
	compactionFailed bool
	skippedCall      string // the latest task whose call a person rejected as a repeat

	// callerReadsStatus tells whether the task that runs this body looks at the exit status in its output.
	callerReadsStatus func() bool
	// These are what the frame has left unfinished.
	limit      *roundLimit
	pending    []*pendingCalls
	shortfalls Shortfalls
}

func newFrame(graph *chains.Graph, at Address, input any) *frame {
	return &frame{graph: graph, at: at, lineage: lineage{urls: &provenance{}}, scope: chains.Scope{
		Input: input,
		Tasks: map[string]any{},
		Edges: map[chains.Edge]int{},
	}}
}

func (f *frame) run(host Host, tasks []*chains.Task) (any, error) {
	f.readInFormat1(host, tasks[0])
	budget, inner := f.budgetOf(f.graph)
	var (
		visits   = map[*chains.Task]int{}
		value    = f.scope.Input
		handled  error // the failure that led to this task
		s        step
		maxSteps = cmp.Or(budget.Steps, chains.DefaultSteps)
	)
	if f.writtenBy != nil {
		maxSteps = f.writtenBy.steps
	}
	for task, steps := tasks[0], 0; task != nil; steps++ {
		visits[task]++
		s = step{frame: f, host: host, task: task, at: f.at.step(task.ID, visits[task])}
		if steps == maxSteps {
			detail := fmt.Sprintf("%d steps taken, and task %q is next", maxSteps, task.ID)
			if f.writtenBy != nil { // its author can write a better one
				return nil, &Failure{s.at, fmt.Errorf("%w at the limit on steps: %s", ErrStuck, detail)}
			}
			return nil, fatal(s.at, BudgetError{SpentBudget{"steps", inner}, detail})
		}
		move, err := s.visit(value)
		if err != nil {
			return nil, f.afterSkippedCall(after(handled, inTask(task.ID, err)))
		}
		if move.failure == nil {
			handled = nil
		} else if handled == nil {
			handled = inTask(task.ID, move.failure)
		}
		output := s.variable(move.value)
		f.scope.Tasks[task.ID] = output
		f.scope.Previous, f.scope.HasPrevious = output, true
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
