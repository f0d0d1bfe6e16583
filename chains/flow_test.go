package chains

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"
)

var shorthand = strings.NewReplacer(
	"'", `"`,
	"CHAT", `"handler": "chat_completion"`,
	"NOOP", `"handler": "noop"`,
	"EVAL", `"handler": "eval", "expr":`,
	"TYPED", `"handler": "chat_completion", "output_schema": {"type": "object", "properties": {"done": {"type": "boolean"},
		"list": {"items": {"properties": {"why": {}}, "additionalProperties": false}}}}`,
	"SHELL", `"handler": "tools", "tools": {"name": "local_shell"}`,
	"ACT", `{"id": "act", "handler": "execute_tool_calls", "next": "a"}`,
	"ON_CALL", `{"operator": "equals", "when": "tool_call", "goto": "act"}`,
	"COUNT", `{"operator": "edge_traversed_at_least", "edge": "a->act", "when": "9"}`,
	"ELSE", `{"operator": "default"}`,
	"<<", `"transition": {"branches": [`, ">>", "]}",
)

// Each list of tasks has one finding, where § stands, or else none.
var flows = []struct{ tasks, words string }{
	{`{'id': 'a', NOOP}, {'id': 'c', NOOP}, {'id': §'b', NOOP, 'next': 'c'}`, `warning: the task "b" is unreachable, and so is the one`},
	{`{'id': 'a', 'handler': 'raise_error', 'next': 'b'}, {'id': §'b', NOOP}`, "unreachable"},
	{`{'id': 'a', NOOP, 'next': §'secnod'}, {'id': 'second', NOOP}`, `did you mean "second"`},

	{`{'id': 'a', NOOP, 'input_var': §'b', 'next': 'b'}, {'id': 'b', NOOP}`, `error: "b" is not set on any path`},
	{`{'id': 'a', NOOP, 'print': '{{§.a}}'}`, `warning: "a" is not set`},
	{`{'id': 'a', EVAL 'tasks.§b.x', 'next': 'b'}, {'id': 'b', NOOP}`, `error: "b" is not set`},
	{`{'id': 'a', EVAL 'tasks.§b?.x', 'next': 'b'}, {'id': 'b', NOOP}`, `warning: "b" is not set`},
	{`{'id': 'a', EVAL '§previous_output'}`, "no task runs before"},
	{`{'id': 'a', EVAL '§index'}`, "inside a map"},
	{`{'id': 'a', NOOP, 'next': 'b', 'transition': {'on_failure': 'c'}}, {'id': 'b', EVAL '§last_error'}, {'id': 'c', EVAL 'last_error + tasks.a_error'}`, "not set"},
	{`{'id': 'a', NOOP, 'next': 'b'}, {'id': 'b', NOOP, 'print': '{{§.a_error}}'}`, `when "a" fails`},
	{`{'id': 'a', 'handler': 'map', 'over': '[1]', 'next': 'b', 'run': [{'id': 'in', EVAL '[index, tasks.§b]'}]}, {'id': 'b', NOOP}`, "not set"},
	{`{'id': 'a', 'handler': 'chain', 'next': 'b', 'run': [{'id': 'inner', NOOP}]}, {'id': 'b', EVAL 'tasks.§inner'}`, "unknown task"},
	{`{'id': 'a', 'handler': 'chain', 'next': 'b', 'run': [{'id': 'in', NOOP, 'next': §'b'}]}, {'id': 'b', NOOP}`, "outside this body"},

	{`{'id': 'a', TYPED, 'next': 'b'}, {'id': 'b', EVAL 'tasks.a.§doen'}`, `warning: the output_schema of "a" has no field "doen"`},
	{`{'id': 'a', TYPED, 'next': 'b'}, {'id': 'b', EVAL 'tasks.a.list[0].§wyh'}`, `error: the output_schema of "a" has no field "wyh"`},
	{`{'id': 'a', TYPED, 'next': 'b'}, {'id': 'b', NOOP, 'print': '{{§.a.lsit}}'}`, `did you mean "list"`},
	{`{'id': 'a', TYPED, 'next': 'b'}, {'id': 'b', EVAL 'map(tasks.a.list, .§wyh)'}`, `has no field "wyh"`},
	{`{'id': 'm', 'handler': 'map', 'over': '1..2', 'run': [{'id': 'a', TYPED}], 'next': 'b'}, {'id': 'b', EVAL 'tasks.m[0].§doen'}`, `did you mean "done"`},
	{`{'id': 'm', 'handler': 'map', 'over': '1..2', 'run': [{'id': 'a', TYPED}], 'next': 'b'}, {'id': 'b', EVAL 'filter(tasks.m, any(.list, .why) && .§doen)'}`, `did you mean "done"`},
	{`{'id': 'm', 'handler': 'map', 'over': '1..2', 'on_error': 'collect', 'run': [{'id': 'a', TYPED}], 'next': 'b'}, {'id': 'b', EVAL 'filter(tasks.m, .error == nil)'}`, ""},
	{`{'id': 'p', 'handler': 'parallel', 'run': {'x': [{'id': 'a', TYPED}]}, 'next': 'b'}, {'id': 'b', EVAL 'tasks.p.x.§doen'}`, `did you mean "done"`},
	{`{'id': 'c', 'handler': 'chain', 'run': [{'id': 'a', TYPED}], 'next': 'b'}, {'id': 'b', EVAL 'tasks.c.§doen'}`, `did you mean "done"`},
	{`{'id': 'a', TYPED, <<{'if': 'output.§doen'}, ELSE>>}`, `did you mean "done"`},
	{`{'id': 'a', TYPED, 'transition': {'on_failure': 'b'}}, {'id': 'b', EVAL 'tasks.a.other'}`, ""},
	{`{'id': 'a', 'handler': 'parallel', 'next': 'b', 'run': {'left': 'agent'}}, {'id': 'b', EVAL 'tasks.a.§lfet'}`, `did you mean "left"`},

	{`{'id': 'a', CHAT, <<{'operator': 'equals', 'when': §'tool_calls'}, ELSE>>}`, `did you mean "tool_call"`},
	{`{'id': 'a', CHAT, <<{'operator': 'contains', 'when': §'yes'}>>}`, "error: this chat_completion task never gives"},
	{`{'id': 'a', 'handler': 'ask', 'choices': ['yes', 'no'], <<{'operator': 'equals', 'when': §'Yes'}, ELSE>>}`, `did you mean "yes"`},
	{`{'id': 'a', 'handler': 'ask', 'choices': ['yes', 'no'], 'transition': {'branches': §[{'operator': 'equals', 'when': 'yes'}>>}`, `no branch matches "no"`},
	{`{'id': 'a', NOOP, <<{'operator': 'edge_traversed_at_least', 'when': '1', 'edge': §'a->a'}, ELSE>>}`, "no branch leads"},
	{`{'id': 'a', NOOP, <<ELSE, §{'operator': 'default', 'goto': 'a'}>>}`, "never taken"},

	{`{'id': 'a', SHELL, 'next': 'b'}, {'id': 'b', NOOP, 'next': 'c'}, {'id': 'c', 'handler': §'chat_completion'}`, "error: chat_completion takes text or a chat history"},
	{`{'id': 'a', 'handler': §'execute_tool_calls', 'prompt_template': 'x'}`, "its input here is text"},
	{`{'id': 'a', SHELL, <<{'if': 'output.success', 'goto': 'b'}, §{'operator': 'default', 'goto': 'c'}>>}, {'id': 'b', EVAL 'text(input)', 'next': 'c'}, {'id': 'c', CHAT}`, `warning: this hands JSON data to "c"`},

	{`{'id': 'a', CHAT, <<ON_CALL, ELSE>>}, {'id': 'act', 'handler': 'execute_tool_calls', 'next': §'a'}`, `warning: the loop through "a" and "act" has no bound`},
	{`{'id': 'a', CHAT, <<ON_CALL, COUNT, ELSE>>}, {'id': 'act', 'handler': 'execute_tool_calls', 'next': §'a'}`, "no bound"},
	{`{'id': 'a', CHAT, <<COUNT, ON_CALL, ELSE>>}, ACT`, ""},
	{`{'id': 'a', CHAT, <<ON_CALL, ELSE>>}, ACT], 'budget': {'tokens': 9}, 'x-': [`, ""},
	{`{'id': 'a', NOOP, 'next': §'a'}], 'budget': {'tokens': 9}, 'x-': [`, "no bound"},
	{`{'id': 'a', EVAL '(tasks.a ?? 0) + 1', <<{'if': 'output < 5', 'goto': 'a'}, ELSE>>}`, ""},
	{`{'id': 'a', EVAL '1', <<§{'if': 'input < 5', 'goto': 'a'}, ELSE>>}`, "no bound"},
	{`{'id': 'a', TYPED, 'input_var': 'input', <<§{'if': '!output.done', 'goto': 'a'}, ELSE>>}`, "no bound"},
	{`{'id': 'a', SHELL, 'transition': {'on_failure': §'a'}}`, "retry_on_failure"},
	{`{'id': 'a', 'handler': 'ask', 'next': 'b'}, {'id': 'b', CHAT, 'next': 'a'}`, ""},

	{`{'id': 'a', EVAL 'vars.§lvel'}], 'vars': {'level': {}}, 'x-': [`, `did you mean "level"`},
	{`{'id': 'a', NOOP, 'print': '§{{var:lvel}}'}], 'vars': {'level': {}}, 'x-': [`, `did you mean "level"`},
	{`{'id': 'a', NOOP}], 'vars': {'n': {'type': 'integer', 'default': §'3'}}, 'x-': [`, "breaks its own schema"},
	{`{'id': 'a', NOOP}], 'budget': {'time': §'soon'}, 'x-': [`, "not a duration"},
	{`{'id': 'a', CHAT, 'output_schema': §{'type': 'text'}}`, "not a JSON Schema"},
	{`{'id': 'a', TYPED, 'next': 'b'}, {'id': 'b', CHAT, 'prompt_template': 'Go on', 'output_schema': §{'type': 'text'}}`, "not a JSON Schema"},
	{`{'id': 'a', 'handler': 'chain', 'vars': '{n: 1}', 'run': [{'id': 'b', EVAL 'vars.n', 'print': '{{var:n}}'}]}`, ""},
	{`{'id': 'a', 'handler': 'chain', 'vars': '{§n: 1}', 'run': 'agent'}`, `has no variable "n"`},
	{`{'id': 'a', 'handler': 'chain', 'run': §'agnet'}`, `did you mean "agent"`},
	{`{'id': 'a', 'handler': 'chain', 'run': §{'x': 'agent'}}`, "one body"},
	{`{'id': 'a', 'handler': 'chain', 'run': §7}`, "must be a list"},
	{`{'id': 'a', 'handler': 'parallel', 'run': §'agent'}`, "needs lanes"},
	{`§{'id': 'a', 'handler': 'map', 'run': 'agent'}`, `needs "over"`},
	{`{'id': 'a', 'handler': 'map', 'over': '§text(input)', 'run': 'agent'}`, "must give a list"},
	{`{'id': 'a', NOOP, 'choices': §['x']}`, "no effect"},

	// An ignored key could be a missing approval.
	{`{'id': 'a', 'handler': 'chain', 'run': [{'id': 'b', 'handler': 'ask', §'choises': ['yes']}]}`, `error: unknown key "choises"`},
	{`{'id': 'a', 'handler': 'parallel', 'run': {'x': [{'id': 'b', NOOP, 'next': §'approve'}]}}`, `error: unknown task "approve"`},
}

func TestEachMistakeInAFlowMakesOneFindingInItsPlace(t *testing.T) {
	for _, flow := range flows {
		before, after, _ := strings.Cut(strings.ReplaceAll(`{"tasks": [`+shorthand.Replace(flow.tasks)+"]}", "\n", ""), "§")
		_, found := Compile(Source{"c", before + after}, Options{})
		if flow.words == "" && len(found) == 0 {
			continue
		}
		if len(found) != 1 || flow.words == "" || found[0].Col != len(before)+1 || !strings.Contains(found.Error(), flow.words) {
			t.Errorf("%s\nwant %q at column %d, got\n%v", flow.tasks, flow.words, len(before)+1, found)
		}
	}
}

func TestWhatIsUnsetAgreesWithASearchOfEveryPath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		n := 2 + random.IntN(8)
		next, reads, lines := make([][2]int, n), make([]int, n), []string{`{"budget": {"steps": 9}, "tasks": [`}
		target := func(i int) string { return strings.Replace(fmt.Sprint("t", i), fmt.Sprint("t", n), "end", 1) }
		for i := range n {
			next[i], reads[i] = [2]int{random.IntN(n + 1), random.IntN(n + 1)}, random.IntN(n)
			lines = append(lines, fmt.Sprintf(shorthand.Replace(`{'id': 't%d', NOOP, 'input_var': 't%d', <<{'if': 'input', 'goto': %q}, {'operator': 'default', 'goto': %q}>>},`),
				i, reads[i], target(next[i][0]), target(next[i][1])))
		}
		var after func(i int, seen map[int]bool) map[int]bool
		after = func(i int, seen map[int]bool) map[int]bool {
			for _, to := range next[i] {
				if to < n && !seen[to] {
					seen[to] = true
					after(to, seen)
				}
			}
			return seen
		}
		_, found := Compile(Source{"c", strings.Join(lines, "\n") + "]}"}, Options{})
		unset := map[int]bool{}
		for _, d := range found {
			unset[d.Line-2] = unset[d.Line-2] || strings.Contains(d.Message, "not set")
		}
		reached := after(0, map[int]bool{})
		reached[0] = true
		for i := range n {
			if want := reached[i] && (!reached[reads[i]] || !after(reads[i], map[int]bool{})[i]); unset[i] != want {
				t.Fatalf("t%d: reported %v in\n%s", i, unset[i], strings.Join(lines, "\n"))
			}
		}
	}
}

// typicalChain repeats five tasks: a command, a typed question, a decision and a bounded tool loop.
func typicalChain(tasks int) Source {
	const round = `{'id': 'run#', 'handler': 'tools', 'timeout': '1m', 'next': 'judge#', 'tools': {'name': 'local_shell', 'args': {'command': 'go test ./p#'}}},
	{'id': 'judge#', TYPED, 'next': 'count#', 'system_instruction': 'Review part # on {{date}}.', 'prompt_template': 'Output: {{.run#.stdout | trim}}'},
	{'id': 'count#', EVAL 'len(tasks.judge#.list)', <<{'if': 'output > 0', 'goto': 'chat#'}, {'operator': 'default', 'goto': 'NEXT'}>>},
	{'id': 'chat#', CHAT, 'execute_config': {'model': '{{var:model}}', 'tools': ['local_fs']},
	 <<{'operator': 'equals', 'when': 'tool_call', 'goto': 'act#'}, {'operator': 'default', 'goto': 'NEXT'}>>},
	{'id': 'act#', 'handler': 'execute_tool_calls',
	 <<{'operator': 'edge_traversed_at_least', 'edge': 'chat#->act#', 'when': '9', 'goto': 'NEXT'}, {'operator': 'default', 'goto': 'chat#'}>>},`
	var b strings.Builder
	for i := range tasks / 5 {
		next := fmt.Sprint("run", i+1)
		if i+1 == tasks/5 {
			next = endOfChain
		}
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "NEXT", next, `"why"`, fmt.Sprintf(`"why%d"`, i)).Replace(shorthand.Replace(round)))
	}
	return Source{"c", `{"tasks": [` + b.String() + "]}"}
}

func BenchmarkCheck(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(200)) // as the program sets it
	for _, tasks := range []int{100, 1000, maxTasks} {
		src := typicalChain(tasks)
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			for b.Loop() {
				mustCompile(b, src.Text)
			}
		})
	}
}
