package engine

import (
	"cmp"
	"errors"
	"strings"
)

// raise is the "raise_error" handler.
func (s *step) raise(input any) error {
	text, err := inputText(input)
	if err != nil {
		return err
	}
	return WithExitCode(raisedError(cmp.Or(strings.TrimSpace(text), "raise_error was given no text")), s.task.ExitCode)
}

type codedError struct {
	error
	code int
}

func (e codedError) Unwrap() error { return e.error }

// WithExitCode gives an error the code that [ExitCodeOf] finds. With 0 it has none, whatever its cause had.
func WithExitCode(err error, code int) error { return codedError{err, code} }

// ExitCodeOf gives the exit_code of the raise_error task whose failure an error is, or 0.
func ExitCodeOf(err error) int {
	coded, _ := errors.AsType[codedError](err)
	return coded.code
}
