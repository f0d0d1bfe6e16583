package eval

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/llm"
)

// A keptReply is a reply in the cache.
type keptReply struct {
	Reply llm.Reply     `json:"reply"`
	Took  time.Duration `json:"took_ns"`
	// Tries let a run that takes the reply show what was sent for it.
	Tries []llm.Sent `json:"tries"`
}

// A tap is on the requests of one run. It answers from the cache where it can, and counts what the run would cost without.
type tap struct {
	runner *Runner
	repeat int
	fresh  bool
	// stop ends the run, and with it the eval. An error alone would not: the chain may handle it.
	stop context.CancelCauseFunc
	// lost says that a request has failed by itself, and not by a time limit around it.
	lost atomic.Bool

	mu              sync.Mutex
	asked           map[llm.Digest]int
	replies, cached int
	models          []string
	saved           llm.Usage
	savedTime       time.Duration
}

func (t *tap) intercept(upstream effects.Upstream) llm.Model { return tappedModel{t, upstream} }

type tappedModel struct {
	*tap
	upstream effects.Upstream
}

// Generate implements [llm.Model].
func (m tappedModel) Generate(ctx context.Context, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	key, err := m.keyFor(ctx, req)
	if err != nil {
		return m.fault(err)
	}
	var kept keptReply
	found, err := m.runner.recall(key, &kept)
	if err != nil {
		return m.fault(err)
	}
	witness := req.Witness
	if witness == nil {
		witness = func(llm.Sent) {}
	}
	if found && !m.fresh {
		for _, try := range kept.Tries {
			witness(try)
		}
		kept.Reply = m.upstream.Repriced(ctx, req, kept.Reply)
		m.count(kept, true)
		kept.Reply.Reused = true
		return kept.Reply, nil
	}

	req.Witness = func(try llm.Sent) {
		witness(try)
		try.Path, try.Error = m.upstream.Secrets.Text(try.Path), m.upstream.Secrets.Text(try.Error)
		kept.Tries = append(kept.Tries, try)
	}
	started := time.Now()
	if kept.Reply, err = m.upstream.Generate(ctx, req, stream); err != nil {
		if ctx.Err() != nil {
			return kept.Reply, err
		}
		m.lost.Store(true)
		if providers.IsSetupFault(err) {
			m.stop(m.upstream.Secrets.Error(err))
		}
		return kept.Reply, err
	}
	kept.Took = time.Since(started)
	m.count(kept, false)
	// With a secret hidden in it, it would be another reply.
	if len(m.upstream.Secrets.Find(kept.Reply)) == 0 {
		if err := m.runner.keep(key, kept); err != nil {
			m.stop(err)
		}
	}
	return kept.Reply, nil
}

func (m tappedModel) fault(err error) (llm.Reply, error) {
	m.stop(m.upstream.Secrets.Error(err))
	return llm.Reply{}, err
}

// keyFor numbers the equal requests of a run: a chain that asks again, or takes a vote, wants another reply each time.
func (m tappedModel) keyFor(ctx context.Context, req llm.Request) (string, error) {
	models, err := m.upstream.Identify(ctx, req)
	if err != nil {
		return "", err
	}
	digest, err := req.Digest()
	if err != nil {
		return "", err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked[digest]++
	return keyOf("reply", digest, models, m.repeat, m.asked[digest])
}

func (t *tap) count(kept keptReply, cached bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.replies++
	if !slices.Contains(t.models, kept.Reply.Model) {
		t.models = append(t.models, kept.Reply.Model)
	}
	if cached {
		t.cached++
		t.saved = t.saved.Plus(kept.Reply.Paid())
		t.savedTime += kept.Took
	}
}
