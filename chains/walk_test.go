package chains

import (
	"strings"
	"testing"
)

// linkedChain compiles a list of tasks, whose named bodies are lists of tasks too.
func linkedChain(t *testing.T, tasks string, named map[string]string) *Graph {
	t.Helper()
	source := func(name, tasks string) Source { return Source{Name: name, Text: `{"tasks": [` + tasks + `]}`} }
	graph, found := Compile(source("root", tasks), Options{Resolve: func(name string, _ Source) (Source, error) {
		return source(name, named[name]), nil
	}})
	if graph == nil {
		t.Fatal(found)
	}
	return graph
}

func TestWalkComesToEachTaskOnce(t *testing.T) {
	graph := linkedChain(t, `
		{"id": "each", "handler": "map", "over": "[1]", "run": [{"id": "item", "handler": "noop"}], "next": "both"},
		{"id": "both", "handler": "parallel", "run": {"a": "outer", "b": "inner", "c": [{"id": "lane", "handler": "noop"}]}, "next": "last"},
		{"id": "last", "handler": "chain", "run": "inner"}`,
		map[string]string{"outer": `{"id": "call", "handler": "chain", "run": "inner"}`, "inner": `{"id": "say", "handler": "chat_completion"}`})

	var walked []string
	for task := range Walk(graph.Tasks...) {
		walked = append(walked, task.Graph.Name()+":"+task.ID)
	}
	if got, want := strings.Join(walked, " "), "root:each root:item root:both outer:call inner:say root:lane root:last"; got != want {
		t.Errorf("walked %s, want %s", got, want)
	}
	for i, want := range []string{"", "outer inner", "inner"} {
		var names []string
		for _, named := range NamedChains(graph.Tasks[i]) {
			names = append(names, named.Name())
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s names %q, want %q", graph.Tasks[i].ID, got, want)
		}
	}
	if asking := graph.ModelTasks(); len(asking) != 1 || asking[0].ID != "say" {
		t.Errorf("the tasks that ask a model are %v", asking)
	}
	if graph.Tasks[0].Body.AsksModel() || !graph.Tasks[1].Lanes[0].Body.AsksModel() {
		t.Error("only the body that leads to the chat asks a model")
	}
}

func TestOutlineLeavesOutAgentLoopsAndSingleSteps(t *testing.T) {
	const loop = `{"id": "chat", "handler": "chat_completion", "next": "act"}, {"id": "act", "handler": "execute_tool_calls"`
	for tasks, want := range map[string]string{
		loop + `}`: "",
		loop + `, "next": "sum"}, {"id": "sum", "handler": "eval", "expr": "1"}`:                    "chat act sum",
		`{"id": "a", "handler": "noop"}`:                                                            "",
		`{"id": "a", "handler": "chain", "run": [{"id": "b", "handler": "noop"}]}`:                  "a",
		`{"id": "a", "handler": "noop", "next": "b"}, {"id": "b", "handler": "raise_error"}`:        "",
		`{"id": "a", "handler": "ask", "next": "b"}, {"id": "b", "handler": "ask", "show": "none"}`: "",
	} {
		var ids []string
		for _, task := range linkedChain(t, tasks, nil).Outline() {
			ids = append(ids, task.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("the outline of %s is %q, want %q", tasks, got, want)
		}
	}
}
