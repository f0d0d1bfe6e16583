// Package panics keeps a bug in one turn from ending the process and its other sessions.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch returns the error of work, or else its panic as an error with the stack.
// Each goroutine needs its own call.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
