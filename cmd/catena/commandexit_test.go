package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// runTasks runs a chain of these tasks unattended.
func (s *sandbox) runTasks(tasks string, args ...string) outcome {
	s.t.Helper()
	return s.run("", append([]string{"run", "--auto", "--chain", s.write("chain.json", `{"tasks": [`+tasks+`]}`)}, args...)...)
}

func TestAFailedCommandFailsItsTaskUnlessTheChainLooksAtIt(t *testing.T) {
	t.Parallel()
	const (
		failing = `"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo out; echo why >&2; exit 3"}}`
		then    = `{` + failing + `, "next": "b"}, `
		each    = `{"id": "m", "handler": "map", "over": "1..2", "next": "b", "run": [{` + failing + `}]}, `
		named   = `{"id": "m", "handler": "chain", "run": "./inner.json", "next": "b"}, `
	)
	for name, c := range map[string]struct {
		tasks  string
		goesOn bool
	}{
		"last":                   {`{` + failing + `}`, false},
		"before another command": {then + `{"id": "b", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "true"}}}`, false},
		"stdout alone":           {then + `{"id": "b", "handler": "prompt_to_string", "prompt_template": "Any error? {{.a.stdout}}"}`, false},
		"stdout in its template": {`{` + failing + `, "output_template": "{{.stdout}}"}`, false},
		"stdout in a condition":  {`{` + failing + `, "transition": {"branches": [{"if": "output.stdout == ''"}, {"operator": "default"}]}}`, false},
		"another task's status":  {then + `{"id": "b", "handler": "eval", "expr": "[tasks.a.stdout, tasks.b?.exit_code]"}`, false},
		"before a body":          {then + `{"id": "b", "handler": "parallel", "run": {"x": [{"id": "c", "handler": "eval", "expr": "1"}]}}`, false},
		"lanes' stdout":          {each + `{"id": "b", "handler": "eval", "expr": "map(tasks.m, .stdout)"}`, false},
		"a named body's stdout":  {named + `{"id": "b", "handler": "eval", "expr": "tasks.m.stdout"}`, false},
		"allowed":                {`{` + failing + `, "allow_failure": true}`, true},
		"a condition":            {`{` + failing + `, "transition": {"branches": [{"if": "output.success"}, {"operator": "default"}]}}`, true},
		"its template":           {`{` + failing + `, "output_template": "{{.ExitCode}}"}`, true},
		"a later expression":     {then + `{"id": "b", "handler": "eval", "expr": "let r = tasks.a; r.exit_code"}`, true},
		"the previous output":    {then + `{"id": "b", "handler": "noop", "prompt_template": "{{.previous_output.stderr}}"}`, true},
		"whole in a prompt":      {then + `{"id": "b", "handler": "prompt_to_string", "prompt_template": "{{toJson .a}}"}`, true},
		"on_failure to a chat":   {`{` + failing + `, "transition": {"on_failure": "b"}}, {"id": "b", "handler": "chat_completion"}`, true},
		"whole to an agent":      {then + `{"id": "b", "handler": "chain", "run": "agent", "prompt_template": "Mend {{toJson .a}}"}`, true},
		"lanes' status":          {each + `{"id": "b", "handler": "eval", "expr": "count(tasks.m, .exit_code != 0)"}`, true},
		"a named body's status":  {named + `{"id": "b", "handler": "eval", "expr": "tasks.m.exit_code"}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t, mockmodel.Say("seen"))
			s.write("inner.json", `{"tasks": [{`+failing+`}]}`)
			if got := s.runTasks(c.tasks); c.goesOn {
				got.expect(t, 0)
			} else {
				got.expect(t, 1, "failed (exit status 3)", "allow_failure", "\nout\nwhy")
			}
		})
	}
}

func TestOnFailureGetsAFailedCommandsResult(t *testing.T) {
	t.Parallel()
	got := newEmptySandbox(t).runTasks(`
		{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo why >&2; exit 3"}}, "transition": {"on_failure": "b"}},
		{"id": "b", "handler": "eval", "expr": "'handled: ' + tasks.a.stderr"}`)
	got.expect(t, 0, "handled: why")
}

func TestAFailedCommandRunsAgainOnResume(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.runTasks(`{"id": "a", "handler": "tools", "output_template": "{{.stdout}}", "tools": {"name": "local_shell", "args": {"command": "cat later.txt"}}}`).expect(t, 1)
	s.write("later.txt", "there now")
	s.run("", "resume", "--last").expect(t, 0, "there now")
}

func TestATasksOwnArgumentsBeatItsInput(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("fixed.txt", "the fixed file")
	s.write("other.txt", "the other file")
	got := s.runTasks(`{"id": "a", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "fixed.txt"}}}`,
		"--input-type", "json", "--input", `{"path": "other.txt"}`)
	if strings.TrimSpace(got.Stdout) != "the fixed file" {
		t.Errorf("%+v", got)
	}
}

func TestAChainThatReadsOnlyErrorSeesEveryFailure(t *testing.T) {
	t.Parallel()
	newEmptySandbox(t).runTasks(`{"id": "m", "handler": "map", "over": "0..2", "on_error": "collect", "next": "b",
		"run": [{"id": "a", "handler": "tools", "prompt_template": "exit {{.input}}", "tools": {"name": "local_shell"}}]},
		{"id": "b", "handler": "eval", "expr": "map(tasks.m, .error)"}`).expect(t, 0, `[null,"exit status 1","exit status 2"]`)
}

func TestOnFailureIsTakenThoughATaskAfterBothWaysReadsTheStatus(t *testing.T) {
	t.Parallel()
	newEmptySandbox(t).runTasks(`
		{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo why >&2; exit 3"}},
		 "transition": {"on_failure": "bad", "branches": [{"operator": "default", "goto": "good"}]}},
		{"id": "good", "handler": "eval", "expr": "'deployed'", "next": "report"},
		{"id": "bad", "handler": "eval", "expr": "'held back'", "next": "report"},
		{"id": "report", "handler": "noop", "prompt_template": "{{.previous_output}}: {{.a.stderr}}"}`).expect(t, 0, "held back: why")
}
