package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// The tools of [schemas.AgentToolset] that the interpreter carries out itself,
// so that their work is replayed like any other step's.
const (
	DispatchTool = "dispatch_agent"
	QuestionTool = "ask_user_choice"
	TaskListTool = "update_tasks"
	WorkflowTool = "run_workflow"
)

const (
	maxAgentDepth  = 2
	parallelAgents = 8
)

// DispatchArgs are the arguments of [DispatchTool]: one Prompt, or several Prompts to run at once.
type DispatchArgs struct {
	Prompt  string   `json:"prompt"`
	Prompts []string `json:"prompts"`
	Chain   string   `json:"chain"`
}

// QuestionArgs are the arguments of [QuestionTool].
type QuestionArgs struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices"`
}

// withheld reports the tools that would be of no use in a frame.
func (f *frame) withheld(spec tools.Spec) bool {
	if f.writtenBy != nil && !f.writtenBy.Has(spec.Toolset, spec.Name) {
		return true
	}
	if spec.Toolset != schemas.AgentToolset {
		return schemas.IsForTasks(spec.Toolset, spec.Name)
	}
	switch spec.Name {
	case DispatchTool:
		return f.serving || f.agents >= maxAgentDepth
	case QuestionTool:
		return !f.features.Questions
	case TaskListTool:
		return f.serving || f.agents > 0
	case WorkflowTool:
		return !f.features.Workflows || f.serving || f.agents > 0
	}
	return false
}

func isOwnTool(call tools.Call) bool {
	return call.Toolset == schemas.AgentToolset && slices.Contains([]string{DispatchTool, QuestionTool, TaskListTool, WorkflowTool}, call.Tool)
}

func (g *gate) runOwnTool(host Host) (CallResult, error) {
	if err := host.Emit(CallStarted{Place{g.at}}); err != nil {
		return CallResult{}, err
	}
	var text string
	var err error
	switch g.call.Tool {
	case DispatchTool:
		text, err = withArgs(g, host, g.dispatch)
	case WorkflowTool:
		text, err = withArgs(g, host, g.runWorkflow)
	case QuestionTool:
		text, err = withArgs(g, host, g.askUser)
	default:
		text, err = withArgs(g, host, func(host Host, list TasksUpdated) (string, error) {
			list.At = g.at
			return "The list is updated.", host.Emit(list)
		})
	}
	switch {
	case errors.Is(err, ErrSuspended):
		return CallResult{}, err
	case isHalt(err):
		_, endErr := g.end(host, Cancelled, string(NotFinished))
		return CallResult{}, cmp.Or(endErr, err)
	case err != nil:
		return g.end(host, Failed, tools.Truncate(err.Error(), g.call.MaxBytes))
	}
	return g.end(host, Done, tools.Truncate(text, g.call.MaxBytes))
}

func withArgs[Args any](g *gate, host Host, run func(Host, Args) (string, error)) (string, error) {
	var args Args
	if err := json.Unmarshal(g.verdict.Call.Args, &args); err != nil {
		return "", err
	}
	return run(host, args)
}

func (g *gate) askUser(host Host, args QuestionArgs) (string, error) {
	answer, err := host.Ask(g.at.Part("question"), Question{Kind: Inquiry, Text: args.Question, Choices: args.Choices})
	if err != nil || !answer.Approved {
		return strings.TrimSpace("The user did not answer. " + answer.Reason), err
	}
	value, err := chains.DecodeJSON(answer.Value)
	return "The user answered: " + chains.Text(value), err
}

// dispatch runs sub-agents: a chain with a fresh history for each prompt.
func (g *gate) dispatch(host Host, args DispatchArgs) (string, error) {
	if g.frame.agents >= maxAgentDepth {
		return "", fmt.Errorf("sub-agents go no more than %d deep", maxAgentDepth)
	}
	graph, err := host.Load(cmp.Or(args.Chain, AgentChain))
	if err != nil {
		return "", err
	}
	parent := &frame{graph: g.frame.graph, lineage: g.frame.lineage}
	parent.agents++
	parent.urls = parent.urls.inner() // other calls may be running
	parent.urls.giveChain(graph)
	s := &step{frame: parent, host: host, at: g.at, task: &chains.Task{Collect: true, Body: &chains.Body{Chain: graph}}}
	if len(args.Prompts) == 0 {
		res, err := s.subChain(args.Prompt)
		return finalText(nil, res.value), cmp.Or(err, parent.leftCalls())
	}
	outputs, err := s.fork(len(args.Prompts), parallelAgents, func(i int) laneSpec {
		return laneSpec{strconv.Itoa(i), labelOf(args.Prompts[i]), s.task.Body, args.Prompts[i], i}
	})
	reports := make([]string, len(outputs))
	for i, output := range outputs {
		reports[i] = fmt.Sprintf("## Agent %d\n%s", i+1, tools.Truncate(finalText(nil, output), g.call.MaxBytes/len(outputs)))
	}
	return strings.Join(reports, "\n\n"), err
}
