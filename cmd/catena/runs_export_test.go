package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// byPrompt answers by the words in the last message, since lanes ask in any order.
func byPrompt(req mockmodel.Request) mockmodel.Reply {
	switch last := req.Last(); {
	case last.Role == "tool":
		return mockmodel.Say("I saw: " + last.Content)
	case strings.Contains(last.Content, "hang"):
		return mockmodel.Reply{Hold: true}
	case strings.Contains(last.Content, "refuse"):
		return mockmodel.Reply{Status: 400, Error: "no such luck"}
	case strings.Contains(last.Content, "cannot be used"):
		return mockmodel.Say(`{"n":4}`)
	case strings.Contains(last.Content, "use tools"):
		return mockmodel.Reply{Calls: []mockmodel.Call{
			{Tool: "read_file", Args: []byte(`{"path": "notes.txt"}`)},
			{Tool: "read_file", Args: []byte(`{"path": "absent.txt"}`)},
			{Tool: "read_file", Args: []byte(`{"path": `)},
			{Tool: "no_such_tool", Args: []byte(`{}`)},
			{Tool: "find_files", Args: []byte(`{"pattern": "*.txt"}`)},
			{Tool: "write_file", Args: []byte(`{"path": "new.txt", "content": "<b>"}`)},
		}}
	default:
		return mockmodel.Say("Re: " + last.Content)
	}
}

const (
	sayTask    = `{"id": "say", "handler": "chat_completion", "prompt_template": "Tell {{.input}}"}`
	toolsTasks = `{"id": "chat", "handler": "chat_completion", "system_instruction": "Be brief. {{project:dir}} {{now}}", "execute_config": {"tools": ["local_fs"]},
		"transition": {"branches": [{"operator": "equals", "when": "tool_call", "goto": "act"}, {"operator": "default", "goto": "end"}]}},
		{"id": "act", "handler": "execute_tool_calls", "next": "chat"}`
	rescueTask = `{"id": "rescue", "handler": "noop", "prompt_template": "Rescued from {{.last_error}}"}`
)

func mapOver(items, more string) string {
	return `{"id": "each", "handler": "map", "over": "` + items + `", ` + more + ` "run": [` + sayTask + `]}`
}

func TestAnExportedRunPassesUntilItsChainChanges(t *testing.T) {
	for name, c := range map[string]struct {
		top, tasks string
		args       []string
		code       int
		answer     string
		from, to   string // the change to the chain
		exported   string // part of the test file
	}{
		"a loop": {tasks: `{"id": "again", "handler": "chat_completion", "prompt_template": "Once more", "transition": {"branches": [
			{"operator": "edge_traversed_at_least", "edge": "again->again", "when": "2", "goto": "end"}, {"operator": "default", "goto": "again"}]}}`,
			from: `"2"`, to: `"1"`, exported: `["again", "again", "again"]`},
		"a tool loop": {tasks: toolsTasks, args: []string{"--auto", "use tools"}, from: "Be brief", to: "Be long", exported: `"written`},
		"denials":     {tasks: toolsTasks, args: []string{"--policy", "readonly", "use tools"}, from: `["local_fs"]`, to: `["*"]`, exported: `"denied": "`},
		"a command": {tasks: `{"id": "sh", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo one; exit 3"}}}`,
			args: []string{"--auto"}, code: 1, from: `"command"`, to: `"cwd": "sub", "command"`, exported: `"exit_code": 3`},
		"lanes and sub-chains": {tasks: `{"id": "both", "handler": "parallel", "run": {"left/1": "sub.json", "right": [` + mapOver(`['a', 'b', 'c']`, "") + `]}}`,
			args: []string{"x"}, from: "Tell", to: "Say", exported: `"both[right]/each[2]/say"`},
		"a collected failure": {tasks: mapOver(`['a', 'refuse', 'c']`, `"on_error": "collect",`), code: 4, from: `"on_error": "collect",`, exported: "no such luck"},
		"a lane that stops the others": {tasks: mapOver(`['hang', 'b', 'refuse']`, `"transition": {"on_failure": "rescue"},`) + "," + rescueTask,
			from: "Rescued", to: "Saved", exported: `"cancelled": true`},
		"a fatal failure": {tasks: sayTask, args: []string{"refuse"}, code: 1, from: `"Tell {{.input}}"}`,
			to: `"Tell {{.input}}", "transition": {"on_failure": "rescue"}},` + rescueTask, exported: "no such luck"},
		"no branch that matches": {tasks: `{"id": "pick", "handler": "eval", "expr": "'b'", "transition": {"branches": [{"operator": "equals", "when": "a", "goto": "end"}]}}`,
			code: 1, from: `"a"`, to: `"b"`, exported: `"error": "no branch`},
		"a timeout and its retry": {tasks: `{"id": "slow", "handler": "chat_completion", "timeout": "50ms", "retry_on_failure": 1, "transition": {"on_failure": "rescue"}},` + rescueTask,
			args: []string{"hang"}, from: `"retry_on_failure": 1,`, exported: `"timeout": true`},
		"a budget of time": {top: `"budget": {"time": "1s"},`, tasks: `{"id": "slow", "handler": "chat_completion", "timeout": "1h"}`,
			args: []string{"hang"}, code: 1, from: `"budget": {"time": "1s"},`, exported: `"timeout": "1s"`},
		"a budget of tokens": {top: `"budget": {"tokens": 1},`, tasks: mapOver(`['a', 'b']`, `"concurrency": 1,`), code: 1, from: `"tokens": 1`, to: `"tokens": 1000000`, exported: `"tokens": {`},
		"a question": {top: `"vars": {"n": {"type": "integer"}},`, tasks: `{"id": "sure", "handler": "ask", "prompt_template": "Fix {{.vars.n}}?", "choices": ["yes", "no"]}`,
			args: []string{"--var", "n=7"}, code: 3, answer: "yes", from: "Fix", to: "Drop", exported: `"answer": "yes"`},
		"a re-ask": {tasks: `{"id": "rate", "handler": "chat_completion", "output_schema": {"type": "object", "properties": {"n": {"type": "integer", "maximum": 5}}}}`,
			args: []string{"x"}, from: `"maximum": 5`, to: `"maximum": 3`, exported: `"reply": {"n": 4}`},
		"random numbers and the clock": {tasks: `{"id": "each", "handler": "map", "over": "1..3", "run": [
			{"id": "draw", "handler": "noop", "prompt_template": "{{randAlpha 12}} {{now | date \"15:04:05.000000 -0700\"}} {{var:think}}"}]}`,
			from: "randAlpha", to: "randNumeric", exported: `"seed": `},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.Model.Answer(byPrompt)
			s.Env = append(s.Env, "TZ=Asia/Tokyo")
			chain := `{"id": "c", ` + c.top + ` "tasks": [` + c.tasks + `]}`
			s.write("c.json", chain)
			s.write("sub.json", `{"id": "sub", "tasks": [`+sayTask+`]}`)
			s.write("notes.txt", "a note\n")
			if got := s.run("", append([]string{"run", "--chain", "c.json"}, c.args...)...); got.Code != c.code {
				t.Fatalf("the run: %+v", got)
			}
			if c.answer != "" {
				s.mustRun("approvals", "respond", strings.Fields(strings.Split(s.mustRun("approvals", "list"), "\n")[1])[0], "--answer", c.answer)
			}
			s.mustRun("runs", "export", "--last", "--test", "-o", "c.test.json")
			exported := s.read("c.test.json")
			if !strings.Contains(exported, c.exported) {
				t.Errorf("the test lacks %s:\n%s", c.exported, exported)
			}

			// It passes for another user, in another folder and time zone.
			other := newEmptySandbox(t)
			for _, file := range []string{"c.json", "sub.json", "c.test.json"} {
				other.write(file, s.read(file))
			}
			other.mustRun("test")
			other.write("c.json", strings.Replace(chain, c.from, c.to, 1))
			if got := other.run("", "test"); got.Code != 1 {
				t.Errorf("after the change: %+v\n%s", got, exported)
			}
		})
	}
}

func TestALaterTurnIsExportedWithItsConversation(t *testing.T) {
	s := newSandbox(t)
	s.Model.Answer(byPrompt)
	s.write("notes.txt", "a note\n")
	s.write("AGENTS.md", "Mind the tabs.")
	if got := s.run("use tools\nand then?\n", "chat", "--auto"); got.Code != 0 {
		t.Fatalf("%+v", got)
	}
	exported := s.mustRun("runs", "export", "--last", "--test")
	for _, want := range []string{`"chain": "builtin:agent"`, `"history"`, `"tool_call_id"`, `"project_notes": "Mind the tabs."`, `"output": "Re: and then?"`} {
		if !strings.Contains(exported, want) {
			t.Errorf("the test lacks %s:\n%s", want, exported)
		}
	}
	other := newEmptySandbox(t)
	other.write("turn.test.json", exported)
	other.mustRun("test")
	other.write("turn.test.json", strings.Replace(exported, `"chain": "builtin:agent"`, `"chain": "mine.json"`, 1))
	other.write("mine.json", `{"id": "mine", "tasks": [`+toolsTasks+`]}`)
	if got := other.run("", "test"); got.Code != 1 {
		t.Errorf("against another chain: %+v", got)
	}
}

func TestExportRefusesWhatMakesNoTest(t *testing.T) {
	s := newEmptySandbox(t)
	s.write("ask.json", `{"id": "ask", "tasks": [{"id": "sure", "handler": "ask", "prompt_template": "Sure?"}]}`)
	s.write("noop.json", `{"id": "noop", "tasks": [{"id": "pass", "handler": "noop"}]}`)
	refuses := func(code int, text string, args ...string) {
		t.Helper()
		if got := s.run("", append([]string{"runs", "export"}, args...)...); got.Code != code || got.Stdout != "" || !strings.Contains(got.Stderr, text) {
			t.Errorf("%v: %+v", args, got)
		}
	}
	s.run("", "run", "--chain", "ask.json")
	refuses(1, "is waiting", "--last", "--test")
	refuses(2, "--test", "--last")
	refuses(2, "runs list", "absent", "--test")
	s.mustRun("run", "--chain", "noop.json")
	s.write("tests/mine.test.json", "mine")
	refuses(2, "exists already", "--last", "--test", "-o", "tests/mine.test.json")
	s.mustRun("runs", "export", "--last", "--test", "-o", "tests/new.test.json")
	if s.mustRun("test", "tests/new.test.json"); s.read("tests/mine.test.json") != "mine" {
		t.Error("the file was replaced")
	}
}
