package chains

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/schemas"
)

func mustCompile(t testing.TB, text string) *Graph {
	t.Helper()
	graph, found := Compile(Source{"chain.json", text}, Options{})
	if len(found) > 0 {
		t.Fatal(found)
	}
	return graph
}

func TestFieldsReachTheGraph(t *testing.T) {
	graph, found := Compile(Source{"chain.json", "\ufeff" + `{"$schema": "x", "id": "all", "token_limit": 900, "debug": true, "tasks": [ // a comment
	{"id": "ask", "handler": "chat_completion", "show": "thought", "x-note": 1, "timeout": "90s", "retry_on_failure": 2,
	 "input_var": "input", "input_max_bytes": 50, "print": "", "tools": null,
	 "execute_config": {"model": "{{var:alt_model}}", "models": ["b", ""], "providers": ["ollama"], "temperature": 0,
	   "max_tokens": 64, "think": false, "shift": true, "tools": ["*", "!native-git"], "hide_tools": ["local_fs.sed"],
	   "tools_policies": {"//": "why", "local_fs": {"//": "why", "_max_list_depth": 2, "_allowed_dir": "."}},
	   "retry_policy": {"max_attempts": 3, "initial_backoff": 2000000000, "max_backoff": "1m", "jitter": 0.5,
	     "rate_limit_min_wait": "5s", "fallback_model_id": "c", "fallback_after": 2}},
	 "transition": {"on_failure": "call", "branches": [
	   {"operator": "default", "goto": "end"},
	   {"operator": ">", "when": 5, "goto": "call"},
	   {"operator": "equals", "when": "Tool-Call x", "compose": {"with_var": "input", "strategy": ""}},
	   {"operator": "edge_traversed_at_least", "edge": "ask->call", "when": "3"},
	   {"if": "now().Year() > 1"},
	   {"operator": "default", "goto": "call"},
	 ]}},
	{"id": "call", "handler": "tools", "next": "ask", "input_var": "ask_tool_call_x_composed",
	 "tools": {"name": "local_shell", "args": {"n": 1, "x-key": "", "list": [1.5, null]}}}]}`}, Options{})
	if graph == nil {
		t.Fatal(found)
	}
	ask, call := graph.Tasks[0], graph.Tasks[1]
	var operators []Operator
	for _, b := range ask.Branches {
		operators = append(operators, b.Operator)
	}
	for i, pair := range [][2]any{
		{[]any{graph.ID, graph.TokenLimit, graph.RequiredSettings}, []any{"all", 900, []string{"alt_model"}}},
		{[]any{ask.Pos.Line, ask.Show, ask.Timeout, ask.Retries, ask.InputMaxBytes}, []any{2, ShowThought, 90 * time.Second, 2, 50}},
		{[]any{ask.Needs, call.Needs, ask.Print}, []any{NeedSettings | NeedClock, Needs(0), (*Template)(nil)}},
		{[]any{ask.Model.Models, ask.Model.Providers, *ask.Model.Temperature, ask.Model.Shift}, []any{[]string{"b"}, []string{"ollama"}, 0.0, true}},
		{ask.Model.MaxTokens.String() + ask.Model.Think.String(), "64false"},
		{ask.Model.Retry, RetryPolicy{3, 2 * time.Second, time.Minute, 0.5, 5 * time.Second, "c", 2}},
		{ask.Grants, Grants{Toolsets: []string{"*", "!native-git"}, Hidden: []string{"local_fs.sed"}, Limits: map[string]map[string]string{"local_fs": {"_max_list_depth": "2", "_allowed_dir": "."}}}},
		{call.Grants, Grants{}},
		{call.Tool, ToolCall{"local_shell", "local_shell", map[string]any{"n": 1, "x-key": "", "list": []any{1.5, nil}}, nil}},
		{operators, []Operator{GreaterThan, Equals, EdgeTaken, If, Default}},
		{[]any{ask.Branches[0].When, ask.Branches[2].Edge, ask.Branches[2].Times}, []any{"5", Edge{"ask", "call"}, 3}},
		{*ask.Branches[1].Compose, Compose{"input", "", "ask_tool_call_x_composed"}},
		{ask.OnFailure == call && ask.Branches[0].Goto == call && ask.Branches[4].Goto == nil && call.Branches[0].Goto == ask, true},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("row %d: got %#v, want %#v", i, pair[0], pair[1])
		}
	}
}

// Each task is faulty where § stands, and its diagnostic holds the given words.
var faults = []struct{ task, words string }{
	{`"id": §"review", "handler": "noop"`, "already used on line 2"},
	{`"id": §"end", "handler": "noop"`, `cannot be called "end"`},
	{`"id": §"", "handler": "noop"`, "no id"},
	{`"id": §5, "handler": "noop"`, "string"},
	{`"handler": §"chat_completon"`, `did you mean "chat_completion"`},
	{`§"prompt_templat": "x"`, `did you mean "prompt_template"`},
	{`"next": §"rveiew"`, `did you mean "review"`},
	{`"next": §"review", "transition": {"branches": [{"operator": "default"}]}`, "both"},
	{`"transition": {"on_failure": §"end"}`, `cannot be "end"`},
	{`"transition": {"branches": [§{"goto": "end"}]}`, `needs an "operator"`},
	{`"transition": {"branches": [{"operator": §"equal"}]}`, `did you mean "equals"`},
	{`"transition": {"branches": [{"operator": "default", "goto": §"ned"}]}`, `did you mean "end"`},
	{`"transition": {"branches": [{"operator": "gt", "when": §"many"}]}`, "compares numbers"},
	{`"transition": {"branches": [{"operator": "in_range", "when": §"5"}]}`, "not a range"},
	{`"transition": {"branches": [{"operator": "in_range", "when": §"5-1"}]}`, "lower number first"},
	{`"transition": {"branches": [{"operator": "edge_traversed_at_least", "when": "1", "edge": §"revie->end"}]}`, `did you mean "review"`},
	{`"transition": {"branches": [{"operator": "edge_traversed_at_least", "when": "1", "edge": §"review"}]}`, "not an edge"},
	{`"transition": {"branches": [{"operator": "edge_traversed_at_least", "when": §"1.5", "edge": "review->end"}]}`, "whole number"},
	{`"transition": {"branches": [{"operator": "equals", "if": §"true"}]}`, "takes the place"},
	{`"transition": {"branches": [{"if": "§len(output)"}]}`, "true or false"},
	{`"transition": {"branches": [{"operator": "default", "compose": {"with_var": §"inpt"}}]}`, `did you mean "input"`},
	{`"input_var": §"reviw"`, `did you mean "review"`},
	{`"timeout": §"5 minutes"`, "not a duration"},
	{`"timeout": §"-5s"`, "negative"},
	{`"timeout": §30`, "warning: a bare number counts nanoseconds"},
	{`"handler": §"route"`, "needs labels"},
	{`"handler": "tools", "tools": §{"tool_name": "x"}`, "name of a toolset"},
	{`"handler": "tools", "tools": {"name": §"local_shel"}`, `did you mean "local_shell"`},
	{`"handler": "tools", "tools": {"name": "echo", "args_expr": "§[input]"}`, "must give an object"},
	{`"handler": "chat_completion", "execute_config": {"tools": ["acp_fs", "extra", §"native-git"]}`, `warning: the toolset "native-git" is not installed`},
	{`"handler": "chat_completion", "execute_config": {"tools_policies": {"local_shel": §{}}}`, "restricts nothing"},
	{`"handler": "chat_completion", "execute_config": {"think": §"hihg"}`, `did you mean "high"`},
	{`"handler": "chat_completion", "execute_config": {"max_tokens": §"lots"}`, "not a number of tokens"},
	{`"handler": "chat_completion", "execute_config": {"model": "§{{var:mdoel}}"}`, `did you mean "model"`},
	{`"handler": "chat_completion", "system_instruction": "é\n§{{var:alt_model|var:nope}}"`, `unknown run variable "nope"`},
	{`"handler": "chat_completion", "system_instruction": "a §{{projet:dir}}"`, `did you mean "project:dir"`},
	{`"handler": "chat_completion", "system_instruction": "a §{{.input}}"`, "warning: this field is not a template"},
	{`"handler": "chat_completion", "system_instruction": "a §{{edge_count:review->x}}"`, "stays 0"},
	{`"print": "\"é\"\n{{var:model}} {{.input | §uper}}"`, `did you mean "upper"`},
	{`"print": "{{§env \"HOME\"}}"`, "reads the environment"},
	{`"print": "{{§genCA \"x\" 1}}"`, "could not repeat"},
	{`"print": "{{date}}\n{{.input}} §{{.my-task}} {{.input}}"`, "with a hyphen"},
	{`"print": "{{.input}} §{{if .input}}{{with .input}}{{end}}"`, "never closed"},
	{`"print": "{{.input}} §{{.input"`, "unclosed action"},
	{`"print": "{{template §\"x\"}}"`, "not defined"},
	{`"print": "{{§.rveiew.why}}"`, `warning: no task or variable is called "rveiew"`},
	{`"print": "{{§.tasks.rveiew}}"`, `error: unknown task "rveiew"`},
	{`"handler": "eval", "expr": "'éé' + §inptu"`, `did you mean "input"`},
	{`"handler": "eval", "expr": "§lnes(input)"`, `did you mean "lines"`},
	{`"handler": "eval", "expr": "tasks.§rveiew.why"`, `did you mean "review"`},
	{`"handler": "eval", "expr": "1 + §)"`, "unexpected token"},
	{`"handler": "eval", "expr": "index §+ 'a'"`, "mismatched types"},
	{`"handler": "eval", "expr": "map(input, {a§: 1})"`, "needs parentheses"},
	{`"handler": "eval", "expr": "§output"`, "only in a branch"},
	{`"handler": "eval", "expr": "§$env"`, "unknown name"},
	{`"handler": "eval", "expr": §""`, `needs "expr"`},
	{`"expr": §"1"`, "warning: \"expr\" has no effect"},
}

func TestEveryFaultIsReportedOnceInItsPlace(t *testing.T) {
	file := []string{`{"tasks": [`, `{"id": "review", "handler": "noop"},`}
	want := map[int]int{} // line → column
	for i, fault := range faults {
		line := "{" + fault.task
		if !strings.Contains(line, `"id"`) {
			line += fmt.Sprintf(`, "id": "t%d"`, i)
		}
		if !strings.Contains(line, `"handler"`) {
			line += `, "handler": "noop"`
		}
		before, after, _ := strings.Cut(line, "§")
		file = append(file, before+after+"},")
		want[len(file)] = len([]rune(before)) + 1
	}
	graph, found := Compile(Source{"chain.json", strings.Join(file, "\n") + "]}"}, Options{Toolsets: []string{"extra"}})
	if graph != nil {
		t.Error("a chain with errors compiled")
	}
	for _, d := range found {
		if strings.Contains(d.Message, "unreachable") { // the tasks stand alone
			continue
		}
		if d.Col != want[d.Line] || !strings.Contains(d.String(), faults[d.Line-3].words) {
			t.Errorf("want column %d and %q, got\n%v", want[d.Line], faults[d.Line-3].words, d)
		}
		delete(want, d.Line)
	}
	for line := range want {
		t.Errorf("nothing reported for %s", file[line-1])
	}
}

func TestAWarningLetsTheChainRun(t *testing.T) {
	graph, found := Compile(Source{"c", `{"tasks": [{"id": "a", "handler": "tools", "tools": {"name": "mission"}}]}`}, Options{})
	if graph == nil || len(found) != 1 || found[0].Severity != schemas.Warning {
		t.Errorf("graph %v, found %v", graph, found)
	}
}

func TestWhatIsNoChainIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "null", "[]", "{}", `{"tasks": []}`, `{"tasks": [null]}`, `{"tasks": [7]}`, `{"tasks": {}}`, `{"tasks": [{}]}`,
		`{"tasks": [{"id": "a", "handler": "noop", "retry_on_failure": 1e99}]}`,
	} {
		if graph, found := Compile(Source{"c", text}, Options{}); graph != nil || found.Err() == nil {
			t.Errorf("%s: graph %v, found %v", text, graph, found)
		}
	}
}

func chainOf(tasks int, fields string) Source {
	var b strings.Builder
	for i := range tasks {
		fmt.Fprintf(&b, `{"id": "t%d", "next": "t%d", %s},`, i, (i+1)%tasks, fields)
	}
	return Source{"c", `{"budget": {"steps": 20000}, "tasks": [` + b.String() + "]}"}
}

func TestLimitsAreRefusedByName(t *testing.T) {
	if _, found := Compile(chainOf(maxTasks, `"handler": "noop"`), Options{}); len(found) > 0 {
		t.Error(found[0])
	}
	for want, src := range map[string]Source{
		"10,000 tasks":   chainOf(maxTasks+1, `"handler": "noop"`),
		"4 MiB":          chainOf(1, `"description": "`+strings.Repeat("x", schemas.MaxFileBytes)+`"`),
		"10,000 actions": chainOf(1, `"handler": "noop", "print": "`+strings.Repeat("{{if 1}}", maxActions+1)+`"`),
		"64 KiB":         chainOf(1, `"handler": "eval", "expr": "`+strings.Repeat("(", maxExprBytes+1)+`"`),
	} {
		if _, found := Compile(src, Options{}); len(found) != 1 || !strings.Contains(found[0].Message, want) {
			t.Errorf("want %q, got %.500v", want, found)
		}
	}
}

func TestThousandsOfUnknownTargetsCostAFewSearches(t *testing.T) {
	src := chainOf(maxTasks, `"handler": "noop", "transition": {"on_failure": "t12x"}`)
	_, found := Compile(src, Options{})
	searched := 0
	for _, d := range found {
		if strings.Contains(d.Hint, "did you mean") {
			searched++
		}
	}
	if len(found) != maxTasks || searched != maxSuggestions {
		t.Errorf("got %d findings, %d with a suggestion; want %d and %d", len(found), searched, maxTasks, maxSuggestions)
	}
}

func TestManyWarningsInOneFieldHideNoError(t *testing.T) {
	graph, found := Compile(chainOf(1, `"handler": "noop", "print": "`+strings.Repeat("{{.x}}", 500)+`{{nope}}"`), Options{})
	if graph != nil || len(found) != maxPerString+2 {
		t.Errorf("graph %v, %d findings", graph, len(found))
	}
}

type schemaNode struct {
	Ref         string                 `json:"$ref"`
	Defs        map[string]*schemaNode `json:"$defs"`
	Description string                 `json:"description"`
	Properties  map[string]*schemaNode `json:"properties"`
	Items       *schemaNode            `json:"items"`
}

func TestSchemaDescribesExactlyTheFieldsThatAreRead(t *testing.T) {
	var root schemaNode
	if err := json.Unmarshal(schemas.Text(schemas.Chain), &root); err != nil {
		t.Fatal(err)
	}
	var match func(node *schemaNode, goType reflect.Type)
	match = func(node *schemaNode, goType reflect.Type) {
		if node.Ref != "" {
			node = root.Defs[strings.TrimPrefix(node.Ref, "#/$defs/")]
		}
		if goType == reflect.TypeFor[json.RawMessage]() || goType == reflect.TypeFor[bodyFile]() {
			return
		}
		switch goType.Kind() {
		case reflect.Pointer:
			match(node, goType.Elem())
		case reflect.Slice:
			match(node.Items, goType.Elem())
		case reflect.Struct:
			unread := maps.Clone(node.Properties)
			for field := range goType.Fields() {
				key := field.Tag.Get("json")
				if unread[key] == nil || unread[key].Description == "" {
					t.Fatalf("the schema does not describe %s", key)
				}
				match(unread[key], field.Type)
				delete(unread, key)
			}
			if len(unread) > 0 {
				t.Errorf("%s lacks %v", goType, slices.Collect(maps.Keys(unread)))
			}
		default:
		}
	}
	match(&root, reflect.TypeFor[chainFile]())
}

func FuzzTextFields(f *testing.F) {
	for _, seed := range []string{`{{if eq "{{var:model}}" .input}}{{{date}}}{{end}}`, "{{/* {{now}} */}}{{'\\", "map(1..3, # + index)", "{{a:{{b:}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, field := range []string{"print", "expr"} {
			src := Text(map[string]any{"tasks": []any{map[string]any{"id": "a", "handler": "noop", field: text}}})
			if graph, found := Compile(Source{"c", src}, Options{}); (graph == nil) != (found.Err() != nil) {
				t.Errorf("graph %v, found %v", graph, found)
			}
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for name, fields := range map[string]string{
		"sound":  `"handler": "eval", "expr": "input + 1", "print": "{{.input | upper}} {{date}}"`,
		"faulty": `"handler": "noop", "input_var": "nope", "print": "{{uper .inptu}}"`,
	} {
		for _, tasks := range []int{100, 1000, maxTasks} {
			src := chainOf(tasks, fields)
			b.Run(fmt.Sprint(name, "/", tasks), func(b *testing.B) {
				for b.Loop() {
					_, _ = Compile(src, Options{})
				}
			})
		}
	}
}
