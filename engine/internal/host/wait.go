package host

import (
	"time"

	"github.com/catena/catena/engine"
)

// clockCheck is how often a pause looks at the wall clock, since timers stand still while a machine sleeps.
const clockCheck = 10 * time.Second

func (l *localLane) Wait(at engine.Address, pause engine.Pause) error {
	if l.Past.computed(at) {
		return nil
	}
	if err := l.stopped(); err != nil || time.Until(pause.Until) <= 0 {
		return err
	}
	if err := l.tellOf(at, pause); err != nil {
		return err
	}
	// The step's time must be on record, or a run that is killed now would start the pause anew.
	if err := l.Log.Flush(); err != nil {
		return err
	}
	for left := time.Until(pause.Until); left > 0; left = time.Until(pause.Until) {
		select {
		case <-time.After(min(left, clockCheck)):
		case <-l.ctx.Done():
			return l.stopped()
		}
	}
	return nil
}

// tellOf shows the notice on each pass that waits, and stores it once.
func (l *localLane) tellOf(at engine.Address, pause engine.Pause) error {
	notice := engine.Noticed{Place: engine.Place{At: at}, Text: pause.Notice}
	switch {
	case notice.Text == "":
		return nil
	case l.Past.holds(notice):
		return l.Log.Repeat(notice)
	}
	return l.Log.Add(notice)
}

func (r replayer) Wait(at engine.Address, _ engine.Pause) error { return r.Stopped(at) }
