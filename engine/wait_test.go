package engine_test

import (
	"context"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func TestAResumedWaitEndsWhenItFirstWouldHave(t *testing.T) {
	r := newRig(t)
	var (
		cancel context.CancelFunc
		told   []string
	)
	s, err := r.home.NewSession(session.Options{
		Dir: r.dir, Purpose: config.ForRun,
		Chain: r.write("chain.json", `{"tasks": [{"id": "pause", "handler": "wait", "expr": "3600 + now().Nanosecond() % 100000"}]}`),
		Show: func(record session.Record) {
			if notice, ok := record.Event.(engine.Noticed); ok && notice.At != "" {
				told = append(told, notice.Text)
				cancel()
			}
		},
	})
	r.check(err)
	pass := func(run func(context.Context) (session.Result, error)) {
		var ctx context.Context
		ctx, cancel = context.WithCancel(t.Context())
		defer cancel()
		r.outcomeOf(run(ctx)).expect(t, engine.Cancelled)
	}
	pass(func(ctx context.Context) (session.Result, error) { return s.Run(ctx, "") })
	pass(s.Resume)
	if len(told) != 2 || told[0] != told[1] {
		t.Errorf("the two passes said %q", told)
	}
}
