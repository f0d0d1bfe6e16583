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
