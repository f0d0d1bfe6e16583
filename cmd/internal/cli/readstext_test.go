package cli

import (
	"testing"

	"github.com/catena/catena/chains"
)

func TestReadsText(t *testing.T) {
	const fixed = `{"id": "a", "handler": "eval", "expr": "[1]", "next": "b"}, `
	const listing = `{"id": "a", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "list_dir"}`
	for tasks, want := range map[string]bool{
		`{"id": "a", "handler": "chat_completion"}`:                                                    true,
		`{"id": "a", "handler": "chat_completion", "prompt_template": "Tell a joke. Be brief."}`:       false,
		`{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "wc"}}}`: true,
		listing + `}`: false,
		listing + `, "transition": {"on_failure": "b"}}, {"id": "b", "handler": "noop"}`:        true,
		fixed + `{"id": "b", "handler": "noop"}`:                                                false,
		fixed + `{"id": "b", "handler": "noop", "input_var": "input"}`:                          true,
		fixed + `{"id": "b", "handler": "eval", "expr": "len(input)"}`:                          true,
		fixed + `{"id": "b", "handler": "noop", "print": "{{.input}}"}`:                         true,
		fixed + `{"id": "b", "handler": "noop", "prompt_template": "{{toJson .}}"}`:             true,
		fixed + `{"id": "b", "handler": "noop", "prompt_template": "{{range .a}}{{.}}{{end}}"}`: false,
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
