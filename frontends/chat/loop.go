package chat

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// errTurnFailed ends a loop on piped prompts in which some turn failed.
var errTurnFailed = errors.New("not every message got an answer")

// Loop takes prompts from stdin until it ends, and runs a turn for each. A turn
// that fails or is cancelled is reported, and the loop goes on.
func (c *Console) Loop(ctx context.Context, s *session.Session) error {
	// A Ctrl-C that comes just after its turn has ended must not end the program.
	late := make(chan os.Signal, 1)
	signal.Notify(late, os.Interrupt)
	defer signal.Stop(late)

	read, failed := c.promptReader(), false
	c.greet(s)
	defer func() { c.sayHowToReturn(s) }()
	for {
		text, err := read(ctx, s)
		switch {
		case errors.Is(err, io.EOF) && failed && c.lines != nil:
			return errTurnFailed
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case strings.TrimSpace(text) == "":
			continue
		}
		switch err := c.Turn(ctx, s, text, ""); {
		case ctx.Err() != nil:
			return ErrInterrupted
		case errors.Is(err, engine.ErrSuspended):
			return err
		case errors.Is(err, ErrInterrupted):
			c.log.line(yellow, "Cancelled.")
		case err != nil:
			failed = true
			for _, line := range splitLines(Printable(err.Error())) {
				c.log.line(red, c.log.fold(line, ""))
			}
		}
		if c.next != nil {
			if err := s.Close(); err != nil {
				return err
			}
			s, c.next = c.next, nil
		}
		if c.leaving {
			read = func(context.Context, *session.Session) (string, error) { return "", io.EOF }
		} else if c.lines == nil {
			c.log.line(plain, "")
		}
	}
}

// A promptReader returns the next prompt, or io.EOF.
type promptReader func(context.Context, *session.Session) (string, error)

func (c *Console) promptReader() promptReader {
	switch {
	case c.lines != nil:
		return interruptible(func(ctx context.Context, _ *session.Session) (string, error) { return c.lines.next(ctx) })
	case c.out.live:
		return newLineEditor(c.out).read
	}
	// The line editor draws on stdout, so without a terminal there the kernel's has to do.
	return interruptible(func(ctx context.Context, s *session.Session) (string, error) {
		c.log.put(promptMark(s))
		return readTyped(ctx, os.Stdin)
	})
}

func interruptible(read promptReader) promptReader {
	return func(ctx context.Context, s *session.Session) (string, error) {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
		line, err := read(ctx, s)
		if ctx.Err() != nil {
			return "", ErrInterrupted
		}
		return line, err
	}
}
