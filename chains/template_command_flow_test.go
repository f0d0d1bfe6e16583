package chains

import (
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/schemas"
)

const (
	lineTask = `{"id": "line", "handler": "noop", "prompt_template": "rm {{.input}}"`
	runTask  = `{"id": "run", "handler": "tools", "tools": {"name": "local_shell"}`
)

func runTaskWithArgs(args string) string {
	return `{"id": "run", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "` + args + `"}}`
}

// compileTasks compiles a chain that can name the bodies "shell" and "line", and gives its warnings about commands.
func compileTasks(t *testing.T, tasks string) (*Graph, schemas.Diagnostics) {
	t.Helper()
	named := map[string]string{"shell": runTask, "line": lineTask}
	graph, found := Compile(Source{"chain.json", `{"tasks": [` + tasks + `]}`}, Options{Resolve: func(name string, _ Source) (Source, error) {
		return Source{name, `{"tasks": [` + named[name] + `}]}`}, nil
	}})
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return graph, slices.DeleteFunc(found, func(d schemas.Diagnostic) bool { return !strings.Contains(d.Message, "command") })
}

func TestALineIsFollowedToItsCommand(t *testing.T) {
	const (
		first        = lineTask + `, "next": "run"}, `
		into         = `{"id": "b", "handler": "chain", "prompt_template": "rm {{.input}}", "run": `
		outOf        = `{"id": "b", "handler": "chain", "next": "run", "run": `
		quoted, bare = "rm 'a b'", "rm a b"
		text, joined = "its values are not quoted", "joined into the command"
	)
	for _, c := range []struct{ tasks, want, warning string }{
		{first + runTaskWithArgs("{command: tasks.line}"), quoted, ""},
		{first + runTaskWithArgs("{command: trim(previous_output ?? 'true')}"), quoted, ""},
		{first + runTask + `, "prompt_template": "{{.line | trim}}"}`, quoted, ""},
		{first + runTask + `, "prompt_template": "{{index . \"line\"}}"}`, quoted, ""},
		{lineTask + `, "next": "e"}, {"id": "e", "handler": "eval", "expr": "{c: tasks.line}", "next": "run"}, ` + runTaskWithArgs("{command: tasks.e.c}"), quoted, ""},
		{into + `[` + runTask + `}]}`, quoted, ""},
		{into + `"shell"}`, quoted, ""},
		{outOf + `[` + lineTask + `}]}, ` + runTask + `}`, quoted, ""},
		{outOf + `"line"}, ` + runTask + `}`, quoted, ""},
		{first + runTaskWithArgs("{command: 'cat', stdin: tasks.line}"), bare, ""},
		{first + runTaskWithArgs("{command: tasks.line, args: ['a']}"), bare, ""},
		{first + runTaskWithArgs("{command: 'echo ' + shellquote(tasks.line)}"), bare, ""},
		{first + runTask + `, "prompt_template": "{{raw .line}} | wc"}`, bare, text},
		{first + runTaskWithArgs("{command: lower(tasks.line)}"), bare, text},
		{first + runTask + `, "prompt_template": "{{.line | lower}}"}`, bare, text},
		{lineTask + `, "next": "m"}, {"id": "m", "handler": "map", "over": "lines(tasks.line)", "run": "shell"}`, bare, text},
		{first + runTaskWithArgs("{command: 'echo ' + input}"), bare, joined},
	} {
		graph, found := compileTasks(t, c.tasks)
		writer := graph.Tasks[0]
		if body := writer.Body; writer.Prompt == nil && body.Chain != nil {
			writer = body.Chain.Tasks[0]
		} else if writer.Prompt == nil {
			writer = body.Tasks[0]
		}
		if got, err := writer.Prompt.Render(&Scope{Input: "a b"}); got != c.want || err != nil {
			t.Errorf("%s\n got %q, %v; want %q", c.tasks, got, err, c.want)
		}
		if c.warning == "" && len(found) > 0 || c.warning != "" && (len(found) != 1 || !strings.Contains(found[0].String(), c.warning)) {
			t.Errorf("%s\n warnings %v; want %q", c.tasks, found, c.warning)
		}
	}
}

func TestWhatAnEarlierTaskQuotedIsNotQuotedAgain(t *testing.T) {
	const word = `''\''a b'\'''` // the input, which only looks quoted
	for _, c := range []struct{ expr, template, want string }{
		{"shellquote(input)", "rm {{.e}} {{.input}}", "rm " + word + " " + word},
		{"shellquote(input)", "rm {{.previous_output | trim}}", "rm " + word},
		{"{q: shellquote(input), plain: input}", "rm {{.e.q}} {{.tasks.e.plain}}", "rm " + word + " " + word},
		{"map([input, 'c'], shellquote(#))", "rm{{range .e}} {{.}}{{end}}", "rm " + word + " 'c'"},
		{"join(map([input, 'c'], shellquote(#)), ' ')", "rm {{.e}}", "rm " + word + " 'c'"},
		{"'rm ' + shellquote(input)", "{{.e}}", "rm " + word},
		{"'-f ' + shellquote(input)", "rm {{raw .e}}", "rm -f " + word},
		{"'-f ' + shellquote(input)", "rm {{.e}}", "write raw"},
		{"input", "rm {{.e}}", "rm " + word},
	} {
		graph, _ := compileTasks(t, `{"id": "e", "handler": "eval", "next": "run", "expr": "`+c.expr+`"}, `+runTask+`, "prompt_template": "`+c.template+`"}`)
		scope := &Scope{Input: "'a b'", HasPrevious: true}
		value, err := graph.Tasks[0].Expr.Eval(scope)
		if err != nil {
			t.Fatal(err)
		}
		scope.Previous, scope.Tasks = value, map[string]any{"e": value}
		if got, err := graph.Tasks[1].Prompt.Render(scope); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s, then %s = %q, %v; want %q", c.expr, c.template, got, err, c.want)
		}
	}
}

func TestAProgramsFolderMayHaveSpaces(t *testing.T) {
	const want = "'/opt/My Tools/run' -v"
	if got, err := commandTemplate(t, shellTool, "{{.input}} -v").Render(&Scope{Input: "/opt/My Tools/run"}); got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
