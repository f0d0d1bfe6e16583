package trace_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
)

func openAll(tree *trace.Trace, steps []*trace.Step) (opened []*trace.Step) {
	for _, step := range steps {
		step = tree.Open(step)
		step.Steps = openAll(tree, step.Steps)
		opened = append(opened, step)
	}
	return opened
}

func TestStreamedJSONIsThatOfTheWholeTree(t *testing.T) {
	r := newRig(t)
	run := r.run(`{"vars": {"unit": {"default": "<m>"}}, "tasks": [{"id": "outer", "handler": "map", "over": "input", "concurrency": 8, "on_error": "collect", "next": "go", "run": [
	    {"id": "inner", "handler": "map", "over": "input == 3 ? 'no list' : 1..input", "concurrency": 8, "run": [`+work("call", "string(input)", 2)+`]}]},
	  {"id": "go", "handler": "ask", "prompt_template": "Go on?"}]}`, []any{12, 0, 3, 1, 25, 2, 2, 2, 2, 2, 2, 11}, engine.Waiting, session.Options{}).Run
	for _, pass := range []string{"waiting", "done"} {
		tree := r.trace(run)
		var streamed bytes.Buffer
		r.check(tree.WriteJSON(&streamed))
		tree.LoadValues(func(engine.Address) bool { return true }, func(_ engine.Address, value any) any { return value })
		tree.Steps = openAll(tree, tree.Steps)
		whole, err := plainjson.Marshal(tree)
		r.check(err)
		if streamed.String() != string(whole)+"\n" {
			t.Errorf("the stream is\n%s\nand the whole\n%s", &streamed, whole)
		}
		for _, want := range []string{`"status":"` + pass, `"at":"outer[4]/inner[24]/call/0"`, `"input":25,"output":"2525","effects"`, `"output":[]`, `"outcome":"failed"`} {
			if !strings.Contains(streamed.String(), want) {
				t.Errorf("the JSON lacks %s", want)
			}
		}
		if pass == "waiting" {
			_, err = r.resume(run, func() {})
			r.check(err)
		}
	}
}
