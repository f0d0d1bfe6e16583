package providers

import (
	"context"
	"fmt"

	"github.com/catena/catena/engine/internal/providers/catalog"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A tariff is what is known of a model's price before its reply.
type tariff struct {
	catalog.Tariff
	known bool
}

func (t tariff) of(usage llm.Usage) llm.Cost {
	if !t.known {
		return llm.Cost{}
	}
	return t.Of(usage)
}

// tariff is the user's price, else nothing for a local model, else the catalogue's.
// Those are prices of the usual tier, so the faster one has none.
func (r *Router) tariff(t target, model wire.Model, fast bool) tariff {
	price, isSet := setFor(r.opts.Prices, t.backend, t.model)
	switch {
	case !isSet && t.runsLocally(model):
		return tariff{known: true}
	case fast:
		return tariff{}
	case isSet:
		return tariff{catalog.Tariff{Usual: price}, true}
	case model.Cloud:
		return tariff{}
	}
	listed, ok := t.catalogTariffs.Load(t.model)
	if !ok {
		found, known := catalog.TariffOf(t.catalogHost(), t.model)
		listed = tariff{found, known}
		t.catalogTariffs.Store(t.model, listed)
	}
	return listed.(tariff)
}

// runsLocally takes more than a local address, which may be that of a gateway to paid models.
func (t target) runsLocally(model wire.Model) bool {
	if !t.local || model.Cloud {
		return false
	}
	return model.SelfHosted || t.kind.name == ollamaType || t.ollamaBehind() != nil || t.kind.implicit && !catalog.IsClosed(t.model)
}

// requirePrice is the error for a request of so many tokens, if its cost would be unknown.
func (r *Router) requirePrice(t target, model wire.Model, tokens int) error {
	fast := r.opts.Fast && t.kind.hasFast(t.model)
	if t.kind.statesCost || r.tariff(t, model, fast).of(llm.Usage{Input: tokens}).Known {
		return nil
	}
	if fast {
		return fmt.Errorf("%w, and that of the faster tier of %s is unknown: turn fast off", llm.ErrUnpriced, t)
	}
	length := ""
	if r.tariff(t, model, fast).known {
		length = fmt.Sprintf(" for a request of %d tokens", tokens)
	}
	return fmt.Errorf("%w, and that of %s is unknown%s\nSet it, in dollars for a million tokens: catena model set-price %[2]s --input USD --output USD", llm.ErrUnpriced, t, length)
}

// CheckPrice says why the cost of a request for these candidates would be unknown, if it would.
// It sends no prompt, and leaves whatever else is wrong for the request to report.
func (r *Router) CheckPrice(ctx context.Context, providers, models []string) error {
	candidates, _, _ := r.choose(ctx, providers, models)
	for _, t := range candidates {
		if model, err := t.describe(ctx, t.model); err == nil {
			return r.requirePrice(t, model, 1)
		}
	}
	return nil
}

// charge prices one exchange, unless the provider has, and adds it to what the job has paid.
func (j *job) charge(t target, req *wire.Request, usage llm.Usage) llm.Usage {
	if !usage.USD.Known {
		usage.USD = j.router.tariff(t, req.Model, req.Fast).of(usage)
	}
	j.discard()
	j.latest = usage
	return usage
}

// discard says that the latest exchange has not given the reply.
func (j *job) discard() {
	j.discarded, j.latest = j.discarded.Plus(j.latest), llm.Usage{}
}
