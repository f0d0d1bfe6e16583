package trace

import (
	"slices"
	"testing"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

func TestLanesAreInOrderHoweverTheyStarted(t *testing.T) {
	for _, c := range []struct {
		handler chains.Handler
		names   []string
		want    []engine.Address
	}{
		{chains.Map, nil, []engine.Address{"t[0]", "t[2]", "t[10]", "t[100]", "t~1[0]", "t~1[1]"}},
		{chains.Parallel, []string{"style", "bugs", "a"}, []engine.Address{"t[style]", "t[bugs]", "t[a]"}},
	} {
		run := Of(func(yield func(time.Time, engine.Event) bool) {
			yield(time.Time{}, engine.StepStarted{Place: engine.Place{At: "t"}, Task: "t", Handler: c.handler})
			yield(time.Time{}, engine.Forked{Place: engine.Place{At: "t"}, Lanes: len(c.want), Names: c.names})
			for _, at := range slices.Backward(c.want) {
				yield(time.Time{}, engine.LaneStarted{Place: engine.Place{At: at}})
			}
		})
		var got []engine.Address
		for _, lane := range run.Steps[0].Steps {
			got = append(got, lane.At)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.handler, got, c.want)
		}
	}
}
