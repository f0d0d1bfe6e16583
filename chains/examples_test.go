package chains

import (
	"slices"
	"strings"
	"testing"
)

func oneTask(fields string) string { return `{"tasks": [{"id": "a", ` + fields + `}]}` }

func TestExamplesAreTheSameFromEveryFormatBundleAndCopy(t *testing.T) {
	want := []Exchange{{"late <parcel>", `{"why":"slow","n":1}`}, {"my \"card\"", `{"n":2}`}}
	for name, text := range map[string]string{
		"e.json":  `[{"input": "my \"card\"", "output": {"n": 2}, "id": 7}, /* two */ {"input": "late <parcel>", "output": {"n": 1, "why": "slow"}},]`,
		"e.jsonl": `{"input": "my \"card\"", "output": {"n": 2}}` + "\r\n\r\n" + `{"input": "late <parcel>", "output": {"n": 1, "why": "slow"}}`,
		"e.CSV":   "id;Input;Output\r\n" + `1;"my ""card""";"{""n"": 2}"` + "\r\n" + `2;late <parcel>;"{""n"": 1, ""why"": ""slow""}"`,
	} {
		graph, found := compileWithFiles(oneTask(`"handler": "chat_completion", "examples": {"file": "`+name+`", "nearest": 2},
			"output_schema": {"type": "object", "properties": {"why": {}, "n": {}}}`), map[string]string{name: text})
		if len(found) > 0 {
			t.Fatal(name, found)
		}
		stored, _ := Compile(graph.Source, graph.Bundle().Options())
		copied, found := Compile(Source{Name: "copy.json", Text: graph.Standalone()}, Options{})
		if len(found) > 0 {
			t.Fatal(name, found)
		}
		for _, g := range []*Graph{graph, stored, copied} {
			task := g.Tasks[0]
			if got, err := task.Exchanges(new(Scope), task.OutputSchema, "a new card"); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
	}
}

func TestMistakesInExamplesAreFound(t *testing.T) {
	const (
		text  = `"handler": "prompt_to_string", `
		route = `"handler": "route", "transition": {"branches": [{"operator": "equals", "when": "bug"}]}, `
	)
	files := map[string]string{
		"labels.csv": "input,output\na,bug\nb,bugs\n", "columns.csv": "text,label\na,b\n", "e.txt": "a",
		"e.jsonl": `{"input": "a", "output": "b"}` + "\n\n{", "object.json": "{}", "none.json": "[]", "half.json": `[{"input": "a"}]`,
	}
	for fields, want := range map[string]string{
		route + `"examples": [{"input": "a", "output": "Bug"}]`:                                                       `the output "Bug" is not among the route's labels, "bug"`,
		route + `"examples": {"file": "labels.csv"}`:                                                                  `example 2 of labels.csv ("b"): the output "bugs"`,
		text + `"examples": {"file": "columns.csv"}`:                                                                  `has the columns "text" and "label"`,
		text + `"examples": {"file": "e.jsonl"}`:                                                                      "line 3 of e.jsonl is no example",
		text + `"examples": {"file": "e.txt"}`:                                                                        "does not tell its format",
		text + `"examples": {"file": "object.json"}`:                                                                  "is not a list of objects",
		text + `"examples": {"file": "none.json"}`:                                                                    "has no examples",
		text + `"examples": {"file": "half.json"}`:                                                                    "example 1 of half.json lacks a field",
		text + `"examples": {"file": ""}`:                                                                             `"file" needs a value`,
		text + `"examples": {"nearest": 2}`:                                                                           "exactly one of",
		text + `"examples": {"list": [], "expr": "[]"}`:                                                               "exactly one of",
		text + `"examples": {"expr": "'a'"}`:                                                                          "must give a list",
		text + `"examples": {"expr": "vars.shots"}`:                                                                   `unknown variable "shots"`,
		text + `"examples": [{"input": " ", "output": "b"}]`:                                                          "the input is empty",
		text + `"examples": {"list": [{"input": "a", "output": null}]}`:                                               "the output is empty",
		text + `"examples": [{"input": "a"}]`:                                                                         `"output"`,
		text + `"nearest": 2`:                                                                                         "no examples to choose from",
		text + `"nearest": 2, "examples": {"expr": "[]", "nearest": 3}`:                                               "also set",
		`"handler": "noop", "examples": [{"input": "a", "output": "b"}]`:                                              "has no effect",
		`"handler": "prompt_to_int", "examples": [{"input": "a", "output": 1.5}]`:                                     "not a whole number",
		`"handler": "chat_completion", "output_schema": {"enum": ["x"]}, "examples": [{"input": "a", "output": "y"}]`: "does not fit the task's schema",
	} {
		if _, found := compileWithFiles(oneTask(fields), files); len(found) != 1 || !strings.Contains(found[0].Message, want) {
			t.Errorf("%s\ngot %v\nwant %s", fields, found, want)
		}
	}
}

func TestComputedExamplesAreIndexedOnceForEachList(t *testing.T) {
	graph, found := compileWithFiles(oneTask(`"handler": "prompt_to_string", "nearest": 1, "examples": {"expr": "[{input: 'q', output: input}]"}`), nil)
	if len(found) > 0 {
		t.Fatal(found)
	}
	task := graph.Tasks[0]
	for _, input := range []string{"a", "b", "a", "b"} {
		if got, err := task.Exchanges(&Scope{Input: input}, nil, "q"); err != nil || !slices.Equal(got, []Exchange{{"q", input}}) {
			t.Errorf("%s: got %q, %v", input, got, err)
		}
	}
	if sets := len(task.Examples.recent); sets != 2 {
		t.Errorf("%d sets were built", sets)
	}
	if picture, _ := Draw(graph, "mermaid"); !strings.Contains(picture, "1 nearest of computed examples") {
		t.Error(picture)
	}
}
