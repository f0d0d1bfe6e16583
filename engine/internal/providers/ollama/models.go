// Package ollama speaks Ollama's own API, which unlike its OpenAI-compatible one
// can set the context size and refuse a prompt that is too long.
package ollama

import (
	"context"
	"slices"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/envconfig"
	"github.com/ollama/ollama/types/model"
	"golang.org/x/sync/errgroup"

	"github.com/catena/catena/engine/internal/panics"
	"github.com/catena/catena/engine/internal/providers/wire"
)

type protocol struct{}

// New returns the protocol for one server.
func New() wire.Protocol { return &protocol{} }

// DefaultURL is OLLAMA_HOST as Ollama reads it, else the default port.
func DefaultURL() string { return envconfig.ConnectableHost().String() }

func client(at wire.Endpoint) *api.Client { return api.NewClient(at.URL, at.Client()) }

func (*protocol) Models(ctx context.Context, at wire.Endpoint) ([]wire.Model, error) {
	list, err := client(at).List(ctx)
	if err != nil {
		return nil, err
	}
	models := make([]wire.Model, len(list.Models))
	var group errgroup.Group
	group.SetLimit(8)
	for i, entry := range list.Models {
		show := func() error {
			shown, err := client(at).Show(ctx, &api.ShowRequest{Model: entry.Name})
			if err != nil {
				return ctx.Err() // one damaged model does not hide the others
			}
			if can(shown, model.CapabilityCompletion) {
				models[i] = describe(entry.Name, shown)
				models[i].Cloud = models[i].Cloud || entry.RemoteHost != ""
			}
			return nil
		}
		group.Go(func() error { return panics.Catch(show) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(models, func(m wire.Model) bool { return m.Name == "" }), nil
}

func (*protocol) Describe(ctx context.Context, at wire.Endpoint, name string) (wire.Model, error) {
	shown, err := client(at).Show(ctx, &api.ShowRequest{Model: name})
	if err != nil {
		return wire.Model{}, err
	}
	return describe(name, shown), nil
}

func describe(name string, shown *api.ShowResponse) wire.Model {
	architecture, _ := shown.ModelInfo["general.architecture"].(string)
	trained, _ := shown.ModelInfo[architecture+".context_length"].(float64)
	m := wire.Model{
		Name:     name,
		Window:   int(trained),
		Tools:    can(shown, model.CapabilityTools),
		Vision:   can(shown, model.CapabilityVision),
		Thinking: slices.Contains(shown.Capabilities, model.CapabilityThinking),
		Cloud:    shown.RemoteHost != "",
	}
	switch {
	case shown.Thinking != nil:
		for _, value := range shown.Thinking.Values {
			if level, ok := value.(string); ok {
				m.ThinkLevels = append(m.ThinkLevels, level)
			}
		}
	case architecture == "gptoss": // older servers list no levels, and take them for this family alone
		m.ThinkLevels = []string{"low", "medium", "high"}
	}
	return m
}

// can gives a server that lists no capabilities the benefit of the doubt.
func can(shown *api.ShowResponse, capability model.Capability) bool {
	return len(shown.Capabilities) == 0 || slices.Contains(shown.Capabilities, capability)
}
