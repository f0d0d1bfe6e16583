package cli

import (
	"testing"

	"github.com/catena/catena/chains"
)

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
		graph, found := chains.Compile(chains.Source{Name: "test", Text: `{"id": "test", "tasks": [` + tasks + `]}`}, chains.Options{})
		if graph == nil {
			t.Fatal(found)
		}
		if got := ReadsText(graph); got != want {
			t.Errorf("ReadsText = %v for %s", got, tasks)
		}
	}
}
