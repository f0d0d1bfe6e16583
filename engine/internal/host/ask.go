package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

// answerPoll is how often a live question looks for an answer from another process.
const answerPoll = 300 * time.Millisecond

func (l *localLane) Ask(at engine.Address, q engine.Question) (engine.Answer, error) {
	if answered, _, ok := recalled[engine.Answered](l.Past, at); ok {
		return answered.Answer, nil
	}
	if err := l.stopped(); err != nil {
		return engine.Answer{}, err
	}
	answer, isGranted := l.granted(q)
	if !isGranted {
		var err error
		if answer, err = l.askPerson(at, q); err != nil {
			return answer, err
		}
	}
	return answer, l.Log.Add(engine.Answered{Place: engine.Place{At: at}, Answer: answer})
}

// granted gives the answer that the mode makes in the person's place, if it does.
func (l *localLane) granted(q engine.Question) (engine.Answer, bool) {
	return engine.Answer{Approved: true, By: engine.ByAuto}, q.Kind == engine.Approval && l.Effects.Grants(*q.Verdict)
}

// heed acts on what an answer says about later calls.
func (l *localLane) heed(q engine.Question, answer engine.Answer) (engine.Answer, error) {
	if q.Verdict == nil {
		return answer, nil
	}
	return answer, storageFailed(l.Effects.Heed(*q.Verdict, answer))
}

func (l *localLane) askPerson(at engine.Address, q engine.Question) (engine.Answer, error) {
	defer l.clock.pause()()
	if err := l.Log.Flush(); err != nil {
		return engine.Answer{}, err
	}
	select {
	case l.asking <- struct{}{}:
		defer func() { <-l.asking }()
	case <-l.ctx.Done():
		return engine.Answer{}, l.stopped()
	}
	if answer, isGranted := l.granted(q); isGranted { // by the answer to another lane's question
		return answer, nil
	}
	open, err := l.openQuestion(at, q)
	switch {
	case err != nil:
		return engine.Answer{}, err
	case open.Answer != nil:
		return l.heed(q, *open.Answer)
	}
	answer, err := l.await(at, open)
	if err != nil {
		return answer, err
	}
	// Of the answers that race, here and in other processes, the first stored counts.
	if open, _, err = l.Journal.Settle(open.ID, answer); err != nil {
		return answer, storageFailed(err)
	}
	return l.heed(q, *open.Answer)
}

// openQuestion finds the question that an earlier pass left here, or else stores it.
func (l *localLane) openQuestion(at engine.Address, q engine.Question) (journal.Approval, error) {
	if asked, _, ok := recalled[engine.Asked](l.Past, at); ok {
		open, err := l.Journal.Approval(asked.ID)
		if err == nil && open.Answer == nil {
			return open, errors.Join(l.Log.Repeat(asked), l.Log.Flush())
		}
		if !errors.Is(err, journal.ErrNotFound) {
			return open, storageFailed(err)
		}
	}
	asked := engine.Asked{Place: engine.Place{At: at}, ID: journal.NewID(), Question: q}
	if err := l.Log.Add(asked); err != nil {
		return journal.Approval{}, err
	}
	if err := l.Log.Flush(); err != nil {
		return journal.Approval{}, err
	}
	open, err := l.Journal.Approval(asked.ID)
	return open, storageFailed(err)
}

// await puts an open question to this run's frontend.
func (l *localLane) await(at engine.Address, open journal.Approval) (engine.Answer, error) {
	ctx, withdraw := context.WithCancel(l.ctx)
	defer withdraw()
	if open.Expires != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, time.UnixMicro(open.Expires))
		defer cancel()
	}
	answer, err := engine.Answer{}, engine.ErrSuspended
	if l.Run.Ask != nil && ctx.Err() == nil {
		go l.watch(ctx, open.ID, withdraw)
		answer, err = l.Run.Ask(ctx, Card(l.Log.Run, at), open.Question.Redacted(l.Log.Vault.Leaving))
	}
	switch {
	case l.ctx.Err() != nil:
		return engine.Answer{}, l.stopped()
	case err == nil:
		answer.By = engine.ByPerson
		if err = open.Question.Check(answer); err == nil {
			return answer, nil
		}
	case ctx.Err() != nil: // if it was answered elsewhere, that answer is stored and wins
		return engine.Answer{By: engine.ByTimeout}, nil
	case errors.Is(err, engine.ErrSuspended):
		return engine.Answer{}, engine.ErrSuspended
	case errors.Is(err, context.Canceled):
		return engine.Answer{}, &engine.Halt{Err: err}
	}
	return engine.Answer{}, &engine.Halt{Err: &engine.Failure{At: at, Err: fmt.Errorf("ask the person: %w", err)}}
}

// watch withdraws a question from the frontend once another process has answered it.
func (l *localLane) watch(ctx context.Context, id string, withdraw func()) {
	ticker := time.NewTicker(answerPoll)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if open, err := l.Journal.Approval(id); err == nil && open.Answer != nil {
				withdraw()
			}
		}
	}
}

// storageFailed turns an error of the journal into one that ends the run.
func storageFailed(err error) error {
	if err == nil {
		return nil
	}
	return &engine.Halt{Err: &engine.Failure{Err: err}}
}
