package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/catena/catena/engine"
)

func (l *lane) Ask(at engine.Address, q engine.Question) (engine.Answer, error) {
	if answered, _, ok := recalled[engine.Answered](l.Past, at); ok {
		return answered.Answer, nil
	}
	if err := l.stopped(); err != nil {
		return engine.Answer{}, err
	}
	answer := engine.Answer{Approved: true, By: engine.ByAuto}
	if !l.Auto || q.Kind != engine.Approval {
		var err error
		if answer, err = l.askPerson(at, q); err != nil {
			return answer, err
		}
	}
	return answer, l.Log.Add(engine.Answered{Place: engine.Place{At: at}, Answer: answer})
}

func (l *lane) askPerson(at engine.Address, q engine.Question) (engine.Answer, error) {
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
	if err := l.Emit(engine.Asked{Place: engine.Place{At: at}, Question: q}); err != nil {
		return engine.Answer{}, err
	}
	if err := l.Log.Flush(); err != nil {
		return engine.Answer{}, err
	}
	if l.Run.Ask == nil {
		return engine.Answer{}, engine.ErrSuspended
	}

	ctx := l.ctx
	if q.Kind == engine.Approval && q.Verdict.Decision.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, q.Verdict.Decision.Timeout)
		defer cancel()
	}
	answer, err := l.Run.Ask(ctx, Card(l.Log.Run, at), q)
	switch {
	case l.ctx.Err() != nil:
		return engine.Answer{}, l.stopped()
	case err == nil:
		answer.By = engine.ByPerson
		return answer, nil
	case ctx.Err() != nil:
		return engine.Answer{By: engine.ByTimeout}, nil
	case errors.Is(err, engine.ErrSuspended):
		return engine.Answer{}, engine.ErrSuspended
	case errors.Is(err, context.Canceled):
		return engine.Answer{}, &engine.Halt{Err: err}
	}
	return engine.Answer{}, &engine.Halt{Err: &engine.Failure{At: at, Err: fmt.Errorf("ask the person: %w", err)}}
}
