package chains_test

import (
	"testing"

	"github.com/catena/catena/chains"
)

func TestTextUseTellsHandingOnFromComputing(t *testing.T) {
	const tell = `{"id": "tell", "handler": "prompt_to_string", "prompt_template": "{{trim .run.stdout}}"}`
	const measure = `{"id": "measure", "handler": "eval", "expr": "len(tasks.b)"}`
	handedOn, returned, computed := chains.TextUse{}, chains.TextUse{Returned: true}, chains.TextUse{Computed: true}
	for _, c := range []struct {
		run, rest string
		want      chains.TextUse
	}{
		{`"next": "tell"`, tell, handedOn},
		{`"output_template": "{{.stdout}}", "next": "b"`, `{"id": "b", "handler": "prompt_to_string"}`, handedOn},
		{`"transition": {"branches": [{"if": "output.exit_code == 0", "goto": "tell"}, {"operator": "default", "goto": "tell"}]}`, tell, handedOn},
		{`"next": "b"`, `{"id": "b", "handler": "chain", "run": [` + tell + `]}`, handedOn},
		{`"next": "b"`, `{"id": "b", "handler": "noop", "prompt_template": "It said {{.run.stdout}}"}`, returned},
		{`"next": "b"`, `{"id": "b", "handler": "noop", "prompt_template": "{{upper .run.stdout}}"}`, computed},
		{`"next": "b"`, `{"id": "b", "handler": "eval", "expr": "tasks.run.stdout", "next": "measure"},` + measure, computed},
		{`"next": "b"`, `{"id": "b", "handler": "tools", "tools": {"name": "echo", "args_expr": "{input: upper(tasks.run.stdout)}"}}`, computed},
		{`"output_template": "{{len .stdout}}", "next": "b"`, `{"id": "b", "handler": "prompt_to_string"}`, computed},
		{`"transition": {"branches": [{"if": "output.stdout contains 'x'", "goto": "tell"}, {"operator": "default", "goto": "tell"}]}`, tell, computed},
	} {
		text := `{"id": "c", "tasks": [{"id": "run", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "env"}}, ` + c.run + "}," + c.rest + "]}"
		graph, found := chains.Compile(chains.Source{Name: "c.json", Text: text}, chains.Options{})
		if graph == nil {
			t.Fatal(text, found)
		}
		if got := graph.Tasks[0].TextUse(); got.Computed != c.want.Computed || !got.Computed && got != c.want {
			t.Errorf("%s, %s: got %+v", c.run, c.rest, got)
		}
	}
}
