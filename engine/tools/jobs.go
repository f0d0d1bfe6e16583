package tools

import (
	"context"
	"time"
)

// Jobs holds a session's background commands, which outlive their calls.
type Jobs interface {
	// Start starts a program, given as its words, without the named environment
	// variables, and returns the job's id. A limit of 0 lets it run until it is stopped.
	Start(words, without []string, dir, stdin string, limit time.Duration) (id int, err error)
	// Read gives a job's state and, as Stdout, what it has written since the
	// last Read. If there is nothing yet, it waits for some.
	Read(ctx context.Context, id int, wait time.Duration, maxBytes int) (CommandResult, error)
	// Stop ends a job and all that it started.
	Stop(id int) error
}
