package acp

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// A thread is a session that is open in the editor. It does one thing at a
// time: a turn or a replay.
type thread struct {
	agent      *agent
	offers     *capabilities
	id         sdk.SessionId
	session    *session.Session
	transcript *transcript
	told       announced

	mu     sync.Mutex
	busy   *activity
	closed bool
}

type activity struct {
	ctx    context.Context
	cancel context.CancelFunc
	ended  chan struct{}
}

// occupy takes the thread until release is called. The context it gives also
// ends on an interrupt, and when the editor leaves.
func (t *thread) occupy(ctx context.Context) (_ context.Context, release func(), _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.closed:
		return nil, nil, errNotOpen(t.id)
	case t.busy != nil:
		return nil, nil, rpcError(codeInvalidRequest, "This session is busy with a turn. Wait for it to end, or cancel it.")
	}
	ctx, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(t.agent.life, cancel)
	work := &activity{ctx, cancel, make(chan struct{})}
	t.busy = work
	return ctx, func() {
		unlink()
		cancel()
		t.mu.Lock()
		t.busy = nil
		t.mu.Unlock()
		close(work.ended)
	}, nil
}

func (t *thread) activity() *activity {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.busy
}

func (t *thread) interrupt() {
	if work := t.activity(); work != nil {
		work.cancel()
	}
}

func (t *thread) close() error {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	if work := t.activity(); work != nil {
		work.cancel()
		<-work.ended
	}
	return t.session.Close()
}

// show passes on an event. An editor that is behind holds up the run, though never its cancellation.
func (t *thread) show(record session.Record) {
	if work := t.activity(); work != nil {
		t.agent.out.waitForRoom(work.ctx)
	}
	if log := t.agent.log; log.Enabled(context.Background(), slog.LevelDebug) {
		log.Debug("event", "session", t.id, "type", record.Event.Type(), "at", record.Event.Address())
	}
	t.transcript.show(record)
}

func (t *thread) replay(ctx context.Context) error {
	ctx, release, err := t.occupy(ctx)
	if err != nil {
		return err
	}
	defer release()
	t.transcript.begin(replayed)
	defer t.transcript.end(nil)
	err = t.session.Replay(func(record session.Record) {
		if ctx.Err() == nil {
			t.show(record)
		}
	})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	usage, err := t.session.Usage()
	t.announceUsage(usage)
	t.announceTitle()
	return err
}

// prompt runs a turn. It calls started once a cancel would reach that turn.
func (a *agent) prompt(ctx context.Context, req sdk.PromptRequest, started func()) (sdk.PromptResponse, error) {
	t, err := a.thread(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	prompt, err := promptOf(req.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	ctx, release, err := t.occupy(ctx)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	defer release()
	started()
	reason, err := t.turn(ctx, prompt)
	return sdk.PromptResponse{StopReason: reason}, err
}

func (t *thread) turn(ctx context.Context, prompt engine.Prompt) (sdk.StopReason, error) {
	t.repeatCommands()
	t.transcript.begin(live)
	var result session.Result
	_, err := t.agent.guard(func() (_ any, err error) {
		result, err = t.session.Prompt(ctx, prompt)
		return nil, err
	})
	t.announceTitle()
	t.announceUsage(result.Usage)
	t.reviewSoon()
	if ctx.Err() != nil {
		t.transcript.end(nil)
		return sdk.StopReasonCancelled, nil //nolint:nilerr // the protocol wants a stop reason, never an error
	}
	if result.Outcome == engine.Waiting {
		err = nil // the question is in the thread, and the next prompt answers it
	}
	t.transcript.end(err)
	switch {
	case result.Stop == llm.StopLength:
		return sdk.StopReasonMaxTokens, nil
	case result.Stop == llm.StopRefusal:
		return sdk.StopReasonRefusal, nil
	case errors.Is(err, engine.ErrStuck):
		return sdk.StopReasonMaxTurnRequests, nil
	case errors.Is(err, session.ErrBadCommand), errors.Is(err, session.ErrBadChoice):
		return "", rpcError(codeInvalidParams, "%s", prose(err.Error()))
	case errors.Is(err, engine.ErrBadAnswer): // the thread says so, and the question is still open
	case err != nil:
		return "", rpcError(codeInternal, "%s", prose(err.Error()))
	}
	return sdk.StopReasonEndTurn, nil
}
