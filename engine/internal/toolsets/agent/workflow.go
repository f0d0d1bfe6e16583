package agent

import (
	"cmp"
	"context"
	_ "embed" // for the guide
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// workflowGuide is all that a model is told of the chain language. Its last line is an example.
//
//go:embed workflow.txt
var workflowGuide string

type workflowTool struct{}

// Spec says read-only since the call itself changes nothing: each call of the workflow passes the gate.
func (workflowTool) Spec() tools.Spec {
	return tools.Spec{
		Toolset: schemas.AgentToolset, Name: engine.WorkflowTool, Description: strings.TrimSpace(workflowGuide), ReadOnly: true,
		Parameters: json.RawMessage(`{"type":"object","properties":{"chain":{"type":"object"},"input":{"type":"string"}},"required":["chain"]}`),
	}
}

func (workflowTool) Describe(_ *tools.Env, call tools.Call) (tools.Action, error) {
	args, err := decodeArgs[engine.WorkflowArgs](call)
	if err != nil {
		return tools.Action{}, err
	}
	if call.Bounds == nil {
		return tools.Action{}, errors.New(`only a model can run a workflow; a chain runs another with a "chain" task`)
	}
	graph, found := chains.CompileWorkflow(string(args.Chain), *call.Bounds)
	if graph == nil {
		return tools.Action{}, fmt.Errorf("the workflow has mistakes, and nothing ran. Mend them and call again.\n%w", found)
	}
	name, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(graph.Description, graph.ID, taskNames(graph))), "\n")
	action := tools.Action{Title: fmt.Sprintf("%s: %.80s", engine.WorkflowTool, name), Kind: tools.Think, Workflow: graph.SpellOut()}
	if args.Input != "" {
		action.Workflow = "input:\n│ " + strings.ReplaceAll(args.Input, "\n", "\n│ ") + "\n" + action.Workflow
	}
	if len(found) > 0 {
		action.Warnings = found.Error()
	}
	return action, nil
}

func taskNames(graph *chains.Graph) string {
	var ids []string
	for _, task := range graph.Tasks {
		ids = append(ids, task.ID)
	}
	return strings.Join(ids, ", ")
}

func (workflowTool) Run(context.Context, *tools.Env, tools.Call) (tools.Result, error) {
	return tools.Result{}, fmt.Errorf("%s is carried out by the interpreter", engine.WorkflowTool)
}
