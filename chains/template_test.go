package chains

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// history and commandResult have the shapes of the engine's values.
type history struct{ Messages []message }

type message struct{ Role, Content string }

func (h *history) String() string { return h.Messages[len(h.Messages)-1].Content }

type commandResult map[string]any

func (r commandResult) Stdout() any { return r["stdout"] }

func testScope() *Scope {
	started := time.Date(2031, 5, 6, 7, 8, 9, 0, time.FixedZone("", 3600))
	return &Scope{
		Input: "in",
		Index: 2,
		Vars:  map[string]any{"limit": 3},
		Tasks: map[string]any{
			"a":       map[string]any{"n": 2, "f": 2.5, "list": []any{3, 1, 2}},
			"my-task": "hyphen",
			"chat":    &history{[]message{{"user", "hi"}, {"assistant", "hello"}}},
			"shell":   commandResult{"stdout": "x\r\n\n y\n"},
			"long":    []any{json.Number("12345678901234567890123"), json.Number("12345678901234567890124")},
		},
		Edges:    map[Edge]int{{"a", "chat"}: 4},
		Toolsets: map[string][]string{"local_fs": {"read_file", "grep"}, "echo": {"echo"}},
		Surroundings: Surroundings{
			Started: started, Now: started.Add(48 * time.Hour), Seed: 1, OS: "plan9", Arch: "mips",
			Settings:   map[string]string{"model": "m1", "default_model": "m0", "alt_provider": "p2"},
			ProjectDir: "/src/app", ProjectNotes: `"{{.input}}" {{var:model}}`,
		},
	}
}

// taskWith compiles a task with one field set, in a chain with the tasks of testScope.
func taskWith(t testing.TB, field, text string) *Task {
	t.Helper()
	handler := Tools
	if field == "expr" {
		handler = Eval
	}
	item := []any{map[string]any{"id": "first", "handler": handler, "tools": map[string]any{"name": "echo"}, field: text}}
	var tasks []any
	ids := []string{"a", "chat", "my-task", "shell", "long", "each"}
	for i, next := range ids[1:] {
		tasks = append(tasks, map[string]any{"id": ids[i], "handler": Noop, "next": next})
	}
	tasks = append(tasks, map[string]any{"id": "each", "handler": Map, "over": "[1]", "run": item})
	// These tests read what is unset on purpose, which is worth a warning.
	graph, found := Compile(Source{"chain.json", Text(map[string]any{"id": "demo", "vars": map[string]any{"limit": struct{}{}}, "tasks": tasks})}, Options{})
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return graph.Tasks[len(tasks)-1].Body.Tasks[0]
}

func render(t *testing.T, text string, scope *Scope) string {
	t.Helper()
	got, err := taskWith(t, "prompt_template", text).Prompt.Render(scope)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return got
}

func TestMacros(t *testing.T) {
	for _, c := range []struct {
		text, want string
		needs      Needs
	}{
		{"{{var:model}}", "m1", NeedModel},
		{"{{var:default-model}}", "m0", NeedModel},
		{"{{var:alt_model|var:default_model}}", "m0", NeedModel | NeedSettings},
		{"{{var:alt_provider|x}}", "p2", NeedSettings},
		{"{{var:max_tokens|16384}}", "16384", NeedSettings},
		{"<{{var:think}}{{var:max_tokens|}}>", "<>", NeedSettings},
		{"{{var:other|a b}}", "a b", 0},
		{"{{var:chain}} {{chain:id}}", "demo demo", 0},
		{"{{date}} {{date:Jan 2}} {{now:15:04}}", "2031-05-06 May 6 07:08", NeedClock},
		{"{{host}} {{host:os}} {{host:arch}}", `{"arch":"mips","os":"plan9"} plan9 mips`, NeedSettings},
		{"{{tools}}", `{"echo":["echo"],"local_fs":["read_file","grep"]}`, NeedTools},
		{"{{toolservice:list}}", `{"echo":["echo"],"local_fs":["read_file","grep"]}`, NeedTools},
		{"{{toolservice:tools}}", `["echo","local_fs"]`, NeedTools},
		{"{{toolservice:tools native-fs-browse}} {{toolservice:tools webtools}}", `["grep"] []`, NeedTools},
		{"{{edge_count:a->chat}} {{edge_count:chat->a}}", "4 0", 0},
		{"{{project:dir}} {{project:notes}}{{project:skills}}", `/src/app "{{.input}}" {{var:model}}`, NeedProject},
		{"{{colour:red}}", "{{colour:red}}", 0},
		{"{{{chain:id}}}", "{demo}", 0},
	} {
		instruction := taskWith(t, "system_instruction", c.text)
		if got, err := instruction.Instruction.Render(testScope()); got != c.want || err != nil || instruction.Needs != c.needs {
			t.Errorf("%s = %q, %v, needs %b; want %q, needs %b", c.text, got, err, instruction.Needs, c.want, c.needs)
		}
		if got := render(t, c.text+"{{.input}}", testScope()); got != c.want+"in" {
			t.Errorf("in a template, %s = %q; want %q", c.text, got, c.want+"in")
		}
	}
}

func TestAnInstructionIsNotATemplate(t *testing.T) {
	got, _ := taskWith(t, "system_instruction", "{{now}} {{ now }} {{end}} {{.a}} {{").Instruction.Render(testScope())
	if want := "2031-05-06 {{ now }} {{end}} {{.a}} {{"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnUnsetRunVariableFailsByName(t *testing.T) {
	_, err := taskWith(t, "print", "{{var:alt_model}}{{.input}}").Print.Render(testScope())
	if err == nil || !strings.Contains(err.Error(), `"alt_model" is not set`) {
		t.Errorf("err = %v", err)
	}
}

func TestTemplates(t *testing.T) {
	for text, want := range map[string]string{
		`{{.input}} {{.index}} {{.vars.limit}} {{.a.n}} {{.tasks.a.n}}`:                     "in 2 3 2 2",
		`{{index . "my-task"}} {{index .tasks "my-task"}}`:                                  "hyphen hyphen",
		`{{.chat}} {{(index .chat.Messages 0).Content}} {{text .chat | upper}}`:             "hello hi HELLO",
		`{{lines .shell.stdout}} {{len .shell.Stdout}} {{shellquote "it's"}}`:               `["x"," y"] 7 'it'\''s'`,
		`{{range .a.list}}{{.}}{{$.input}}{{end}}{{with .a.nope}}{{else}}{{.index}}{{end}}`: "3in1in2in2",
		`{{$all := .}}{{$all.a.n}} {{get . "my-task"}} {{$all.input}}`:                      "2 hyphen in",
		`{{define "x"}}{{.input}}{{var:model}}{{end}}{{template "x" .}}`:                    "inm1",
		`{{eq .a.n 2.0}} {{gt .a.f 2}} {{eq .a.nope "x"}} {{eq .input "a" "in"}}`:           "true true false true",
		`{{lt (first .long) (last .long)}} {{ge (add 1 1) .a.n}} {{le "b" "a"}}`:            "true true false",
		`{{printf "%.1f %03d %v %*s" .a.n .a.n .a.f .index "x"}}`:                           "2.0 002 2.5  x",
		`{{keys .a}} {{values .a}}`:                                                         `["f","list","n"] [2.5,[3,1,2],2]`,
		`{{now}} {{date "Jan 2 15h" now}} {{date "Jan 2" "2031-05-08T12:00:00Z"}}`:          "2031-05-06T07:08:09+01:00 May 8 07h May 8",
		`{{dateInZone "15" now "UTC"}} {{htmlDate now}} {{now | dateModify "-2h" | ago}}`:   "06 2031-05-08 2h0m0s",
		`{{now | dateModify "-3h1s" | durationRound}}`:                                      "3h",
		`{{if gt {{edge_count:a->chat}} 3}}many{{end}}`:                                     "many",
		`{{upper "<{{var:model}}\"{{host:os}}>"}} {{"{{project:notes}}"}}`:                  `<M1"PLAN9> "{{.input}}" {{var:model}}`,
		"{{base `{{project:dir}}`}}{{/* \" {{var:model}} */}} {{var:model}}":                "app m1",
	} {
		if got := render(t, text, testScope()); got != want {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestAValueIsNeverRenderedAgain(t *testing.T) {
	const hostile = "\"}}\n{{var:model}} {{ fail \"x\" }}"
	scope := &Scope{Input: hostile, Surroundings: Surroundings{ProjectNotes: hostile}}
	if got := render(t, "{{.input}}|{{project:notes}}", scope); got != hostile+"|"+hostile {
		t.Errorf("got %q", got)
	}
}

func TestOutputTemplateReadsTheResult(t *testing.T) {
	got, err := taskWith(t, "output_template", "{{.state}} {{var:model}}").OutputTemplate.RenderWith(testScope(), map[string]any{"state": "ok"})
	if got != "ok m1" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := (*Template)(nil).Render(nil); got != "" || err != nil {
		t.Errorf("a nil template gave %q, %v", got, err)
	}
}

func TestATemplateCannotChangeTheRun(t *testing.T) {
	scope := testScope()
	got := render(t, `{{$_ := set .a "n" 9}}{{$_ = unset .tasks "chat"}}{{$_ = set .shell "stdout" 1}}{{$_ = merge .vars .a}}{{.a.n}}`, scope)
	if got != "9" || !reflect.DeepEqual(scope.Tasks, testScope().Tasks) || len(scope.Vars) != 1 {
		t.Errorf("got %q, tasks %v, vars %v", got, scope.Tasks, scope.Vars)
	}
}

func TestADictCannotComeToHoldItself(t *testing.T) {
	_, err := taskWith(t, "print", `{{$d := dict}}{{set $d "a" (list $d)}}`).Print.Render(testScope())
	if err == nil || !strings.Contains(err.Error(), "cannot hold itself") {
		t.Errorf("err = %v", err)
	}
	got := render(t, `{{$d := dict "n" 1}}{{mergeOverwrite $d (dict "a" $d "n" 2)}}`, testScope())
	if got != `{"a":{"n":1},"n":2}` {
		t.Errorf("got %q", got)
	}
}

func TestRandomFunctionsFollowTheSeed(t *testing.T) {
	for call, pattern := range map[string]string{
		"uuidv4":                      `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`,
		"randAlpha 20":                `^[a-zA-Z]{20}$`,
		"randNumeric 20":              `^\d{20}$`,
		"randAlphaNum 20":             `^[a-zA-Z0-9]{20}$`,
		"randAscii 20":                `^[ -~]{20}$`,
		"randBytes 12":                `^[\w+/]{16}$`,
		"randInt 100000000 999999999": `^\d{9}$`,
		`shuffle "abcdefghijklmnoé"`:  `^[a-oé]{16}$`,
	} {
		task := taskWith(t, "print", "{{"+call+"}}")
		first, _ := task.Print.Render(&Scope{Surroundings: Surroundings{Seed: 1}})
		other, _ := task.Print.Render(&Scope{Surroundings: Surroundings{Seed: 2}})
		again, _ := task.Print.Render(&Scope{Surroundings: Surroundings{Seed: 1}})
		if first != again || first == other || !regexp.MustCompile(pattern).MatchString(first) || task.Needs != NeedClock {
			t.Errorf("%s gave %q, %q and %q, needs %b", call, first, other, again, task.Needs)
		}
	}
}

func TestSprigFunctionsThatReachOutsideAreReplacedOrRefused(t *testing.T) {
	outside := regexp.MustCompile(`^(rand|gen[A-Z]|.*env$|getHost|uuid|now|ago|shuffle|htmlDate|date$|date_?[iI]n)`)
	for name := range sprigFunctions() {
		handled := refusedFunction(name) != "" || new(renderer).scopedFunction(name) != nil
		if outside.MatchString(name) && !handled {
			t.Errorf("%s is Sprig's own", name)
		}
		if slices.Contains(functionNames(), name) == (refusedFunction(name) != "") {
			t.Errorf("%s: suggestions and refusals disagree", name)
		}
	}
}

func TestConcurrentUseKeepsScopesApart(t *testing.T) {
	template := taskWith(t, "print", "{{.input}} {{project:dir}}").Print
	expression := taskWith(t, "expr", "input + now().Year()").Expr
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			scope := &Scope{Input: i, Surroundings: Surroundings{ProjectDir: Text(i), Now: time.Date(i, 2, 1, 0, 0, 0, 0, time.UTC)}}
			for range 500 {
				text, _ := template.Render(scope)
				value, _ := expression.Eval(scope)
				if text != fmt.Sprint(i, i) || value != 2*i {
					t.Errorf("lane %d got %q and %v", i, text, value)
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestATemplateIsGivenOnlyWhatItReads(t *testing.T) {
	template := taskWith(t, "print", `{{range .a.list}}{{.}}{{end}}{{index . "my-task"}}`).Print
	if data := template.data(testScope()); len(data) != 2 {
		t.Errorf("data = %v", data)
	}
}

func BenchmarkRender(b *testing.B) {
	template, scope := taskWith(b, "print", "{{.input}} {{.a.n}} {{var:model}}").Print, testScope()
	for i := range maxTasks {
		scope.Tasks[Text(i)] = i
	}
	for b.Loop() {
		if _, err := template.Render(scope); err != nil {
			b.Fatal(err)
		}
	}
}
