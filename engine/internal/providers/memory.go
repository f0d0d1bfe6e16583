package providers

import (
	"context"
	"errors"
	"fmt"

	"github.com/catena/catena/engine/internal/providers/ollama"
	"github.com/catena/catena/engine/llm"
)

// leastLoadedWindow is where Ollama's own steps down end.
const leastLoadedWindow = 4 << 10

// askWithinMemory halves the window of a model that Ollama has no memory to load.
// Ollama steps down only for a request that names no window, and ours all do.
// A window that the user set stays as it is.
func (j *job) askWithinMemory(ctx context.Context, t target) (llm.Reply, error) {
	for {
		reply, err := j.ask(ctx, t)
		failed, ok := errors.AsType[*failure](err)
		if !ok || !failed.outOfMemory() || j.router.setWindow(t.backend, t.model) > 0 {
			return reply, err
		}
		model, unknown := t.describe(ctx, t.model)
		window := j.router.window(t.backend, model)
		if unknown == nil && window < j.window { // another request has stepped down meanwhile
			continue
		}
		if unknown != nil || model.Cloud || window <= leastLoadedWindow {
			t.models.known.Delete(t.model) // no window helped, so none is kept
			return reply, err
		}
		model.UsualWindow = max(window/2, leastLoadedWindow)
		t.models.known.Store(t.model, model)
		j.notice(fmt.Sprintf("%s does not fit in memory with a window of %d tokens, so it gets %d.", t, window, model.UsualWindow))
	}
}

func (f *failure) outOfMemory() bool {
	return f.at.kind.name == ollamaType && f.at.model != "" && ollama.RanOutOfMemory(f.cause)
}

func memoryFix(model string) string {
	return "Free some memory, use a smaller model, or give this one a smaller window: `catena model set-context " + model + " --context SIZE`."
}
