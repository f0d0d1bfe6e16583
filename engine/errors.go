package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Halt is an error that no chain can handle: it passes by on_failure and
// retries. Cancellation, suspension and a failed journal write are Halts.
type Halt struct{ Err error }

func (h *Halt) Error() string { return h.Err.Error() }
func (h *Halt) Unwrap() error { return h.Err }

var (
	// ErrSuspended ends a run that waits for an answer nobody is there to give.
	ErrSuspended error = &Halt{errors.New("the run is waiting for an answer")}
	// ErrOutcomeUnknown marks a call that started and left no result.
	ErrOutcomeUnknown = errors.New("the call was interrupted, so its outcome is unknown")
	// ErrStuck marks a run that was stopped for going in circles.
	ErrStuck = errors.New("stopped")
)

func isHalt(err error) bool {
	_, ok := errors.AsType[*Halt](err)
	return ok
}

// A Failure is the error of a failed run. At is the effect, or else the step,
// that a resumed run tries again.
type Failure struct {
	At  Address
	Err error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// A TimeoutError says that the limit given to [Host.Within] ran out. Inside the
// limit it is the cause of a [Halt], and outside it that of a [Failure].
type TimeoutError struct{ Limit time.Duration }

func (e TimeoutError) Error() string { return fmt.Sprintf("timed out after %v", e.Limit) }

// failedAt places an error, unless it has a place further in or is a Halt.
func failedAt(at Address, err error) error {
	if _, placed := errors.AsType[*Failure](err); placed || err == nil || isHalt(err) {
		return err
	}
	return &Failure{at, err}
}

func inTask(id string, err error) error {
	if isHalt(err) {
		return err
	}
	return fmt.Errorf("task %q: %w", id, err)
}

// after puts the failure that led to a handler before the handler's own.
func after(first, err error) error {
	if first == nil || isHalt(err) {
		return err
	}
	if strings.Contains(err.Error(), errors.Unwrap(first).Error()) {
		return err
	}
	return fmt.Errorf("%s\nthen %w", first.Error(), err)
}

// OutcomeOf tells how something ended from its error.
func OutcomeOf(err error) Outcome {
	_, placed := errors.AsType[*Failure](err)
	switch {
	case err == nil:
		return Done
	case errors.Is(err, ErrSuspended):
		return Waiting
	case isHalt(err) && !placed:
		return Cancelled
	}
	return Failed
}

// fatal is a failure that no chain can handle.
func fatal(at Address, err error) error { return &Halt{&Failure{at, err}} }

// A raisedError is one that a chain raised on purpose.
type raisedError string

func (e raisedError) Error() string { return string(e) }
