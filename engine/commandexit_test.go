package engine_test

import (
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
)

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
			s := newRig(t, mockmodel.Say("seen"))
			s.write("inner.json", `{"tasks": [{`+failing+`}]}`)
			if got := s.runTasks(c.tasks); c.goesOn {
				got.expect(t, engine.Done)
			} else {
				got.expect(t, engine.Failed, "failed (exit status 3)", "allow_failure", "\nout\nwhy")
			}
		})
	}
}

func TestOnFailureGetsAFailedCommandsResult(t *testing.T) {
	t.Parallel()
	got := newRig(t).runTasks(`
		{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo why >&2; exit 3"}}, "transition": {"on_failure": "b"}},
		{"id": "b", "handler": "eval", "expr": "'handled: ' + tasks.a.stderr"}`)
	got.expect(t, engine.Done, "handled: why")
}

func TestAFailedCommandRunsAgainOnResume(t *testing.T) {
	t.Parallel()
	s := newRig(t)
	s.runTasks(`{"id": "a", "handler": "tools", "output_template": "{{.stdout}}", "tools": {"name": "local_shell", "args": {"command": "cat later.txt"}}}`).expect(t, engine.Failed)
	s.write("later.txt", "there now")
	s.resume().expect(t, engine.Done, "there now")
}

func TestATasksOwnArgumentsBeatItsInput(t *testing.T) {
	t.Parallel()
	s := newRig(t)
	s.write("fixed.txt", "the fixed file")
	s.write("other.txt", "the other file")
	got := s.runTasks(`{"id": "a", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "fixed.txt"}}}`,
		map[string]any{"path": "other.txt"})
	got.expect(t, engine.Done, "the fixed file")
}
