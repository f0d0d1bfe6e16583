package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// WorkflowArgs are the arguments of [WorkflowTool].
type WorkflowArgs struct {
	Chain json.RawMessage `json:"chain"`
	Input string          `json:"input"`
}

// IsWorkflow reports whether a call is of [WorkflowTool].
func IsWorkflow(toolset, tool string) bool {
	return toolset == schemas.AgentToolset && tool == WorkflowTool
}

// An author is the model that wrote a workflow, as its task has set it up. All that
// binds the author binds each frame of the workflow, whatever the workflow says.
//
// [chains.CompileWorkflow] tells the model early what it may not write. What "*" stands
// for, and what an agent inside goes on to call, is known only here.
type author struct {
	chains.Bounds
	grants            []*chains.Grants // whose limits bind its calls
	confirmed         []string
	writers           []string       // the file tools that write, named as in the Bounds
	args              map[string]any // that its task lays over its calls
	providers, models []string
	steps             int

	mu sync.Mutex // lanes write side by side
	// seen is what it knew of files as it replied, and what the workflow's "tools" tasks have written since.
	// What they read it has not seen.
	seen []tools.FileVersion
}

func (b *batch) author() *author {
	budget, _ := b.budgetOf(b.graph)
	a := &author{
		grants: []*chains.Grants{b.offered.grants, &b.task.Grants}, confirmed: b.task.Grants.Confirmed, args: b.task.Tool.Args,
		providers: b.offered.providers, models: b.offered.models, steps: cmp.Or(budget.Steps, chains.DefaultSteps),
		seen: slices.Clip(b.seen),
	}
	for _, spec := range b.offered.specs {
		toolset, tool := schemas.CanonicalTool(spec.Toolset, spec.Name)
		// A sub-agent may be any chain, with limits and models of its own, and the task list is the author's.
		staysBehind := toolset == schemas.AgentToolset && slices.Contains([]string{WorkflowTool, DispatchTool, TaskListTool}, tool)
		if b.mayExecute(spec) && !staysBehind {
			a.Tools = append(a.Tools, toolset+"."+tool)
		}
		if toolset == schemas.FilesToolset && !spec.ReadOnly {
			a.writers = append(a.writers, toolset+"."+tool)
		}
	}
	a.Notes, a.Asks = b.offered.withNotes, a.Has(schemas.AgentToolset, QuestionTool)
	return a
}

func (b *batch) openWorkflow(at Address, call Invocation) (*gate, error) {
	author := b.author()
	call.Bounds = &author.Bounds
	g, err := b.openGate(b.host, at, call)
	g.author = author
	return g, err
}

// bind makes a call of the workflow one that its author could have made.
func (a *author) bind(call tools.Call) tools.Call {
	toolset, tool := schemas.CanonicalTool(call.Toolset, call.Tool)
	call.InWorkflow = true
	call.Args = withTaskArgs(toolset, call.Args, a.args)
	call.Limits = slices.Concat(call.Limits, limitsFor(toolset, a.grants...))
	call.Confirm = call.Confirm || grantedAs(a.confirmed, toolset, tool) != ""
	if a.isOwnWrite(call) {
		a.mu.Lock()
		defer a.mu.Unlock()
		call.Seen = slices.Clip(a.seen)
	}
	return call
}

// isOwnWrite tells a task's write from that of an agent in the workflow, which has a history of its own.
func (a *author) isOwnWrite(call tools.Call) bool {
	toolset, tool := schemas.CanonicalTool(call.Toolset, call.Tool)
	return call.ID == "" && slices.Contains(a.writers, toolset+"."+tool)
}

// note takes in the result of a "tools" task. Outside a workflow there is no author.
func (a *author) note(call tools.Call, res CallResult) {
	if a != nil && res.Saw != nil && a.isOwnWrite(call) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.seen = append(a.seen, *res.Saw)
	}
}

// usersArgs are the fixed arguments of the task, unless a model wrote those too.
func (s *step) usersArgs() map[string]any {
	if s.writtenBy != nil {
		return nil
	}
	return s.task.Tool.Args
}

// goingInCircles lets the author of a workflow hear that it was stopped. In any other chain that ends the run.
func (f *frame) goingInCircles(err error) error {
	if halt, ok := errors.AsType[*Halt](err); ok && f.writtenBy != nil {
		return halt.Err
	}
	return err
}

// runWorkflow compiles the chain anew on each pass: the call's verdict is its record.
func (g *gate) runWorkflow(host Host, args WorkflowArgs) (string, error) {
	if g.author == nil {
		return "", errors.New("only a model can run a workflow")
	}
	graph, found := chains.CompileWorkflow(string(args.Chain), g.author.Bounds)
	if graph == nil {
		return "", found.Err()
	}
	outer := &frame{graph: g.frame.graph, lineage: g.frame.lineage}
	outer.agents++
	outer.writtenBy, outer.inMap = g.author, false
	// The chain's text gives no URL. Unlike a sub-agent, a workflow never runs beside other calls of its reply.
	outer.urls.modelSpoke = true
	s := &step{frame: outer, host: host, at: g.at, task: &chains.Task{Body: &chains.Body{Chain: graph}}}
	res, err := s.subChain(args.Input)
	if err = cmp.Or(err, outer.leftCalls()); isHalt(err) {
		return "", err
	}
	var remarks string
	if failed := outer.shortfalls.withFailures(); failed != nil {
		remarks = "The result is incomplete: " + failed.String() + ".\n\n"
	}
	if warnings := g.verdict.Action.Warnings; warnings != "" {
		remarks += warnings + "\n\n"
	}
	if err != nil {
		return "", fmt.Errorf("the workflow failed: %s", strings.TrimSpace(explained(err).Error()+"\n\n"+remarks))
	}
	return remarks + finalText(nil, res.value), nil
}
