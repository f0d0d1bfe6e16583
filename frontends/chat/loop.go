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

	if c.live != nil {
		return c.runLive(ctx, s)
	}
	c.greet(s)
	if err := c.recap(s); err != nil {
		return err
	}
	read, failed := c.promptReader(), false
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
		case err != nil:
			failed = failed || !errors.Is(err, ErrInterrupted)
			c.sayFailure(err)
		}
		if s, err = c.moveOn(s); err != nil {
			return err
		}
		if c.leaving {
			read = func(context.Context, *session.Session) (string, error) { return "", io.EOF }
		} else if c.lines == nil {
			c.log.line(plain, "")
		}
	}
}

func (c *Console) sayFailure(err error) {
	if errors.Is(err, ErrInterrupted) {
		c.view.note(yellow, "Cancelled.")
		return
	}
	for _, line := range splitLines(Printable(err.Error())) {
		c.view.note(red, c.log.fold(line, ""))
	}
}

// moveOn gives the session that the next turn is in, and closes s if that is another.
func (c *Console) moveOn(s *session.Session) (*session.Session, error) {
	next := c.next
	if next == nil {
		return s, nil
	}
	c.next = nil
	return next, s.Close()
}

// A promptReader returns the next prompt, or io.EOF.
type promptReader func(context.Context, *session.Session) (string, error)

func (c *Console) promptReader() promptReader {
	if c.lines != nil {
		return interruptible(func(ctx context.Context, _ *session.Session) (string, error) { return c.lines.next(ctx) })
	}
	// The live terminal draws on stdout, so without a terminal there the kernel's line editor has to do.
	return interruptible(func(ctx context.Context, s *session.Session) (string, error) {
		c.log.put(promptMark(s))
		line, err := readTyped(ctx, os.Stdin)
		if isLeaveWord(strings.TrimSpace(line)) {
			return "", io.EOF
		}
		return line, err
	})
}

func isLeaveWord(word string) bool { return word == "exit" || word == "quit" }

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
