package ollama

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"
	"github.com/ollama/ollama/types/model"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// modestWindow is for a model that nobody gave one. Ollama sets memory aside for
// the whole window, and its own default of 4k on most machines holds no agent.
const modestWindow = 32 << 10

// usualWindow is the size to load a local model with. A request's size outranks
// all that a person has told Ollama, so it repeats as much of that as can be seen.
func usualWindow(at wire.Endpoint, name string, shown *api.ShowResponse, loaded []api.ProcessModelResponse) int {
	fromVariable := 0
	if at.Usual {
		fromVariable = int(envconfig.ContextLength())
	}
	window := cmp.Or(modelfileWindow(shown.Parameters), max(fromVariable, 0), modestWindow)
	for _, running := range loaded {
		if model.ParseName(running.Name).EqualFold(model.ParseName(name)) {
			window = max(window, running.ContextLength)
		}
	}
	return window
}

// modelfileWindow reads num_ctx from lines of "NAME VALUE", or gives 0.
func modelfileWindow(parameters string) int {
	for line := range strings.Lines(parameters) {
		if value, found := strings.CutPrefix(line, "num_ctx "); found {
			size, _ := strconv.ParseFloat(strings.TrimSpace(value), 64) // a million is written 1e+06
			return max(int(size), 0)
		}
	}
	return 0
}

// loadedModels gives none if the server does not tell, as a proxy may not.
func loadedModels(ctx context.Context, at wire.Endpoint) []api.ProcessModelResponse {
	if at.URL.Hostname() == CloudHost {
		return nil
	}
	running, err := Client(at).ListRunning(ctx)
	if err != nil {
		return nil
	}
	return running.Models
}

// RanOutOfMemory reports whether the server failed to load a model for want of memory.
// The words are those of its runners, on each kind of hardware.
func RanOutOfMemory(cause *wire.Error) bool {
	return cause.Status >= 500 && wire.ContainsAny(strings.ToLower(cause.Reason),
		"out of memory", "out of device memory", "out_of_device_memory", "outofmemory", "outofdevicememory", "not enough memory",
		"insufficient memory", "more system memory", "malloc failed", "failed to allocate", "unable to allocate", "allocation failed", "failed to reserve graph")
}
