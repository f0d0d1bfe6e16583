package anthropic

import (
	"context"
	"net/url"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
)

type support struct{ Supported bool }

// A listing is what the server says of a model. Servers that imitate the API
// give only the id.
type listing struct {
	ID           string
	Window       int `json:"max_input_tokens"`
	MaxTokens    int `json:"max_tokens"`
	Capabilities *capabilities
}

type efforts struct{ Low, Medium, High, Xhigh support }

type capabilities struct {
	Images            support `json:"image_input"`
	StructuredOutputs support `json:"structured_outputs"`
	Effort            efforts
	Thinking          struct {
		Supported bool
		Types     struct {
			Adaptive, Enabled support
			Disabled          *support
			BetweenTools      support `json:"between_tools"`
		}
	}
}

// can returns the model's capabilities, or else assumes them until one is refused.
func (l listing) can() *capabilities {
	if l.Capabilities != nil {
		return l.Capabilities
	}
	assumed := &capabilities{Images: support{true}, StructuredOutputs: support{true}}
	assumed.Effort = efforts{support{true}, support{true}, support{true}, support{true}}
	return assumed
}

// remember keeps a listing for the requests to come.
func (p *protocol) remember(name string, l listing) wire.Model {
	p.listings.Store(name, l)
	model := wire.Model{Name: name, Window: l.Window, Tools: true, Thinking: l.can().Thinking.Supported, Vision: l.can().Images.Supported}
	return model
}

// isClaude tells Anthropic's models from those of the servers that imitate it.
func isClaude(model string) bool { return strings.Contains(model, "claude-") }

// HasFastTier reports whether a model has fast mode, which its listing does not say.
func HasFastTier(model string) bool {
	return wire.ContainsAny(model, "claude-opus-5", "claude-fable-5-2", "claude-mythos-5-2")
}

func (p *protocol) Models(ctx context.Context, at wire.Endpoint) ([]wire.Model, error) {
	var models []wire.Model
	for query := (url.Values{"limit": {"1000"}}); ; {
		var page struct {
			Data    []listing
			HasMore bool   `json:"has_more"`
			LastID  string `json:"last_id"`
		}
		from := address(at, "models")
		from.RawQuery = query.Encode()
		if err := at.GetJSON(ctx, from, header(), &page); err != nil {
			return nil, err
		}
		for _, l := range page.Data {
			models = append(models, p.remember(l.ID, l))
		}
		if !page.HasMore || page.LastID == query.Get("after_id") {
			return models, nil
		}
		query.Set("after_id", page.LastID)
	}
}

// Describe lets a model pass that the server does not describe: some servers
// describe none, and a request will tell if it is really missing.
func (p *protocol) Describe(ctx context.Context, at wire.Endpoint, name string) (wire.Model, error) {
	var l listing
	if err := at.GetJSON(ctx, address(at, "models", url.PathEscape(name)), header(), &l); err != nil {
		if kind := wire.AsError(err).Kind; kind != wire.NotFound && kind != wire.Rejected {
			return wire.Model{}, err
		}
	}
	return p.remember(name, l), nil
}
