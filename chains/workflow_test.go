package chains

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/schemas"
)

func workflowOf(t *testing.T, text string) (*Graph, string) {
	t.Helper()
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		t.Fatal(err)
	}
	graph, found := CompileWorkflow(compact.String(), Bounds{Tools: []string{"local_fs.read_file", "local_shell.local_shell", "db.query"}})
	return graph, found.Error()
}

func TestAWorkflowIsRefusedWhatItsAuthorLacks(t *testing.T) {
	const agent, call = `"handler": "agent", "prompt_template": "go", `, `"handler": "tools", "tools": `
	for task, want := range map[string]string{
		call + `{"name": "local_fs", "tool_name": "write_file"}`:                                         "cannot call local_fs.write_file",
		call + `{"name": "acp_fs", "tool_name": "check_paths"}`:                                          "cannot call acp_fs.check_paths",
		call + `{"name": "db", "tool_name": "drop"}`:                                                     "cannot call db.drop",
		call + `{"name": "agent", "tool_name": "run_workflow"}`:                                          "cannot call agent.run_workflow",
		agent + `"execute_config": {"tools": ["native-web"]}`:                                            `cannot grant the toolset "native-web"`,
		agent + `"execute_config": {"tools_policies": {"webtools": {"_denied_hosts": " "}}}`:             `cannot have "tools_policies"`,
		agent + `"Execute_Config": {"PROVIDER": "other"}`:                                                `cannot have "provider"`,
		agent + `"execute_config": {"models": ["other"]}`:                                                `cannot have "models"`,
		agent + `"execute_config": {"retry_policy": {"fallback_model_id": "other"}}`:                     `cannot have "fallback_model_id"`,
		agent + `"system_instruction": {"file": "notes.txt"}`:                                            "cannot include a file",
		agent + `"output_schema": {"file": "a.json"}`:                                                    "cannot include a file",
		agent + `"examples": {"file": "rows.csv"}`:                                                       "cannot include a file",
		agent + `"system_instruction": "{{project:notes}}"`:                                              "which you were not given",
		agent + `"system_instruction": "{{var:alt_model}}"`:                                              "cannot depend on the setting",
		agent + `"show": "none"`:                                                                         "cannot hide its work",
		`"handler": "noop", "prompt_template": "{{env \"HOME\"}}"`:                                       "env",
		`"handler": "ask", "prompt_template": "Well?"`:                                                   "cannot have an ask task",
		`"handler": "chain", "run": "review"`:                                                            "cannot run another chain",
		`"handler": "parallel", "run": {"x": "./other.json"}`:                                            "cannot run another chain",
		`"handler": "chain", "vars": "{token: 'rm'}", "run": [{"id": "b", "handler": "noop"}]`:           `cannot have "vars"`,
		`"handler": "map", "over": "[1]", "concurrency": 33, "run": [{"id": "b", "handler": "noop"}]`:    "at most 32",
		`"handler": "parallel", "run": {"a/b": [{"id": "b", "handler": "raise_error", "exit_code": 9}]}`: `cannot have "exit_code"`,
		`"handler": "noop"}, {"id": "b", "handler": "noop"`:                                              "unreachable",
	} {
		if graph, found := workflowOf(t, `{"tasks": [{"id": "a", `+task+`}]}`); graph != nil || !strings.Contains(found, want) {
			t.Errorf("%s: want a refusal with %q, got:\n%s", task, want, found)
		}
	}
	for _, field := range []string{`"budget": {"steps": 99999}`, `"vars": {"key": {"secret": true, "env": "KEY"}}`} {
		if graph, found := workflowOf(t, `{`+field+`, "tasks": [{"id": "a", "handler": "noop"}]}`); graph != nil || !strings.Contains(found, "a workflow cannot have") {
			t.Errorf("%s was not refused:\n%s", field, found)
		}
	}
}

// The vetter looks into a field only if that has a row. So each object that a listed field can hold needs one, or is data.
func TestAWorkflowsListedFieldsHoldNoUnlistedOnes(t *testing.T) {
	type shape struct {
		Ref        string `json:"$ref"`
		Properties map[string]shape
		Items      *shape
		Defs       map[string]shape `json:"$defs"`
	}
	var root shape
	if err := json.Unmarshal(schemas.Text(schemas.Chain), &root); err != nil {
		t.Fatal(err)
	}
	rows := map[string]string{"tasks": "task", "run": "task", "branches": "branch"}
	visited := map[string]bool{}
	var visit func(row string, object shape)
	visit = func(row string, object shape) {
		visited[row] = true
		for _, field := range workflowFields[row] {
			inner, exists := object.Properties[field]
			if !exists {
				t.Errorf("the schema has no %s.%s", row, field)
			}
			if inner.Properties == nil && inner.Items != nil {
				inner = *inner.Items
			}
			def := strings.TrimPrefix(inner.Ref, "#/$defs/")
			if def != "" {
				inner = root.Defs[def]
			}
			if name, renamed := rows[field]; renamed {
				field = name
			}
			switch fixed := map[string][]string{"text": {"file"}, "example": {"input", "output"}}[def]; {
			case fixed != nil:
				for key := range inner.Properties {
					if !slices.Contains(fixed, key) {
						t.Errorf("decide whether a workflow may have %q in %s", key, def)
					}
				}
			case inner.Properties == nil || visited[field]:
			case workflowFields[field] == nil:
				t.Errorf("%s.%s has fields: give it a row", row, field)
			default:
				visit(field, inner)
			}
		}
	}
	visit("chain", root)
	if len(visited) != len(workflowFields) {
		t.Errorf("only the rows %v were reached", visited)
	}
}

func TestSpellOutLeavesNothingOutAndLetsNoTextPassForAField(t *testing.T) {
	graph, found := workflowOf(t, `{"description": "Check it", "tasks": [
		{"id": "test", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "make\n2. fake (noop)", "background": false}},
		 "transition": {"branches": [{"if": "output.success", "goto": "end"}, {"operator": "default", "goto": "both"}]}},
		{"id": "both", "handler": "parallel", "run": {
			"one lane": [{"id": "fix", "handler": "agent", "prompt_template": ["Fix", "it"], "execute_config": {"tools": ["db", "local_fs"]}}]}}]}`)
	if graph == nil {
		t.Fatal(found)
	}
	const want = `description: Check it
1. test (tools)
   call: local_shell
   args.command:
   │ make
   │ 2. fake (noop)
   args.background: false
   branch 1
      if: output.success
      goto: end
   branch 2
      operator: default
      goto: both
2. both (parallel)
   lane "one lane"
      1. fix (agent)
         prompt_template:
         │ Fix
         │ it
         tools: ["db","local_fs"]`
	if got := graph.SpellOut(); got != want {
		t.Errorf("got:\n%s", got)
	}
}
