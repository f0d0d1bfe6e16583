package main

import (
	"strings"
	"testing"
)

func TestOnFailureCoversAMissingFieldInAPrompt(t *testing.T) {
	t.Parallel()
	tasks := func(template string) string {
		return `{"id": "data", "handler": "eval", "expr": "{name: 'x'}", "next": "a"},
			{"id": "a", "handler": "noop", "prompt_template": "` + template + `",
				"transition": {"on_failure": "mend", "branches": [{"operator": "default", "goto": "end"}]}},
			{"id": "mend", "handler": "noop", "prompt_template": "{{.previous_output.name}}: {{.a_error}}"}`
	}
	s := newEmptySandbox(t)
	if got := s.runTasks(tasks("{{.previous_output.age}}")); got.Code != 0 || !strings.HasPrefix(got.Stdout, "x: ") || !strings.Contains(got.Stdout, `"age" is missing`) {
		t.Errorf("a missing field: %+v", got)
	}
	if got := s.runTasks(tasks("{{upper 1 2}}")); got.Code != 1 || got.Stdout != "" {
		t.Errorf("a mistake in the template: %+v", got)
	}
}
