package chaintest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/schemas"
)

const (
	say    = `{"id": "say", "handler": "chat_completion", "system_instruction": "Notes: {{project:notes}}", "prompt_template": "Tell {{.input}}"}`
	shield = `{"id": "each", "handler": "map", "over": "['a', 'b']", "on_error": "collect", "transition": {"on_failure": "calm"}, "run": [` + say + `]}, {"id": "calm", "handler": "noop"}`
	remove = `{"id": "sh", "handler": "tools", "allow_failure": true, "tools": {"name": "local_shell", "args": {"command": "rm x", "cwd": "sub"}}}`
	team   = `{"id": "team", "handler": "tools", "tools": {"name": "agent", "tool_name": "dispatch_agent", "args": {"prompt": "go"}}}`
	crew   = `{"id": "crew", "handler": "chain", "run": "agent"}`
	ask    = `{"id": "sure", "handler": "ask", "prompt_template": "Sure?", "choices": ["yes", "no"]}`
)

func runOne(t *testing.T, tasks, fields string) (*Report, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"c.json":    `{"id": "c", "tasks": [` + tasks + `]}`,
		"mine.json": `{"rules": [{"match": "local_shell.*", "command": ["rm *"], "action": "deny"}]}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	opts := Options{Home: session.OpenAt(filepath.Join(dir, "home")), Dir: dir}
	return Run(filepath.Join(dir, "c.test.json"), []byte(`{"cases": [{"name": "n", `+fields+`}]}`), opts)
}

func TestCasesPassOrSayWhyNot(t *testing.T) {
	for name, c := range map[string]struct{ tasks, fields, problem string }{
		"success alone":               {say, `"script": {"say": [{"reply": "x"}]}`, ""},
		"the closest key wins":        {shield, `"script": {"say": [{"reply": "x"}], "each[0]/say": [{"reply": "y"}]}, "expect": {"output": ["y", "x"], "paths": {"each": ["say", "say"]}}`, ""},
		"nothing hides a gap":         {shield, `"script": {"each[0]/say": [{"reply": "y"}]}`, `add "each[1]/say": [{"reply": "…"}] to the script`},
		"an entry too many":           {say, `"script": {"say": [{"reply": "x"}, {"reply": "y"}]}`, "used 1 of its 2 entries"},
		"an entry of another kind":    {say, `"script": {"say": [{"result": "x"}]}`, `its next entry is "result"`},
		"an unknown key":              {shield, `"script": {"each/sya": []}`, `"each" has no task "sya"; did you mean "say"?`},
		"an unknown lane":             {shield, `"script": {"each[left]/say": []}`, `has no lane "left"`},
		"an unknown task in a path":   {shield, `"expect": {"path": ["say"]}`, `top level has no task "say"`},
		"another path in a body":      {shield, `"script": {"say": [{"reply": "x"}, {"reply": "y"}]}, "expect": {"paths": {"each[1]": []}}`, "+ say"},
		"an unexpected failure":       {say, `"script": {"say": [{"error": "down"}]}`, "the run failed"},
		"another failure":             {say, `"script": {"say": [{"error": "down"}]}, "expect": {"error": "up"}`, "another error"},
		"no failure":                  {say, `"script": {"say": [{"reply": "x"}]}, "expect": {"error": "x"}`, "did not fail"},
		"a missing part":              {say, `"script": {"say": [{"reply": "x"}]}, "expect": {"output_contains": ["x", "y"]}`, `lacks "y"`},
		"a number is no text":         {say, `"script": {"say": [{"reply": 4}]}, "expect": {"output": 4}`, "the output differs"},
		"accents that look the same":  {say, `"script": {"say": [{"reply": "\u00e9"}]}, "expect": {"output": "e\u0301"}`, "an accent apart from its letter"},
		"numbers by value":            {`{"id": "n", "handler": "eval", "expr": "[2 / 2, nil]"}`, `"expect": {"output": [1.0, null]}`, ""},
		"null is an expectation":      {`{"id": "n", "handler": "eval", "expr": "1"}`, `"expect": {"output": null}`, "the output differs"},
		"what was sent":               {say, `"input": "a", "surroundings": {"project_notes": "N"}, "script": {"say": [{"reply": "x", "sent": {"system": "Notes: N", "prompt": "Tell a", "tools": []}}]}`, ""},
		"what was not sent":           {say, `"script": {"say": [{"reply": "x", "sent": {"contains": "Ask"}}]}`, `did not send "Ask"`},
		"what must not be sent":       {say, `"script": {"say": [{"reply": "x", "sent": {"lacks": "Tell"}}]}`, `sent "Tell"`},
		"the time is fixed":           {`{"id": "n", "handler": "eval", "expr": "now().Year()"}`, `"expect": {"output": 2025}`, ""},
		"a brief command":             {remove, `"script": {"sh": [{"result": {"exit_code": 1}}]}, "expect": {"output_contains": ["\"success\":false", "rm x"]}`, ""},
		"a misspelt command result":   {remove, `"script": {"sh": [{"result": {"stdot": ""}}]}`, `unknown field "stdot"`},
		"other arguments":             {remove, `"script": {"sh": [{"result": ""}]}, "expect": {"calls": [{"tool": "local_shell", "args": {"command": "ls"}}]}`, "the calls differ"},
		"further arguments":           {remove, `"script": {"sh": [{"result": ""}]}, "expect": {"calls": [{"tool": "local_shell", "args": {"command": "rm x"}, "exact": true}]}`, "the calls differ"},
		"a policy file denies":        {remove, `"policy": "mine.json", "expect": {"error": "Denied by policy", "calls": [], "denied": [{"tool": "local_shell"}]}`, ""},
		"an approval is needed":       {remove, `"policy": "default"`, `{"approve": true}`},
		"an approval is given":        {remove, `"policy": "default", "script": {"sh": [{"approve": true}, {"result": ""}]}, "expect": {"calls": [{"tool": "acp_terminal.exec"}]}`, ""},
		"a rejection":                 {remove, `"policy": "default", "script": {"sh": [{"approve": false, "reason": "keep it"}]}, "expect": {"error": "keep it", "calls": []}`, ""},
		"a path outside the project":  {`{"id": "r", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "../x"}}}`, `"expect": {"error": "leads outside"}`, ""},
		"echo needs no script":        {`{"id": "e", "handler": "tools", "tools": {"name": "echo"}}`, `"input": "hi", "expect": {"output": "hi"}`, ""},
		"an answer that is no choice": {ask, `"script": {"sure": [{"answer": "maybe"}]}`, "the choices are yes, no"},
		"a sub-agent":                 {team, `"script": {"team/chat": [{"reply": "x", "sent": {"prompt": "go"}}]}, "expect": {"output": "x", "paths": {"team": ["chat"]}}`, ""},
		"a misspelt sub-agent's task": {team, `"script": {"team/chta": []}`, `did you mean "chat"?`},
		"sub-agents in lanes": {crew, `"input": "go", "script": {"crew/chat": [{"calls": [{"tool": "agent.dispatch_agent", "args": {"prompts": ["a", "b"]}}]},
			{"reply": "z", "sent": {"contains": "2\ny"}}], "chat[0]/chat": [{"reply": "x"}], "chat[1]/chat": [{"reply": "y"}]}`, ""},
		"a model's question": {crew, `"input": "go", "script": {"chat": [{"calls": [{"tool": "agent.ask_user_choice", "args": {"question": "Which?", "choices": ["a", "b"]}}]},
			{"answer": "b"}, {"reply": "z", "sent": {"contains": "answered: b"}}]}`, ""},
		"a sub-agent with another chain": {strings.Replace(team, `"go"`, `"go", "chain": "mine"`, 1), `"input": ""`, "only its own chain and the built-in ones"},
		"a timeout with no limit":        {say, `"script": {"say": [{"timeout": true}]}`, "no such time limit"},
		"cancelled with no cause":        {shield, `"script": {"each[0]": [{"cancelled": true}], "say": [{"reply": "x"}]}`, "no other lane fails"},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := runOne(t, c.tasks, c.fields)
			if err != nil {
				t.Fatal(err)
			}
			got, text := report.Cases[0], ""
			for _, p := range got.Problems {
				text += p.Message + "\n" + p.Diff + "\n" + p.Hint + "\n"
			}
			if got.Passed != (c.problem == "") || !strings.Contains(text, c.problem) {
				t.Errorf("passed is %v; want %q in:\n%s", got.Passed, c.problem, text)
			}
		})
	}
}

func TestInvalidFilesAreRefusedAtTheirPlace(t *testing.T) {
	for fields, want := range map[string]string{
		`"expcet": {}`:            `did you mean "expect"`,
		`"script": {"say": [{}]}`: "does not say what happens",
		`"script": {"say": [{"reply": "a", "error": "b"}]}`: `both "reply" and "error"`,
		`"script": {"say": [{"timeout": "soon"}]}`:          "names no time limit",
		`"surroundings": {"time": "noon"}`:                  "is not a time",
		`"policy": "absent"`:                                "a preset: default",
		`"input": 1}, {"name": "n"`:                         "another case is named",
		`"expect": {"error": "a", "output": 1}`:             "has no output",
	} {
		_, err := runOne(t, say, fields)
		if found, _ := errors.AsType[schemas.Diagnostics](err); len(found) != 1 || found[0].Col < 2 || !strings.Contains(found.Error(), want) {
			t.Errorf("%s: want %q in %v", fields, want, err)
		}
	}
}

func TestCoverageReachesIntoBodies(t *testing.T) {
	report, err := runOne(t, `{"id": "each", "handler": "map", "over": "[1]", "run": [
{"id": "n", "handler": "noop", "transition": {"branches": [
{"if": "input > 1", "goto": "end"}, {"operator": "default", "goto": "end"}]}}]}`, `"input": ""`)
	if err != nil {
		t.Fatal(err)
	}
	if total, untaken := Coverage([]*Report{report}); total != 2 || len(untaken) != 1 || untaken[0].Line != 3 || untaken[0].When != "if input > 1" {
		t.Errorf("%d branches, and untaken %+v", total, untaken)
	}
}

func TestDiffShowsOnlyWhatIsNearAChange(t *testing.T) {
	got := diff("1\n2\n3\n4\n5\n6\n7\n8\n9", "1\n2\n3\n4 \n5\n7\n8\n9")
	if want := "  … 1 the same\n  2\n  3\n- 4\n+ \"4 \"\n  5\n- 6\n  7\n  8"; got != want {
		t.Errorf("got\n%s", got)
	}
}
