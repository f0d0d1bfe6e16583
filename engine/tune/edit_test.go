package tune

import (
	"strings"
	"testing"

	"github.com/catena/catena/chains"
)

func compile(t *testing.T, text string) *chains.Graph {
	t.Helper()
	graph, found := chains.Compile(chains.Source{Name: "chain.json", Text: text}, chains.Options{})
	if graph == nil {
		t.Fatal(found)
	}
	return graph
}

func TestEditsKeepCommentsAndLayout(t *testing.T) {
	const before = `// Sorts mail.
{"tasks": [
  {"id": "both", "handler": "parallel", "run": {
    "left": [{ "id": "a", "handler": "prompt_to_string" }],
    "right": [
      {
        "id": "a", // the same id
        "handler": "prompt_to_string",
        "execute_config": { "models": ["old"], "temperature": 0 },
        "system_instruction": "Old.", // why
      }
    ]}}
]}
`
	const after = `// Sorts mail.
{"tasks": [
  {"id": "both", "handler": "parallel", "run": {
    "left": [{ "id": "a", "handler": "prompt_to_string", "execute_config": { "provider": "p", "model": "m" } }],
    "right": [
      {
        "id": "a", // the same id
        "handler": "prompt_to_string",
        "execute_config": { "temperature": 0, "provider": "p", "model": "m" },
        "system_instruction": [
          "Say \"a\" <b>.",
          "Then stop."
        ], // why
        "examples": { "file": "x.jsonl", "nearest": 4 },
      }
    ]}}
]}
`
	for _, form := range []struct{ start, lineBreak string }{{"", "\n"}, {"\ufeff", "\r\n"}} {
		graph := compile(t, form.start+strings.ReplaceAll(before, "\n", form.lineBreak))
		doc, err := parseDocument(graph.Source.Text, graph)
		if err != nil {
			t.Fatal(err)
		}
		left, right := doc.tasks[graph.ModelTasks()[0]], doc.tasks[graph.ModelTasks()[1]]
		setModel(left, "p", "m")
		setModel(right, "p", "m")
		setText(right, "system_instruction", "Say \"a\" <b>.\nThen stop.")
		setExamples(right, "x.jsonl", 4)
		if got := doc.String(); got != strings.ReplaceAll(after, "\n", form.lineBreak) {
			t.Errorf("with %q:\n%s", form, got)
		}
	}
}
