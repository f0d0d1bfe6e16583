package chains

import "testing"

func TestBodyMayRead(t *testing.T) {
	for task, want := range map[string]bool{
		`"handler": "eval", "expr": "tasks.rows[index]"`:                         true,
		`"handler": "eval", "expr": "tasks['rows']"`:                             true,
		`"handler": "eval", "expr": "tasks[input]"`:                              true,
		`"handler": "eval", "expr": "tasks['ro' + 'ws']"`:                        true,
		`"handler": "eval", "expr": "tasks.other + tasks?.other"`:                false,
		`"handler": "noop", "input_var": "rows"`:                                 true,
		`"handler": "noop", "prompt_template": "{{len .rows}}"`:                  true,
		`"handler": "noop", "print": "{{range $.tasks.rows}}x{{end}}"`:           true,
		`"handler": "noop", "prompt_template": "{{toJson .}}"`:                   true,
		`"handler": "noop", "prompt_template": "{{index .tasks .input}}"`:        true,
		`"handler": "noop", "prompt_template": "Of all rows, tasks: {{.other}}"`: false,

		`"handler": "noop", "transition": {"branches": [{"if": "len(tasks.rows) > 1", "goto": "end"}, {"operator": "default", "goto": "end"}]}`: true,
		`"handler": "parallel", "run": {"a": [{"id": "deep", "handler": "eval", "expr": "tasks.rows"}]}`:                                        true,
	} {
		graph, findings := Compile(Source{Name: "c.json", Text: `{"tasks": [
			{"id": "rows", "handler": "eval", "expr": "['a']", "next": "other"},
			{"id": "other", "handler": "eval", "expr": "1", "next": "each"},
			{"id": "each", "handler": "map", "over": "tasks.rows", "run": [{"id": "item", ` + task + `}]}]}`}, Options{})
		if err := findings.Err(); err != nil {
			t.Fatal(err)
		}
		if got := graph.Tasks[2].Body.MayRead("rows"); got != want {
			t.Errorf("%s: MayRead is %v, want %v", task, got, want)
		}
	}
}

func TestReadsText(t *testing.T) {
	const fixed = `{"id": "a", "handler": "eval", "expr": "[1]", "next": "b"}, `
	const echo, constant = `{"id": "e", "handler": "eval", "expr": "input"}`, `{"id": "c", "handler": "eval", "expr": "1"}`
	const listing = `{"id": "a", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "list_dir"}`
	for tasks, want := range map[string]bool{
		`{"id": "a", "handler": "chat_completion"}`:                                                    true,
		`{"id": "a", "handler": "chat_completion", "prompt_template": "Tell a joke. Be brief."}`:       false,
		`{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "wc"}}}`: true,
		listing + `}`: false,
		listing + `, "transition": {"on_failure": "b"}}, {"id": "b", "handler": "noop"}`:            true,
		fixed + `{"id": "b", "handler": "noop"}`:                                                    false,
		fixed + `{"id": "b", "handler": "noop", "input_var": "input"}`:                              true,
		fixed + `{"id": "b", "handler": "eval", "expr": "len(input)"}`:                              true,
		fixed + `{"id": "b", "handler": "noop", "print": "{{.input}}"}`:                             true,
		fixed + `{"id": "b", "handler": "noop", "prompt_template": "{{toJson .}}"}`:                 true,
		fixed + `{"id": "b", "handler": "noop", "prompt_template": "{{range .a}}{{.}}{{end}}"}`:     false,
		`{"id": "a", "handler": "eval", "expr": "previous_output"}`:                                 true,
		`{"id": "a", "handler": "ask"}`:                                                             true,
		`{"id": "a", "handler": "ask", "prompt_template": "Why?"}`:                                  false,
		`{"id": "a", "handler": "map", "over": "lines(input)", "run": [` + echo + `]}`:              true,
		`{"id": "a", "handler": "map", "over": "[1]", "run": [` + echo + `]}`:                       false,
		`{"id": "a", "handler": "chain", "run": [` + echo + `]}`:                                    true,
		`{"id": "a", "handler": "chain", "run": [` + constant + `]}`:                                false,
		`{"id": "a", "handler": "chain", "vars": "{v: input}", "run": [` + constant + `]}`:          true,
		`{"id": "a", "handler": "parallel", "run": {"x": [` + constant + `], "y": [` + echo + `]}}`: true,
		`{"id": "a", "handler": "parallel", "run": {"x": [` + constant + `]}}`:                      false,
		fixed + `{"id": "b", "handler": "chain", "run": [` + echo + `]}`:                            false,
	} {
		graph, found := Compile(Source{Name: "test", Text: `{"id": "test", "tasks": [` + tasks + `]}`}, Options{})
		if graph == nil {
			t.Fatal(found)
		}
		if got := graph.ReadsText(); got != want {
			t.Errorf("ReadsText = %v for %s", got, tasks)
		}
	}
}

func TestWordsInProseAndStringsAreNoReads(t *testing.T) {
	graph := linkedChain(t, `{"id": "a", "handler": "eval", "expr": "'input, tasks and previous_output'", "next": "b"},
		{"id": "b", "handler": "map", "over": "[tasks.a]", "run": [{"id": "c", "handler": "eval", "expr": "'tasks.a'"}], "print": "No input."}`, nil)
	if graph.ReadsText() || graph.Tasks[0].Expr.ReadsOutputs() || graph.Tasks[1].Body.MayRead("a") {
		t.Error("a word counted as a read")
	}
	if !graph.Tasks[1].Over.ReadsOutputs() {
		t.Error("tasks.a did not count as a read")
	}
}

func TestReadsAreFoundWhereverTheParserSeesThem(t *testing.T) {
	graph := linkedChain(t, `{"id": "a", "handler": "eval", "expr": "[1]", "next": "b"},
		{"id": "b", "handler": "map", "over": "tasks.a", "run": [{"id": "c", "handler": "eval", "expr": "let every = tasks; every.a"}],
			"print": "{{range .a}}{{toJson $}}{{end}}"}`, nil)
	if !graph.ReadsText() || !graph.Tasks[1].Body.MayRead("a") {
		t.Error("a read of all variables went unseen")
	}
}

func TestANamedBodyReadsNoTaskAroundIt(t *testing.T) {
	graph := linkedChain(t, `{"id": "rows", "handler": "eval", "expr": "[1]", "next": "b"},
		{"id": "b", "handler": "map", "over": "tasks.rows", "run": [{"id": "c", "handler": "chain", "run": "inner"}]}`,
		map[string]string{"inner": `{"id": "all", "handler": "eval", "expr": "len(tasks)"}`})
	if inPlace := graph.Tasks[1].Body; inPlace.MayRead("rows") || inPlace.Tasks[0].Body.MayRead("rows") {
		t.Error("the named chain's own tasks counted as those around it")
	}
}
