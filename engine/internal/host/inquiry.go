package host

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
)

// askerFor gives the [tools.Env.Ask] of the call at an address.
//
// Such a question lasts only as long as its call, which a later pass would not
// continue but make again, at another address. So it is recorded to be shown and
// never replayed, is not among the open approvals, and cannot suspend the run.
func (l *localLane) askerFor(call engine.Address) func(context.Context, tools.Inquiry) (json.RawMessage, error) {
	if l.Run.Ask == nil {
		return nil
	}
	count := 0
	return func(ctx context.Context, inquiry tools.Inquiry) (json.RawMessage, error) {
		count++
		q := engine.Question{Kind: engine.Inquiry, Live: true, Text: inquiry.Text, Choices: inquiry.Choices, Schema: inquiry.Schema}
		answer, err := l.askLive(ctx, call.Part("question"+strconv.Itoa(count)), q)
		switch {
		case err != nil:
			return nil, err
		case !answer.Approved:
			return nil, tools.ErrDeclined
		}
		return answer.Value, nil
	}
}

func (l *localLane) askLive(ctx context.Context, at engine.Address, q engine.Question) (engine.Answer, error) {
	defer l.clock.pause()()
	select {
	case l.asking <- struct{}{}:
		defer func() { <-l.asking }()
	case <-ctx.Done():
		return engine.Answer{}, context.Cause(ctx)
	}
	place := engine.Place{At: at}
	if err := errors.Join(l.Log.Add(engine.Asked{Place: place, Question: q}), l.Log.Flush()); err != nil {
		return engine.Answer{}, err
	}
	answer, err := l.Run.Ask(ctx, Card(l.Log.Run, at), q.Redacted(l.Log.Vault.Leaving))
	if err == nil {
		answer.By = engine.ByPerson
		err = q.Check(answer)
	}
	if err != nil {
		answer = engine.Answer{By: engine.ByNobody}
	}
	return answer, errors.Join(err, l.Log.Add(engine.Answered{Place: place, Answer: answer}), l.Log.Flush())
}
