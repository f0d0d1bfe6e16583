package providers

import (
	"context"

	"github.com/catena/catena/engine/llm"
)

// Candidates names the models that a request would try, as "provider/model".
func (r *Router) Candidates(ctx context.Context, req llm.Request) (names []string, _ error) {
	targets, _, err := r.choose(ctx, req.Providers, req.Models)
	for _, t := range targets {
		names = append(names, t.String())
	}
	return names, err
}
