package host

import (
	"cmp"
	"errors"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
)

var errEndOfRecord = &engine.Halt{Err: errors.New("the record ends here")}

// A replayer is a Host that has no effects: it goes as far as the record does.
type replayer struct {
	past    *Past
	started time.Time
	observe func(engine.Event) (goOn bool)
}

// Replayer returns a Host on which a run shows again the values that the
// journal does not store, such as each step's input and output.
func (p *Past) Replayer(started time.Time, observe func(engine.Event) (goOn bool)) engine.Host {
	return replayer{p, started, observe}
}

func (r replayer) Begin(at engine.Address, _ chains.Needs) (engine.Setting, error) {
	began, _, found := recalled[journal.Began](r.past, at)
	if !found {
		return engine.Setting{}, errEndOfRecord
	}
	setting, err := r.past.setting(began.Setting)
	return timed(setting, r.started, began), err
}

func (r replayer) Generate(at engine.Address, _ engine.Generation) (llm.Reply, error) {
	if replied, _, ok := recalled[engine.Replied](r.past, at); ok && !replied.Interrupted {
		return replied.Reply, nil
	}
	if failed, _, ok := recalled[journal.GenerateFailed](r.past, at); ok {
		return llm.Reply{}, generateError(failed)
	}
	return llm.Reply{}, errEndOfRecord
}

func (r replayer) Decide(at engine.Address, _ engine.Invocation) (engine.Verdict, error) {
	decided, _, found := recalled[engine.CallDecided](r.past, at)
	return decided.Verdict, unless(found)
}

func (r replayer) Ask(at engine.Address, _ engine.Question) (engine.Answer, error) {
	answered, _, found := recalled[engine.Answered](r.past, at)
	return answered.Answer, unless(found)
}

func (r replayer) Call(at engine.Address, _ engine.Invocation) (engine.CallResult, error) {
	if ended, _, _ := recalled[engine.CallEnded](r.past, at); isFinal(ended.Outcome) {
		return ended.CallResult, nil
	}
	return engine.CallResult{}, engine.ErrOutcomeUnknown
}

func (r replayer) Within(at engine.Address, limit time.Duration, step func(engine.Host) error) error {
	err := step(r)
	if r.past.holds(journal.TimedOut{Place: engine.Place{At: at}}) {
		return &engine.Failure{At: at, Err: engine.TimeoutError{Limit: limit}}
	}
	return err
}

func (r replayer) Fork(at engine.Address, lanes, _ int, run func(engine.Host, int) error) (first error) {
	failed, _, hasFailed := recalled[journal.ForkFailed](r.past, at)
	for i := range lanes {
		if err := run(r, i); !hasFailed || i == failed.Lane {
			first = cmp.Or(first, err)
		}
	}
	return first
}

// Stopped keeps a computation that was stopped from running on. Any other has come to its end before.
func (r replayer) Stopped(at engine.Address) error {
	return unless(r.past.computed(at))
}

func (r replayer) Format1(like engine.Event) bool { return r.past.Format1(like) }

func (r replayer) Emit(e engine.Event) error {
	if startsWork(e) && !r.past.holds(e) {
		return errEndOfRecord
	}
	return unless(r.observe(e))
}

func unless(found bool) error {
	if found {
		return nil
	}
	return errEndOfRecord
}
