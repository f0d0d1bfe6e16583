package chains_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/catena/catena/chains"
)

func TestALetMayTakeTheNameOfALaterFunction(t *testing.T) {
	for expression, want := range map[string]string{
		"let chunks = 2; let toCSV = 3; let fromCSV = 4; let parseDiff = 5; chunks + toCSV + fromCSV + parseDiff": "14",
		"let chunks = chunks('ab', 100); map(chunks, len(chunks(#, 100)) + len(chunks))":                          "[2]",
	} {
		text := fmt.Sprintf(`{"tasks": [{"id": "a", "handler": "eval", "expr": %q}]}`, expression)
		graph, found := chains.Compile(chains.Source{Name: "c.json", Text: text}, chains.Options{})
		if graph == nil {
			t.Fatal(found)
		}
		if got, err := graph.Tasks[0].Expr.Eval(&chains.Scope{}); err != nil || chains.Text(got) != want {
			t.Errorf("%s gives %v, %v, want %s", expression, got, err, want)
		}
	}
}

func TestAStoredVariableIsSecretOnlyIfItWasInItsRun(t *testing.T) {
	released := chains.Bundle{Chain: chains.Source{Name: "c.json",
		Text: `{"vars": {"t": {"secret": true, "default": "x"}}, "tasks": [{"id": "a", "handler": "eval", "expr": "vars.t"}]}`}}
	if graph, found := chains.Compile(released.Chain, released.Options()); graph == nil || graph.IsSecret("t") || graph.Bundle().HasSecrets {
		t.Errorf("the first release's run has a secret, or does not compile: %v", found)
	}

	body := chains.Source{Name: "body.json", Text: `{"vars": {"t": {"secret": true, "env": "T"}}, "tasks": [{"id": "a", "handler": "noop"}]}`}
	graph, found := chains.Compile(chains.Source{Name: "c.json", Text: `{"tasks": [{"id": "a", "handler": "chain", "run": "body"}]}`},
		chains.Options{Resolve: func(string, chains.Source) (chains.Source, error) { return body, nil }})
	if graph == nil {
		t.Fatal(found)
	}
	var stored chains.Bundle
	data, _ := json.Marshal(graph.Bundle())
	if err := json.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	if graph, found = chains.Compile(stored.Chain, stored.Options()); graph == nil || len(graph.Secrets()) != 1 {
		t.Errorf("the body's secret is lost: %v", found)
	}
}
