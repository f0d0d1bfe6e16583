package chains

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/catena/catena/schemas"
)

// compileAny holds any text to this: a graph or an error, and each finding at a place in the file.
func compileAny(t *testing.T, text string) *Graph {
	t.Helper()
	graph, found := Compile(Source{"chain.json", text}, Options{})
	if (graph == nil) != (found.Err() != nil) {
		t.Fatalf("graph %v, found %v", graph, found)
	}
	decoded, _ := schemas.DecodeText([]byte(text))
	lines := strings.Split(string(decoded), "\n")
	for _, d := range found {
		if d.File == "chain.json" && (d.Line < 1 || d.Line > len(lines) || d.Col < 1 || d.Col > utf8.RuneCountInString(lines[d.Line-1])+1) {
			t.Fatalf("outside the file: %v", d)
		}
		if shown := d.String(); d.Message == "" || strings.ContainsRune(shown, '\x1b') {
			t.Fatalf("not fit to show: %q", shown)
		}
	}
	return graph
}

func FuzzChain(f *testing.F) {
	for _, name := range []string{"btw", "judge", "classify"} {
		src, _ := Builtin(name)
		f.Add(src.Text)
	}
	f.Add("\ufeff{\"tasks\": [ // é\r\n{\"id\": \"a\", \"handler\": \"noop\", \"print\": \"\\u00e9\\n{{.inptu}}\", \"next\": \"b\"},]}")
	f.Add("\xff\xfe{\x00}\x00")
	f.Add(`{"vars": {"n": {"default": 1}}, "tasks": [{"id": "m", "handler": "map", "over": "1..vars.n", "run": [{"id": "e", "handler": "eval", "expr": "input + index"}]}]}`)
	f.Add(`{"tasks": [{"id": "a", "handler": "tools", "timeout": "1s", "tools": {"name": "echo", "args": {"x": ["{{.input}}"]}}, "transition": {"on_failure": "a", "branches": [
		{"operator": "edge_traversed_at_least", "edge": "a->a", "when": "3", "goto": "end"}, {"if": "output == 1", "goto": "a"},
		{"operator": "in_range", "when": "1-5", "goto": "a", "compose": {"with_var": "input"}}, {"operator": "default", "goto": "a"}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) { compileAny(t, text) })
}

func FuzzMacrosAndTemplates(f *testing.F) {
	f.Add(`a {{project:notes}} {{var:model|x}} {{date:Jan 2}}`, `{{.input}} {{var:model}}`)
	f.Add(`{{if eq "{{project:notes}}" .input}}{{{chain:id}}}{{else}}{{.input | upper}}{{end}}`, `" }}{{fail "parsed"}}{{ "`)
	f.Add("{{- /* {{now}} */ -}}{{printf `%s{{project:notes}}` 'x'}}", "`}}\\")
	f.Add(`{{range $i, $x := list 1 2}}{{$i}}{{with $.vars}}{{toJson .}}{{end}}{{end}}{{define "d"}}{{.}}{{end}}{{template "d" 1}}`, "{{end}}")
	f.Add(`{{$d := dict "a" 1}}{{set $d "b" (now | date "2006")}}{{edge_count:a->a}}{{toolservice:tools echo}}`, "%s\x00\xff")

	var carriers []*Template
	for _, text := range []string{
		`<{{project:notes}}>`, `{{if .input}}<{{project:notes}}>{{end}}`, `{{print "<{{project:notes}}>"}}`, "{{print `<{{project:notes}}>`}}",
		`<{{.input | trunc 0}}{{var:think|}}>`,
	} {
		carriers = append(carriers, taskWith(f, "prompt_template", text).Prompt)
	}
	// A template may ask for as much work as it likes, which is no fault.
	costly := regexp.MustCompile(`[0-9][0-9a-fA-F_xXpP.+]{2}|gen[A-Z]|bcrypt|htpasswd|derivePassword`)

	f.Fuzz(func(t *testing.T, text, value string) {
		scope := testScope()
		scope.ProjectNotes, scope.Settings["think"] = value, value
		for _, carrier := range carriers {
			if got, err := carrier.Render(scope); err != nil || got != "<"+value+">" {
				t.Fatalf("%s gave %q, %v", carrier, got, err)
			}
		}
		task := map[string]any{"id": "a", "handler": Noop, "print": text}
		if graph := compileAny(t, Text(map[string]any{"tasks": []any{task}})); graph != nil && !costly.MatchString(text) {
			_, _ = graph.Tasks[0].Print.Render(scope) // it may fail, but not panic or hang
		}
	})
}
