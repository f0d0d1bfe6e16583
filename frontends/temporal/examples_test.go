package temporal

import (
	"os"
	"testing"
)

func TestEachItemGetsItsNearestExampleWithNoFileOnTheWorker(t *testing.T) {
	for _, cramped := range []bool{false, true} {
		r := newRig(t)
		r.cramped = cramped
		examples := r.write("examples.csv", "input,output\nred apple,fruit\ngrey goose,bird\n")
		graph := r.load(r.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "['repeat goose', 'repeat apples']",
			"run": [{"id": "kind", "handler": "prompt_to_string", "examples": {"file": "examples.csv", "nearest": 1}}]}]}`))
		r.check(os.Remove(examples))
		if got := r.run(Submission{Graph: graph, Input: "go"}); got.Text != `["bird","fruit"]` {
			t.Errorf("cramped is %v: %q, with the error %q", cramped, got.Text, got.Error)
		}
	}
}
