package host

import (
	"cmp"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
)

func (l *lane) Decide(at engine.Address, call engine.Invocation) (engine.Verdict, error) {
	request := fingerprint(call.Name(), string(call.Args))
	decided, recorded, found := recalled[engine.CallDecided](l.Past, at)
	if found {
		if err := l.Past.check(decided, recorded, request); err != nil {
			return engine.Verdict{}, err
		}
		return decided.Verdict, l.Emit(decided)
	}
	if err := cmp.Or(l.stopped(), call.Spent); err != nil {
		return engine.Verdict{}, err
	}
	toolbox, err := l.Toolbox()
	if err != nil {
		return engine.Verdict{}, storageFailed(err)
	}
	verdict := toolbox.Verdict(l.ctx, Card(l.Log.Run, at), call.Call)
	if err := l.stopped(); err != nil {
		return engine.Verdict{}, err
	}
	return verdict, l.Log.record(engine.CallDecided{Place: engine.Place{At: at}, Verdict: verdict, Hidden: call.Hidden}, request)
}

func (l *lane) Call(at engine.Address, call engine.Invocation) (engine.CallResult, error) {
	place := engine.Place{At: at}
	end := func(result engine.CallResult, cause error) (engine.CallResult, error) {
		if err := l.Emit(engine.CallEnded{Place: place, CallResult: result, CallID: call.ID, Keep: call.Keep}); err != nil {
			return result, err
		}
		return result, cause
	}
	cancelled := func(text string) engine.CallResult {
		return engine.CallResult{Result: tools.Result{Text: text}, Outcome: engine.Cancelled}
	}
	toolbox, err := l.Toolbox()
	if err != nil {
		return engine.CallResult{}, storageFailed(err)
	}
	earlier, _, hasEnded := recalled[engine.CallEnded](l.Past, at)
	_, _, hasStarted := recalled[engine.CallStarted](l.Past, at)
	switch stopped := l.stopped(); {
	case isFinal(earlier.Outcome):
		return earlier.CallResult, nil
	case stopped != nil && hasEnded:
		return end(earlier.CallResult, stopped)
	case hasStarted && !toolbox.IsReadOnly(call.Call):
		return end(cancelled("The call was interrupted, and may have acted."), engine.ErrOutcomeUnknown)
	case stopped != nil:
		return end(cancelled("The call was cancelled before it ran."), stopped)
	}

	// After a crash or a power cut, a start with no end is the only sign that the tool may have acted.
	if err := l.Emit(engine.CallStarted{Place: place}); err != nil {
		return engine.CallResult{}, err
	}
	commit := l.Log.Sync
	if toolbox.IsReadOnly(call.Call) {
		commit = l.Log.Flush // a read is harmless to repeat
	}
	if err := commit(); err != nil {
		return engine.CallResult{}, err
	}
	result := toolbox.Run(l.ctx, Card(l.Log.Run, at), call.Call, call.Action, func(text string) {
		l.Log.delta(engine.OutputDelta{Place: place, Text: text})
	})
	if result.Outcome == engine.Cancelled {
		return end(result, l.stopped())
	}
	return end(result, nil)
}

// IsReadOnly reports whether a call is to an installed tool that changes nothing.
func (c *Catalog) IsReadOnly(call tools.Call) bool {
	tool, err := c.find(call)
	return err == nil && tool.Spec().ReadOnly
}
