package chains_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/chains"
)

func TestTheCheckerKeepsASecretVariableToCalls(t *testing.T) {
	const onlyCalls, computed, whole = "can reach only a tool call", "cannot be computed on", "cannot be read whole"
	web := func(expr string) string {
		return `"handler": "tools", "tools": {"name": "webtools", "tool_name": "web_post", "args_expr": "{url: 'https://a.test', body: ` + expr + `}"}`
	}
	shell := func(line string) string {
		return `"handler": "tools", "tools": {"name": "local_shell"}, "prompt_template": "` + line + `"`
	}
	for task, want := range map[string]string{
		web(`'Bearer ' + vars.token`):                                                                       "",
		web(`{a: [input == '' ? vars['token'] : vars.user]}`):                                               "",
		web(`toBase64(vars.user + ':' + vars.token)`):                                                       "",
		shell(`login {{.vars.token}} {{var:token}}`):                                                        "",
		shell(`login {{printf \"a:%s\" .vars.token | b64enc}}`):                                             "",
		shell(`{{range .input}}login {{$.vars.token}};{{end}}`):                                             "",
		web(`upper(vars.token)`):                                                                            computed,
		web(`len(vars.token)`):                                                                              computed,
		web(`vars.token[0:4]`):                                                                              computed,
		web(`vars.token == '' ? 1 : 2`):                                                                     computed,
		web(`toBase64(toBase64(vars.token))`):                                                               computed,
		web(`shellquote(vars.token)`):                                                                       computed,
		web(`{(vars.token): 1}`):                                                                            computed,
		shell(`login {{.vars.token | sha256sum}}`):                                                          computed,
		shell(`login {{if .vars.token}}a{{end}}`):                                                           computed,
		shell(`login {{printf \"%.4s\" .vars.token}}`):                                                      computed,
		shell(`{{$t := .vars.token}}login {{upper $t}}`):                                                    computed,
		shell(`login {{raw .vars.token}}`):                                                                  computed,
		shell(`login {{index .vars \"token\" | len}}`):                                                      computed,
		web(`vars[input]`):                                                                                  whole,
		web(`toJSON(vars)`):                                                                                 whole,
		shell(`login {{with .vars}}{{len .token}}{{end}}`):                                                  whole,
		`"handler": "eval", "expr": "vars.token"`:                                                           onlyCalls,
		`"handler": "noop", "print": "{{.vars.token}}"`:                                                     onlyCalls,
		`"handler": "noop", "prompt_template": "{{var:token|x}}"`:                                           onlyCalls,
		`"handler": "chat_completion", "system_instruction": "{{var:token}}"`:                               onlyCalls,
		`"handler": "noop", "transition": {"branches": [{"if": "vars.token == ''", "goto": "end"}]}`:        onlyCalls,
		`"handler": "tools", "tools": {"name": "echo", "args_expr": "{input: vars.token}"}`:                 "cannot be given to echo",
		`"handler": "chain", "vars": "{user: vars.token}", "run": [{"id": "b", "handler": "noop"}]`:         "cannot be handed on",
		`"handler": "chain", "vars": "{token: input}", "run": [{"id": "b", "handler": "noop"}]`:             "takes only another secret",
		`"handler": "chain", "vars": "input", "run": [{"id": "b", "handler": "noop"}]`:                      "could set the body's secret",
		`"handler": "chain", "run": [{"id": "b", "handler": "noop", "prompt_template": "{{.vars.token}}"}]`: onlyCalls,
	} {
		text := `{"vars": {"token": {"secret": true, "env": "API"}, "user": {"default": "me"}}, "tasks": [{"id": "a", ` + task + `}]}`
		_, found := chains.Compile(chains.Source{Name: "c.json", Text: text}, chains.Options{})
		if err := found.Err(); want == "" && len(found) > 0 || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", task, found, want)
		}
	}
}

func TestAPictureSaysWhichCallHasASecret(t *testing.T) {
	text := `{"vars": {"pin": {"secret": true}}, "tasks": [{"id": "t", "handler": "tools", "tools": {"name": "local_shell"}, "prompt_template": "login {{.vars.pin}}"}]}`
	graph, found := chains.Compile(chains.Source{Name: "c.json", Text: text}, chains.Options{})
	if len(found) > 0 {
		t.Fatal(found)
	}
	if picture, _ := chains.Draw(graph, "dot"); !strings.Contains(picture, "with secret pin") {
		t.Error(picture)
	}
}

func TestASecretVariableHoldsItsMark(t *testing.T) {
	text := `{"vars": {"a": {"secret": true, "env": "API"}, "b": {"secret": true}}, "tasks": [{"id": "t", "handler": "noop"}]}`
	graph, found := chains.Compile(chains.Source{Name: "c.json", Text: text}, chains.Options{})
	if len(found) > 0 {
		t.Fatal(found)
	}
	vars, err := graph.BindVars(map[string]any{"b": "hunter2"})
	if err != nil || vars["a"] != "[secret:API]" || vars["b"] != "[secret:b]" {
		t.Errorf("got %v, %v", vars, err)
	}
	withDefault := strings.Replace(text, `"env": "API"`, `"default": "hunter2"`, 1)
	if _, found := chains.Compile(chains.Source{Name: "c.json", Text: withDefault}, chains.Options{}); found.Err() == nil {
		t.Error("a secret with a default compiles")
	}
}
