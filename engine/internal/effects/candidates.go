package effects

import (
	"context"
	"slices"
	"strings"

	"github.com/catena/catena/engine/llm"
)

// ModelsFor names the models that could answer a request as the settings stand, the way a
// reply names its own. What keeps a model off the list is left for the request itself to meet.
func (e *Effects) ModelsFor(ctx context.Context, req llm.Request) []string {
	models, _ := e.setup.Router.Candidates(ctx, req)
	if req.Retry.FallbackModel == "" {
		return models
	}
	for _, model := range slices.Clone(models) {
		provider, _, _ := strings.Cut(model, "/")
		fallbacks, _ := e.setup.Router.Candidates(ctx, llm.Request{Providers: []string{provider}, Models: []string{req.Retry.FallbackModel}})
		models = append(models, fallbacks...)
	}
	return models
}
