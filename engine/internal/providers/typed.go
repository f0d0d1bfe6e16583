package providers

import (
	"context"
	"slices"

	"github.com/catena/catena/engine/internal/providers/openai"
	"github.com/catena/catena/engine/internal/providers/wire"
)

// protocolFor is the backend's own protocol, unless the server would ignore the
// request's schema there. llama.cpp does so in Responses and Messages, and Ollama in
// Messages. Both hold a reply to it in Chat Completions, and small models need that.
func (t target) protocolFor(ctx context.Context, req *wire.Request) wire.Protocol {
	messages := t.kind.name == "anthropic"
	typed := req.OutputSchema != nil && len(req.Tools) == 0
	if !typed || !messages && t.kind.name != "openai-responses" || t.endpoint.Usual && !t.local {
		return t.protocol
	}
	chosen, err := t.forSchemas.get(ctx, t.model, func(ctx context.Context) (wire.Protocol, error) {
		if messages && t.ollamaBehind() != nil || isLlamaCpp(ctx, t.endpoint) {
			return openai.Plain.New(), nil
		}
		return t.protocol, nil
	})
	if err != nil { // the request will report it
		return t.protocol
	}
	return chosen
}

func isLlamaCpp(ctx context.Context, at wire.Endpoint) bool {
	type listed struct {
		Owner string `json:"owned_by"`
	}
	var list struct{ Data []listed }
	return at.GetJSON(ctx, at.Root().JoinPath("v1", "models"), nil, &list) == nil && slices.Contains(list.Data, listed{"llamacpp"})
}
