// Package acp presents sessions to an editor over the Agent Client Protocol.
// It only translates: prompts and answers go to [session], and the events that
// come back, live or replayed, become updates.
package acp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/session"
)

// Options configure [Serve].
type Options struct {
	// Session holds what all sessions share. Serve sets Dir, Show, Ask, Questions, Changed and Workspace.
	Session session.Options
	// Version is the agent's version, as the editor is told.
	Version string
	// SignIn, if set, is offered to an editor that can run it.
	SignIn *SignIn
	// Logger takes diagnostics. Nil discards them.
	Logger *slog.Logger
	// FrameLog, if set, takes every frame as a line of JSON, with credentials redacted.
	FrameLog io.Writer
}

// How long the end of a connection waits for turns to stop, and then for an
// editor to take the last frames.
const (
	stopGrace  = 3 * time.Second
	flushGrace = 500 * time.Millisecond
)

// Serve speaks to one editor until in ends, out fails or ctx is done. It then
// stops the running turns and closes the sessions, but not home. An editor
// that hangs up is not an error. A read of in may still be blocked on return.
func Serve(ctx context.Context, home *session.Home, in io.Reader, out io.Writer, opts Options) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	go chains.CompileBuiltin("agent") // most threads need it, and the editor is still saying hello
	var frames *frameLog
	if opts.FrameLog != nil {
		frames = newFrameLog(opts.FrameLog, home.Secrets())
	}
	a := &agent{
		home:    home,
		opts:    opts,
		log:     cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		life:    ctx,
		out:     newOutbox(meteredWriter{out, home}, frames, hangUp),
		threads: map[sdk.SessionId]*thread{},
	}
	a.in = newInbox(in, a.out, frames, hangUp)
	defer a.in.close()
	a.conn = sdk.NewConnection(a.handle, a.out, a.in)
	a.conn.SetLogger(a.log)
	a.in.proceed()

	<-ctx.Done()
	a.log.Debug("closing", "cause", context.Cause(ctx))
	err := a.shutDown()
	a.out.close(flushGrace)
	if cause := context.Cause(ctx); errors.Is(cause, errEditorStalled) {
		return errors.Join(cause, err)
	}
	return err
}

// shutDown lets the open requests answer, which they do at once now that their
// context has ended, and frees the sessions.
func (a *agent) shutDown() error {
	a.mu.Lock()
	a.closing = true
	a.mu.Unlock()
	answered := make(chan struct{})
	go func() {
		a.open.Wait()
		close(answered)
	}()
	select {
	case <-answered:
	case <-time.After(stopGrace):
		return errors.New("a turn did not stop when the editor left")
	}
	var err error
	for _, t := range a.threads {
		err = errors.Join(err, t.session.Close())
	}
	return err
}
