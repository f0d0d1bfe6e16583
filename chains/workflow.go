package chains

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// A workflow is a chain that a model wrote. A chain file is the user's word, and may open
// what is closed: a private host, a secret, another backend. A workflow may not, so it is
// held to the fields and handlers that are listed here. One that is added to the schema
// stays refused until it is listed, which takes a reason to believe that it grants nothing.

// workflowFile is what findings call a workflow.
const workflowFile = "workflow"

// maxWorkflowConcurrency is how many items of one map may be under way.
const maxWorkflowConcurrency = 32

// Bounds are what the model that writes a workflow has itself.
type Bounds struct {
	// Tools are canonical, each as "toolset.tool".
	Tools []string
	// Notes says that it was given the project's notes, and Asks that it may ask the person.
	Notes, Asks bool
}

var workflowHandlers = []Handler{
	ChatCompletion, Agent, ExecuteToolCalls, Tools, Eval, Ask, Chain, Parallel, Map,
	Route, PromptToString, PromptToInt, Wait, Noop, RaiseError,
}

// workflowFields lists the fields that a workflow may have, by the object that they stand in.
// The value of a field that has no row of its own is data, or text that the compiler reads.
var workflowFields = map[string][]string{
	"chain": {"id", "description", "debug", "token_limit", "tasks"},
	"task": {
		"id", "description", "handler", "show", "input_var", "prompt_template", "input_max_bytes", "system_instruction",
		"execute_config", "tools", "output_template", "expr", "output_schema", "examples", "nearest", "schema_expr",
		"duration", "until", "choices", "run", "over", "max_rounds", "concurrency", "on_error", "max_failures",
		"allow_failure", "print", "timeout", "retry_on_failure", "next", "transition",
	},
	"execute_config": {
		"temperature", "max_tokens", "think", "shift", "retry_policy",
		"tools", "hide_tools", "needs_tools", "confirm_tools", "pass_clients_tools",
	},
	"retry_policy": {"max_attempts", "initial_backoff", "max_backoff", "jitter", "rate_limit_min_wait"},
	"tools":        {"name", "tool_name", "args", "args_expr"},
	"examples":     {"list", "expr", "nearest"},
	"transition":   {"on_failure", "branches"},
	"branch":       {"description", "operator", "when", "if", "edge", "goto", "compose"},
	"compose":      {"with_var", "strategy"},
}

// whyRefused words the hint for a field that a workflow may not have.
func whyRefused(field string) string {
	switch field {
	case "vars": // one may be a secret, or be named like one and so hide its text from the person
		return "write the values where they are used, or compute them in an eval task"
	case "budget":
		return "remove it: the workflow runs under the session's budget"
	case "model", "models", "provider", "providers", "fallback_model_id", "fallback_after":
		return "remove it: every task uses the model that you are"
	case "tools_policies":
		return "remove it: the limits on your own tools apply"
	}
	return "remove it"
}

// CompileWorkflow is [Compile] for a chain that a model wrote, given as compact JSON. It
// reads no file and no other chain, and refuses whatever would reach beyond the bounds.
func CompileWorkflow(compact string, bounds Bounds) (*Graph, schemas.Diagnostics) {
	src := Source{Name: workflowFile, Text: schemas.IndentJSON(compact)} // so that a finding has a line to show
	opts := Options{
		Resolve: func(string, Source) (Source, error) {
			return Source{}, errors.New("a workflow cannot run another chain\nwrite the tasks in place, as a list")
		},
		ReadFile: func(string, Source) (Source, error) {
			return Source{}, errors.New("a workflow cannot include a file\nwrite the text in place, or read the file with a tool")
		},
		needsAllReached: true,
	}
	for _, tool := range bounds.Tools {
		if toolset, _, _ := strings.Cut(tool, "."); !slices.Contains(opts.Toolsets, toolset) {
			opts.Toolsets = append(opts.Toolsets, toolset)
		}
	}
	graph, found := Compile(src, opts)
	doc, _ := schemas.Parse(src.Name, []byte(src.Text))
	if doc == nil || doc.Validate(schemas.Chain).Err() != nil {
		return nil, found
	}
	v := vetter{&findings{doc: doc}, bounds}
	v.fields("chain", "")
	v.tasks("/tasks")
	if graph != nil {
		v.surroundings(graph)
	}
	if found = v.after(found); found.Err() != nil {
		return nil, found
	}
	return graph, found
}

// A vetter holds a workflow that fits the schema to its bounds.
type vetter struct {
	*findings
	Bounds
}

func (v vetter) fields(object, pointer string) {
	for _, field := range v.doc.Keys(pointer) {
		switch at := member(pointer, field); {
		case !slices.Contains(workflowFields[object], field):
			v.errorf(at, whyRefused(field), "a workflow cannot have %q", field)
		case field == "branches":
			for i := range v.doc.Len(at) {
				v.fields("branch", item(at, i))
			}
		case workflowFields[field] != nil:
			v.fields(field, at)
		}
	}
}

func (v vetter) tasks(list string) {
	for i := range v.doc.Len(list) {
		task := item(list, i)
		v.fields("task", task)
		v.values(task)
		v.tools(task)
		v.tasks(task + "/run")
		for _, lane := range v.doc.Keys(task + "/run") {
			v.tasks(member(task+"/run", lane))
		}
	}
}

func (v vetter) values(task string) {
	if handler := Handler(v.doc.Text(task + "/handler")); !slices.Contains(workflowHandlers, handler) || handler == Ask && !v.Asks {
		v.errorf(task+"/handler", "do without it", "this workflow cannot have %s", handler.aTask())
	}
	if Show(v.doc.Text(task+"/show")) == ShowNone {
		v.errorf(task+"/show", "remove it", "a workflow cannot hide its work from the user")
	}
	var concurrency int
	if _ = v.doc.DecodeAt(task+"/concurrency", &concurrency); concurrency > maxWorkflowConcurrency { // the schema has checked its type
		v.errorf(task+"/concurrency", "lower it", "a workflow's map works on at most %d items at once", maxWorkflowConcurrency)
	}
}

func (v vetter) tools(task string) {
	yours := "a workflow has only these, each a toolset and a tool: " + strings.Join(v.Tools, ", ")
	if name := v.doc.Text(task + "/tools/name"); name != "" && Handler(v.doc.Text(task+"/handler")) == Tools {
		tool := v.doc.Text(task + "/tools/tool_name")
		if tool == "" {
			tool = name
		}
		if !v.Has(name, tool) {
			v.errorf(task+"/tools", yours, "a workflow cannot call %s.%s", name, tool)
		}
	}
	grants := task + "/execute_config/tools"
	for i := range v.doc.Len(grants) {
		name := v.doc.Text(item(grants, i))
		covers := func(own string) bool {
			toolset, tool, _ := strings.Cut(own, ".")
			return schemas.ToolsetCovers(name, toolset, tool)
		}
		if name != "*" && !strings.HasPrefix(name, "!") && !slices.ContainsFunc(v.Tools, covers) {
			v.errorf(item(grants, i), yours, "a workflow cannot grant the toolset %q", name)
		}
	}
}

// surroundings checks what the macros read.
func (v vetter) surroundings(graph *Graph) {
	for _, name := range graph.RequiredSettings {
		v.errorf("", "write the value in place", "a workflow cannot depend on the setting {{var:%s}}", name)
	}
	for task := range Walk(graph.Tasks...) {
		if task.ReadsNotes && !v.Notes {
			v.add(schemas.Diagnostic{Pos: task.Pos, Severity: schemas.Error, Hint: "remove {{project:notes}}",
				Message: fmt.Sprintf("task %q reads the project's notes, which you were not given", task.ID)})
		}
	}
}

// Has reports whether a tool, by any of its names, is within the bounds.
func (b Bounds) Has(toolset, tool string) bool {
	toolset, tool = schemas.CanonicalTool(toolset, tool)
	return !strings.Contains(toolset, ".") && slices.Contains(b.Tools, toolset+"."+tool)
}
