package bench

import (
	"context"
	"fmt"
	"testing"

	"github.com/cloudwego/eino/compose"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

// steps is the length of every loop here.
const steps = 1000

func reportPerStep(b *testing.B) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*steps), "ns/step")
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// memoryHost takes a run's events and stores nothing. A counting loop asks for nothing else.
type memoryHost struct {
	engine.Host
	events int
}

func (*memoryHost) Format1(engine.Event) bool { return false }

func (*memoryHost) Stopped(engine.Address) error { return nil }

func (h *memoryHost) Emit(engine.Event) error {
	h.events++
	return nil
}

func BenchmarkCountingLoop(b *testing.B) {
	b.Run("catena", func(b *testing.B) {
		graph, findings := chains.Compile(chains.Source{Name: "count", Text: fmt.Sprintf(`{"tasks": [
		  {"id": "count", "handler": "eval", "expr": "(previous_output ?? 0) + 1", "transition": {"branches": [
		    {"if": "output < %d", "goto": "count"}, {"operator": "default", "goto": "end"}]}}]}`, steps)}, chains.Options{})
		check(b, findings.Err())
		for b.Loop() {
			host := &memoryHost{}
			output, err := engine.Run(host, graph, engine.Input{})
			if check(b, err); output.Value != steps || host.events != 2*steps {
				b.Fatalf("counted to %v, with %d events", output.Value, host.events)
			}
		}
		reportPerStep(b)
	})
	b.Run("eino", func(b *testing.B) {
		graph := compose.NewGraph[int, int]()
		check(b, graph.AddLambdaNode("count", compose.InvokableLambda(func(_ context.Context, n int) (int, error) { return n + 1, nil })))
		check(b, graph.AddEdge(compose.START, "count"))
		check(b, graph.AddBranch("count", compose.NewGraphBranch(func(_ context.Context, n int) (string, error) {
			if n < steps {
				return "count", nil
			}
			return compose.END, nil
		}, map[string]bool{"count": true, compose.END: true})))
		loop, err := graph.Compile(b.Context(), compose.WithMaxRunSteps(2*steps))
		check(b, err)
		for b.Loop() {
			n, err := loop.Invoke(b.Context(), 0)
			if check(b, err); n != steps {
				b.Fatalf("counted to %d", n)
			}
		}
		reportPerStep(b)
	})
}
