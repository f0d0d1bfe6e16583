// Package ollama speaks Ollama's own API, which unlike its OpenAI-compatible one
// can set the context size and refuse a prompt that is too long.
package ollama

import (
	"cmp"
	"context"
	"slices"
	"strings"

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

func (*protocol) Models(ctx context.Context, at wire.Endpoint) ([]wire.Model, error) {
	list, err := Client(at).List(ctx)
	if err != nil {
		return nil, err
	}
	loaded := loadedModels(ctx, at)
	models := make([]wire.Model, len(list.Models))
	var group errgroup.Group
	group.SetLimit(8)
	for i, entry := range list.Models {
		show := func() error {
			shown, err := Client(at).Show(ctx, &api.ShowRequest{Model: entry.Name})
			if err != nil {
				return ctx.Err() // one damaged model does not hide the others
			}
			if can(shown, model.CapabilityCompletion) {
				shown.RemoteHost = cmp.Or(shown.RemoteHost, entry.RemoteHost)
				models[i] = describe(at, entry.Name, shown, loaded)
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
	shown, err := Client(at).Show(ctx, &api.ShowRequest{Model: name})
	if err != nil {
		return wire.Model{}, err
	}
	return describe(at, name, shown, loadedModels(ctx, at)), nil
}

func describe(at wire.Endpoint, name string, shown *api.ShowResponse, loaded []api.ProcessModelResponse) wire.Model {
	architecture, _ := shown.ModelInfo["general.architecture"].(string)
	trained, _ := shown.ModelInfo[architecture+".context_length"].(float64)
	m := wire.Model{
		Name:     name,
		Window:   int(trained),
		Tools:    can(shown, model.CapabilityTools),
		Vision:   can(shown, model.CapabilityVision),
		Thinking: slices.Contains(shown.Capabilities, model.CapabilityThinking),
		Cloud:    shown.RemoteHost != "" || hasCloudTag(name) || at.URL.Hostname() == CloudHost,
	}
	m.ThinkLevels, m.AlwaysThinks = thinkControls(shown, architecture)
	m.UsualWindow = m.Window
	if !m.Cloud {
		m.UsualWindow = usualWindow(at, name, shown, loaded)
	}
	return m
}

// hasCloudTag knows the names that a server passes on with no model pulled, such as
// "glm:cloud" and "gpt-oss:120b-cloud". It shows those as the cloud does, with no remote host.
func hasCloudTag(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ":cloud") || strings.Contains(name, ":") && strings.HasSuffix(name, "-cloud")
}

// can gives a server that lists no capabilities the benefit of the doubt.
func can(shown *api.ShowResponse, capability model.Capability) bool {
	return len(shown.Capabilities) == 0 || slices.Contains(shown.Capabilities, capability)
}
