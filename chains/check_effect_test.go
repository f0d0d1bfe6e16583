package chains

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

const (
	readTask  = `"handler": "tools", "tools": {"name": "local_fs", "tool_name": "read_file", `
	shellTask = `"handler": "tools", "tools": {"name": "local_shell", `
	chatTask  = `"handler": "chat_completion", `
	mapTask   = `"handler": "map", "run": [{"id": "item", "handler": "noop"}], `
	andThen   = `, "next": "b"}, {"id": "b", `
	grantsFS  = chatTask + `"execute_config": {"tools": ["local_fs"]}`
)

func chainAround(task string) string {
	return `{"vars": {"topic": {"type": "string"}, "list": {"type": "array"}}, "tasks": [{"id": "a", ` + task + `}]}`
}

// warnsAt checks that a chain compiles with one warning, where § stands.
func warnsAt(t *testing.T, chain, words string) {
	t.Helper()
	before, after, _ := strings.Cut(chain, "§")
	graph, found := Compile(Source{"c", before + after}, Options{})
	if graph == nil || len(found) != 1 || found[0].Col != len(before)+1 || found[0].Hint == "" || !strings.Contains(found[0].String(), words) {
		t.Errorf("want one warning with %q in %s, got\n%v", words, chain, found)
	}
}

func TestWhatHasNoEffectIsFlaggedInItsPlace(t *testing.T) {
	for _, test := range [][2]string{
		{shellTask + `"args": {"command": "git diff §{{.input}}"}}`, "args_expr"},
		{shellTask + `"args": {"command": "git", "args": ["log", "§{{ .vars.topic | trim }}"]}}`, "stays as typed"},
		{shellTask + `"args": {"command": "echo §{{var:topic}}"}}`, "stays as typed"},
		{shellTask + `"args_expr": "{command: 'ls §{{.input}}'}"}`, "join the parts"},
		{chatTask + `"system_instruction": "{{date}} §{{topic}}"`, "{{var:NAME}}"},
		{chatTask + `"system_instruction": "§{{toJson .tasks.a}}"`, "prompt_template"},
		{chatTask + `"execute_config": {"model": "§{{.vars.topic}}"}`, "write a macro"},
		{chatTask + `"execute_config": {"models": ["§{{var:model}}"]}`, "take macros"},
		{`"handler": "ask", "choices": ["§{{.input}}", "no"]`, "stays as typed"},
		{`"handler": "prompt_to_string", "transition": {"branches": [{"operator": "equals", "when": "§{{.input}}"}]}`, "compare values"},

		{`"handler": "chain", "run": "agent", "execute_config": {"tools": §[]}`, "inherits nothing"},
		{mapTask + `"over": "[1]", "execute_config": {"model": §"m"}`, "no effect on a map task"},
		{`"handler": "eval", "expr": "1", "prompt_template": §"x"`, "no effect on an eval task"},
		{`"handler": "prompt_to_string", "execute_config": {"tools": §["local_fs"]}`, "no effect"},
		{`"handler": "prompt_to_string", "execute_config": {"max_tokens": §5}`, "no effect"},
		{`"handler": "noop", "system_instruction": §"x"`, "no effect"},
		{`"handler": "noop", "max_failures": §1`, "no effect"},
		{chatTask + `"tools": {"name": §"local_fs"}`, "no effect"},
		{readTask + `"args": {"path": "x"}}, "allow_failure": §true`, "runs no command"},
		{readTask + `"args_expr": "{path: input}"}, "input_var": §"input"`, "args_expr"},

		{`"handler": "tools", "tools": {"name": "acp_fs", "tool_name": §"read_fiel"}`, `did you mean "read_file"`},
		{`"handler": "tools", "tools": §{"name": "local_fs"}`, `set "tool_name"`},
		{readTask + `"args": {"pth": §"x"}}`, `did you mean "path"`},
		{readTask + `"args_expr": "{§pth: input}"}`, `did you mean "path"`},
		{chatTask + `"execute_config": {"hide_tools": [§"local_fs.writefile"]}`, `did you mean "write_file"`},
		{chatTask + `"execute_config": {"hide_tools": [§"local_fs__write_file"]}`, `did you mean "local_fs.write_file"`},
		{chatTask + `"execute_config": {"hide_tools": [§"webtools"]}`, `"!webtools"`},
		{chatTask + `"execute_config": {"tools": [§"!local_fs.write_file"]}`, "hide_tools"},
		{chatTask + `"execute_config": {"tools_policies": {"local_shell": {"allowed_commands": §"go"}}}`, `did you mean "_allowed_commands"`},

		{chatTask + `"execute_config": {"tools": §["*"]}`, "runs the calls"},
		{chatTask + `"execute_config": {"tools": §["*"]}` + andThen + chatTask + `"prompt_template": "x"`, "runs the calls"},
		{`"handler": "map", "over": "[1]", "run": [{"id": "i", ` + chatTask + `"execute_config": {"tools": §["*"]}}]`, "runs the calls"},

		{chatTask + `"output_schema": {"type": "object", "requird": §["a"]}`, `did you mean "required"`},

		{mapTask + `"over": §"vars.topic"`, "always text"},
		{`"handler": "prompt_to_string"` + andThen + mapTask + `"over": §"tasks.a"`, "always text"},
		{`"handler": "chat_completion"` + andThen + mapTask + `"over": §"previous_output"`, "always text"},
		{readTask + `"args": {"path": "x"}}` + andThen + mapTask + `"over": §"previous_output"`, "always text"},
		{shellTask + `"args": {"command": "ls"}}` + andThen + mapTask + `"over": §"tasks.a.stdout"`, "always text"},
	} {
		warnsAt(t, chainAround(test[0]), test[1])
	}
	for _, test := range [][2]string{
		{`"defaullt": §3`, `did you mean "default"`},
		{`"optional": §true`, "a variable is a schema"},
		{`"type": "array", "items": {"properties": {"a": {"typ": §"string"}}}`, `did you mean "type"`},
		{`"default": "§{{date}}"`, "a fixed value"},
	} {
		warnsAt(t, `{"vars": {"n": {`+test[0]+`}}, "tasks": [{"id": "a", "handler": "noop"}]}`, test[1])
	}
}

func TestWhatIsMeantRaisesNoAlarm(t *testing.T) {
	for _, task := range []string{
		shellTask + `"args": {"command": "go list -f '{{.Dir}} {{.Module.input}}'"}}, "allow_failure": true`,
		shellTask + `"args": {"command": "cat", "stdin": "${{ vars.NAME }} {{ .Values.image }} {{a:b}}"}}`,
		`"handler": "tools", "tools": {"name": "acp_terminal", "tool_name": "exec", "args": {"command": "ls"}}`,
		`"handler": "eval", "expr": "replace(input, '{{topic}}', vars.topic)"`,
		`"handler": "prompt_to_string", "system_instruction": "{{var:topic}} {{tools}}", "execute_config": {"tools": ["*"]}`,
		`"handler": "noop", "execute_config": {"model": "", "temperature": 0, "tools": [], "shift": false}, "tools": {"name": ""}`,
		chatTask + `"output_schema": {"properties": {"typ": {"nullable": true}}}, "execute_config": {"hide_tools": ["sed", "deploy"]}`,
		grantsFS + andThen + `"handler": "execute_tool_calls"`,
		grantsFS + andThen + `"handler": "noop", "next": "c"}, {"id": "c", "handler": "chat_completion"`,
		`"handler": "chain", "run": [{"id": "i", ` + grantsFS + `}]` + andThen + `"handler": "execute_tool_calls"`,
		mapTask + `"over": "vars.list"`,
		mapTask + `"over": "input"`,
		chatTask + `"output_schema": {"type": "array"}` + andThen + mapTask + `"over": "previous_output"`,
		`"handler": "prompt_to_string"` + andThen + mapTask + `"over": "lines(tasks.a)"`,
	} {
		if _, found := Compile(Source{"c", chainAround(task)}, Options{}); len(found) > 0 {
			t.Error(found)
		}
	}
}

func TestEveryFieldOfATaskHasItsReaders(t *testing.T) {
	listed := []string{"id", "description", "handler", "show", "print", "timeout", "retry_on_failure", "next", "transition"} // read for every handler
	for _, use := range (&stepDraft{Task: new(Task), file: new(taskFile)}).fieldUses() {
		listed = append(listed, use.pointer)
	}
	var check func(prefix string, object reflect.Type)
	check = func(prefix string, object reflect.Type) {
		for field := range object.Fields() {
			switch key := prefix + field.Tag.Get("json"); {
			case key == "execute_config", key == "tools":
				check(key+"/", field.Type)
			case !slices.Contains(listed, key):
				t.Errorf("nothing says which handlers read %q", key)
			}
		}
	}
	check("", reflect.TypeFor[taskFile]())
}
