// Package agent presents the tools with which a model steers its own session.
// All but check_job are only described here: the interpreter carries them out.
package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

const (
	maxAgents          = 32
	texts              = `{"type":"array","items":{"type":"string"}}`
	dispatchProperties = `"prompt":{"type":"string"},"prompts":` + texts
)

// Tools returns update_tasks, dispatch_agent, ask_user_choice, check_job and run_workflow.
func Tools() []tools.Tool {
	return []tools.Tool{
		tool[taskList]{engine.TaskListTool, "Set your whole task list, for work with several steps. The user sees it.",
			`{"tasks":{"type":"array","items":{"type":"object","properties":{"content":{"type":"string"},` +
				`"status":{"type":"string","enum":["pending","in_progress","completed"]}},"required":["content","status"]}}},"required":["tasks"]`,
			describeTasks},
		tool[engine.DispatchArgs]{engine.DispatchTool, "Give a self-contained job to a sub-agent, which sees only the prompt, and get its report. Use prompts to run several at once.",
			`{` + dispatchProperties + `}`, describeDispatch},
		tool[engine.QuestionArgs]{engine.QuestionTool, "Ask the user to choose, when you cannot go on without the answer.",
			`{"question":{"type":"string"},"choices":` + texts + `},"required":["question","choices"]`, describeQuestion},
		jobTool{},
		workflowTool{},
	}
}

type tool[Args any] struct {
	name, description, properties string
	describe                      func(Args) (string, error)
}

func (t tool[Args]) Spec() tools.Spec {
	return tools.Spec{
		Toolset: schemas.AgentToolset, Name: t.name, Description: t.description, ReadOnly: true,
		Parameters: json.RawMessage(`{"type":"object","properties":` + t.properties + `}`),
	}
}

func decodeArgs[Args any](call tools.Call) (args Args, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(call.Args))
	if call.ID != "" { // a task's input is mixed into its arguments
		decoder.DisallowUnknownFields()
	}
	if err := decoder.Decode(&args); err != nil {
		return args, fmt.Errorf("the arguments do not fit: %w", err)
	}
	return args, nil
}

func (t tool[Args]) Describe(_ *tools.Env, call tools.Call) (tools.Action, error) {
	args, err := decodeArgs[Args](call)
	if err != nil {
		return tools.Action{}, err
	}
	subject, err := t.describe(args)
	return tools.Action{Title: t.name + ": " + subject, Kind: tools.Think}, err
}

func (t tool[Args]) Run(context.Context, *tools.Env, tools.Call) (tools.Result, error) {
	return tools.Result{}, fmt.Errorf("%s is carried out by the interpreter", t.name)
}

type taskList struct {
	Tasks []engine.Todo `json:"tasks"`
}

func describeTasks(list taskList) (string, error) {
	done := 0
	for _, task := range list.Tasks {
		if !slices.Contains([]string{"pending", "in_progress", "completed"}, task.Status) {
			return "", fmt.Errorf("the status %q is not pending, in_progress or completed", task.Status)
		}
		if task.Status == "completed" {
			done++
		}
	}
	return fmt.Sprintf("%d of %d done", done, len(list.Tasks)), nil
}

func describeDispatch(args engine.DispatchArgs) (string, error) {
	switch {
	case (strings.TrimSpace(args.Prompt) == "") == (len(args.Prompts) == 0):
		return "", errors.New("give either prompt, or a list of prompts")
	case len(args.Prompts) > maxAgents:
		return "", fmt.Errorf("%d prompts are more than the limit of %d", len(args.Prompts), maxAgents)
	case strings.ContainsAny(args.Chain, `/\.:~`): // a path would get round project trust
		return "", errors.New("chain must be the name of a chain, not a path")
	case len(args.Prompts) > 0:
		return fmt.Sprintf("%d agents", len(args.Prompts)), nil
	}
	first, _, _ := strings.Cut(strings.TrimSpace(args.Prompt), "\n")
	return fmt.Sprintf("%.80s", first), nil
}

func describeQuestion(args engine.QuestionArgs) (string, error) {
	if strings.TrimSpace(args.Question) == "" {
		return "", errors.New("the question is empty")
	}
	return args.Question, nil
}
