package chains

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

// among resolves names to the given files.
func among(files map[string]string) Options {
	return Options{Resolve: func(name string, _ Source) (Source, error) {
		if text, ok := files[name]; ok {
			return Source{name, text}, nil
		}
		return Source{}, fmt.Errorf("no chain %q", name)
	}}
}

func running(body string) string {
	return `{"tasks": [{"id": "a", "handler": "chain", "run": ` + body + `}]}`
}

const leafTasks = `[{"id": "leaf", "handler": "noop"}]`

func TestWorkflowFieldsReachTheGraph(t *testing.T) {
	graph, found := Compile(Source{"main", `{
	"vars": {"z": {"type": "integer", "default": 3, "description": "Zed"}, "//": "why", "a-b": {}, "none": {"default": null}},
	"budget": {"steps": 5, "tokens": 6, "tool_calls": 7, "time": "1m"},
	"tasks": [
	  {"id": "each", "handler": "map", "over": "[now()]", "vars": "{n: 1}", "on_error": "collect", "next": "both", "run": "sub"},
	  {"id": "both", "handler": "parallel", "next": "ask", "run": {"z": "sub", "//": "why", "a/b": [
	    {"id": "typed", "handler": "chat_completion", "prompt_template": "{{var:a_b}} {{var:z}} {{var:none|-}} {{.each}}",
	     "output_schema": {"type": "object", "properties": {"why": {}, "": {"const": null}}}}]}},
	  {"id": "ask", "handler": "ask", "choices": ["yes", "no"]}]}`},
		among(map[string]string{"sub": `{"vars": {"n": {"default": 0}}, "tasks": [{"id": "a", "handler": "chain", "run": "leaf"}]}`, "leaf": `{"tasks": ` + leafTasks + `}`}))
	if len(found) > 0 {
		t.Fatal(found)
	}
	each, both := graph.Tasks[0], graph.Tasks[1]
	typed := both.Lanes[1].Body.Tasks[0]
	prompt, err := typed.Prompt.Render(&Scope{Vars: map[string]any{"a-b": "{{date}}", "z": 3}, Tasks: map[string]any{"each": "x"}})
	var links, vars []string
	for _, link := range graph.Links {
		links = append(links, link.From+">"+link.Source.Name)
	}
	for _, v := range graph.Vars {
		vars = append(vars, fmt.Sprint(v.Name, " ", v.Default, " ", v.Required, " ", v.Description))
	}
	for i, pair := range [][2]any{
		{vars, []string{"z 3 false Zed", "a-b <nil> true ", "none <nil> false "}},
		{graph.Budget, Budget{5, 6, 7, time.Minute, 0}},
		{links, []string{"main>sub", "sub>leaf"}},
		{[]any{each.Concurrency, each.Collect, each.Needs, each.BodyVars.String(), each.Body.Name}, []any{4, true, NeedClock, "{n: 1}", "sub"}},
		{[]any{both.Lanes[0].Name, both.Lanes[1].Name, both.Lanes[0].Body.Chain == each.Body.Chain}, []any{"z", "a/b", true}},
		{string(typed.OutputSchema.JSON), `{"type":"object","properties":{"why":{},"":{"const":null}}}`},
		{[]any{prompt, err, typed.Needs}, []any{"{{date}} 3 - x", nil, Needs(0)}},
		{graph.Tasks[2].Choices, []string{"yes", "no"}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("row %d: got %#v, want %#v", i, pair[0], pair[1])
		}
	}
}

func TestAFaultInANamedBodyIsReportedOnceInItsOwnFile(t *testing.T) {
	main := `{"tasks": [{"id": "a", "handler": "parallel", "run": {"x": "sub", "y": "sub"}}]}`
	for sub, want := range map[string]string{
		"{\"tasks\": [\n{\"id\": \"a\", \"handler\": \"nop\"}]}": "sub:2:24: error",
		"{":               "sub:1:",
		running(`"main"`): "sub:1:51: error: a chain cannot run itself: main → sub → main",
		running(`"gone"`): `sub:1:51: error: no chain "gone"`,
	} {
		graph, found := Compile(Source{"main", main}, among(map[string]string{"main": main, "sub": sub}))
		if graph != nil || len(found) != 1 || !strings.HasPrefix(found.Error(), want) {
			t.Errorf("want %q, got %v", want, found)
		}
	}
}

func TestBodiesPastALimitAreRefusedByName(t *testing.T) {
	nested := func(depth int, body string) string {
		return running(strings.Repeat(`[{"id": "a", "handler": "chain", "run": `, depth-1) + body + strings.Repeat("}]", depth-1))
	}
	files := map[string]string{"f0": `{"tasks": ` + leafTasks + `}`, "half": chainOf(maxTasks/2, `"handler": "noop"`).Text}
	files["other"] = files["half"]
	for i := 1; i < 40; i++ { // each runs the last one twice
		files[fmt.Sprint("f", i)] = fmt.Sprintf(`{"tasks": [{"id": "a", "handler": "parallel", "run": {"x": "f%d", "y": "f%[1]d"}}]}`, i-1)
	}
	for text, want := range map[string]string{
		nested(16, leafTasks): "",
		nested(17, leafTasks): "limit of 16",
		files["f16"]:          "",
		files["f17"]:          "limit of 16",
		files["f39"]:          "limit of 16",
		nested(8, `"f8"`):     "",
		nested(9, `"f8"`):     "limit of 16",
		`{"tasks": [{"id": "a", "handler": "parallel", "run": {"x": "half", "y": "half"}}]}`:  "",
		`{"tasks": [{"id": "a", "handler": "parallel", "run": {"x": "half", "y": "other"}}]}`: "10,000 tasks",
		running("[" + strings.Repeat("{},", maxTasks) + "]"):                                  "10,000 tasks",
	} {
		if _, found := Compile(Source{"main", text}, among(files)); (want == "") != (len(found) == 0) || !strings.Contains(found.Error(), want) {
			t.Errorf("%.100s: want %q, got %.500v", text, want, found)
		}
	}
}
