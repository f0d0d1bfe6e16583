package progress

import (
	"slices"
	"testing"
	"time"

	"github.com/catena/catena/engine"
)

func at(a engine.Address) engine.Place { return engine.Place{At: a} }

// take gives the work that the last event was shown with.
func take(f *Fold[string], events ...engine.Event) (last *Work[string]) {
	for _, e := range events {
		f.Take(e, time.Time{}, func(w *Work[string]) { last = w })
	}
	return last
}

func addresses(work []*Work[string]) (all []engine.Address) {
	for _, w := range work {
		all = append(all, w.At)
	}
	return all
}

func TestLargeMapIsCountedAndNotHeld(t *testing.T) {
	const items = 100_000
	outcomes := []engine.Outcome{engine.Done, engine.Failed, engine.Cancelled, engine.Waiting}
	var f Fold[string]
	each := take(&f, engine.StepStarted{Place: at("each")}, engine.Forked{Place: at("each"), Lanes: items})
	for i := range items {
		lane := at(each.At.Item(i))
		take(&f, engine.LaneStarted{Place: lane}, engine.LaneEnded{Place: lane, Outcome: outcomes[i%4]})
	}
	if want := (Lanes{At: "each", Total: items, Started: items, Done: items / 4, Failed: items / 4, Stopped: items / 4}); *each.Lanes != want {
		t.Errorf("got %+v, want %+v", *each.Lanes, want)
	}
	if held := len(f.ByAddress()); held != 1 {
		t.Errorf("%d pieces of work are held, want the map alone", held)
	}
}

func TestFurtherAttemptCountsAfresh(t *testing.T) {
	var f Fold[string]
	each := take(&f,
		engine.StepStarted{Place: at("each")}, engine.Forked{Place: at("each"), Lanes: 2}, engine.LaneEnded{Place: at("each[0]"), Outcome: engine.Failed},
		engine.Forked{Place: at("each~1"), Lanes: 2}, engine.LaneEnded{Place: at("each~1[0]"), Outcome: engine.Done},
		engine.StepEnded{Place: at("each"), Outcome: engine.Done})
	if want := (Lanes{At: "each~1", Total: 2, Done: 1}); each.Step == nil || *each.Lanes != want || len(f.ByAddress()) != 0 {
		t.Errorf("got %+v with %v left, want %+v and nothing", *each.Lanes, addresses(f.ByAddress()), want)
	}
}

func TestWorkWhoseStartWasNotSeen(t *testing.T) {
	var f Fold[string]
	lane := take(&f, engine.Forked{Place: at("each~1"), Lanes: 1}, engine.LaneEnded{Place: at("each~1[0]"), Outcome: engine.Done})
	step := take(&f, engine.StepEnded{Place: at("each"), Outcome: engine.Done})
	if lane.At != "each~1[0]" || lane.Lane != nil || step.Step != nil || step.Lanes.Done != 1 || len(f.ByAddress()) != 0 {
		t.Errorf("lane %+v, step %+v", lane, step)
	}
}

func TestNestingAndOrder(t *testing.T) {
	var f Fold[string]
	take(&f, engine.StepStarted{Place: at("run")}, engine.CallDecided{Place: at("run/2")}, engine.CallDecided{Place: at("run/10")},
		engine.LaneStarted{Place: at("run/2[0]")}, engine.CallDecided{Place: at("run/2[0]/ls/0")}, engine.CallDecided{Place: at("run/1")})
	if got, want := addresses(f.Calls()), []engine.Address{"run/2", "run/10", "run/2[0]/ls/0", "run/1"}; !slices.Equal(got, want) {
		t.Errorf("calls: got %v, want %v", got, want)
	}
	var around []engine.Address
	f.Take(engine.CallEnded{Place: at("run/2[0]/ls/0")}, time.Time{}, func(w *Work[string]) { around = addresses(slices.Collect(f.Around(w.At))) })
	if want := []engine.Address{"run/2[0]/ls/0", "run/2[0]", "run/2", "run"}; !slices.Equal(around, want) {
		t.Errorf("around: got %v, want %v", around, want)
	}
}

func TestViewThatALaterPassFinds(t *testing.T) {
	for _, c := range []struct {
		keep    Keep
		outcome engine.Outcome
		want    string
	}{
		{KeepNone, engine.Waiting, ""}, {KeepWaiting, engine.Waiting, "card"}, {KeepWaiting, engine.Failed, ""}, {KeepViews, engine.Failed, "card"},
	} {
		f := Fold[string]{Keep: c.keep}
		start := engine.LaneStarted{Place: at("each[0]")}
		take(&f, start).View = "card"
		if got := take(&f, engine.LaneEnded{Place: start.Place, Outcome: c.outcome}, start).View; got != c.want {
			t.Errorf("keep %d after %s: got %q, want %q", c.keep, c.outcome, got, c.want)
		}
	}
}
