package main

import "testing"

func TestRunWarnsOfAValueThatIsJoinedIntoACommand(t *testing.T) {
	t.Parallel()
	got := newEmptySandbox(t).runTasks(`{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'echo ' + input}"}}`, "hello")
	got.expect(t, 0, "hello", `joined into the command of task "a" unquoted`)
}
