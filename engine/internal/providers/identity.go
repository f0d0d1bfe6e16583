package providers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// Identify gives all that shapes the reply to a request and is not in it: the
// models that could answer, their servers, and the window and tier that are asked for.
func (r *Router) Identify(ctx context.Context, req llm.Request) ([]string, error) {
	targets, _, err := r.choose(ctx, req.Providers, req.Models)
	var parts []string
	for _, t := range targets {
		window, _ := setFor(r.opts.Contexts, t.backend, t.model)
		parts = append(parts, fmt.Sprintln(t, t.kind.name, t.address(), window, r.opts.Context, r.opts.Fast))
	}
	slices.Sort(parts) // the order changes while a candidate is missing
	return parts, err
}

// RunsLocally reports whether a request may go to a model on the user's own hardware, where requests queue.
func (r *Router) RunsLocally(ctx context.Context, req llm.Request) bool {
	targets, _, _ := r.choose(ctx, req.Providers, req.Models)
	return slices.ContainsFunc(targets, func(t target) bool {
		if !t.local {
			return false
		}
		model, err := t.describe(ctx, t.model)
		return err != nil || t.runsLocally(model)
	})
}

// Repriced gives an earlier reply to a request at the price that the user has set for its model, if there is one.
func (r *Router) Repriced(ctx context.Context, req llm.Request, reply llm.Reply) llm.Reply {
	targets, _, _ := r.choose(ctx, req.Providers, req.Models)
	for _, t := range targets {
		price, isSet := setFor(r.opts.Prices, t.backend, t.model)
		if !isSet || t.String() != reply.Model || t.kind.statesCost || r.opts.Fast {
			continue
		}
		reply.Usage.USD = price.Of(reply.Usage)
		if reply.Discarded != (llm.Usage{}) {
			reply.Discarded.USD = price.Of(reply.Discarded)
		}
	}
	return reply
}

// IsSetupFault reports whether an error says nothing of the request, only that its model cannot be asked.
func IsSetupFault(err error) bool {
	f, failed := errors.AsType[*failure](err)
	return errors.Is(err, llm.ErrNoAccess) || errors.Is(err, llm.ErrUnpriced) || failed && f.cause.Kind == wire.Unreachable
}
