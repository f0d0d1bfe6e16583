package host

import (
	"cmp"
	"errors"

	"github.com/catena/catena/engine"
)

func (l *localLane) Decide(at engine.Address, call engine.Invocation) (engine.Verdict, error) {
	request := callFingerprint(call)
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
	verdict, err := l.Effects.Decide(l.ctx, Card(l.Log.Run, at), call.Call)
	if err := cmp.Or(storageFailed(err), l.stopped()); err != nil {
		return engine.Verdict{}, err
	}
	return verdict, l.Log.record(call.Decided(at, verdict), request)
}

func callFingerprint(call engine.Invocation) uint32 {
	return fingerprint(call.Name(), string(call.Args))
}

func (l *localLane) Call(at engine.Address, call engine.Invocation) (engine.CallResult, error) {
	place := engine.Place{At: at}
	end := func(result engine.CallResult, cause error) (engine.CallResult, error) {
		l.noteWork(call.Call, result.Outcome)
		if err := l.Emit(call.Ended(at, result)); err != nil {
			return result, err
		}
		return result, cause
	}
	if err := l.Effects.ReadRules(); err != nil {
		return engine.CallResult{}, storageFailed(err)
	}
	earlier, _, hasEnded := recalled[engine.CallEnded](l.Past, at)
	_, _, hasStarted := recalled[engine.CallStarted](l.Past, at)
	switch stopped := l.stopped(); {
	case isFinal(earlier.Outcome):
		l.noteWork(call.Call, earlier.Outcome)
		return earlier.CallResult, nil
	// A body whose worktree has gone may have finished, so its replay must reach the answer about an interrupted call.
	case stopped != nil && hasEnded && !errors.Is(stopped, l.lost):
		return end(earlier.CallResult, stopped)
	case hasStarted && !l.Effects.IsReadOnly(call.Call):
		return end(engine.Interrupted.Result(), engine.ErrOutcomeUnknown)
	case stopped != nil:
		return end(engine.NotRun.Result(), stopped)
	}

	// After a crash or a power cut, a start with no end is the only sign that the tool may have acted.
	if err := l.Emit(engine.CallStarted{Place: place}); err != nil {
		return engine.CallResult{}, err
	}
	commit := l.Log.Sync
	if l.Effects.IsReadOnly(call.Call) {
		commit = l.Log.Flush // a read is harmless to repeat
	}
	if err := commit(); err != nil {
		return engine.CallResult{}, err
	}
	if call.Delegation != nil {
		result, err := l.delegate(at, call)
		if result.Outcome == engine.Cancelled {
			err = cmp.Or(err, l.stopped())
		}
		return end(result, err)
	}
	result, err := l.Effects.Asking(l.askerFor(at)).Call(l.ctx, Card(l.Log.Run, at), call, func(text string) {
		l.Log.delta(engine.OutputDelta{Place: place, Text: text})
	})
	if err != nil {
		return end(engine.NotRun.Result(), storageFailed(err))
	}
	if result.Outcome == engine.Cancelled {
		return end(result, l.stopped())
	}
	return end(result, nil)
}
