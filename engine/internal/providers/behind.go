package providers

import (
	"cmp"
	"context"
	"net/http"

	"github.com/catena/catena/engine/internal/providers/ollama"
	"github.com/catena/catena/engine/internal/providers/openai"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// lookBehind learns more of a model from a server that only imitates its backend's
// API, and gives no window there.
func (b *backend) lookBehind(ctx context.Context, m wire.Model) wire.Model {
	if m.Window > 0 || b.endpoint.Usual && !b.local {
		return m
	}
	switch {
	case b.kind.name == "anthropic": // llama.cpp, vLLM and LM Studio give it in their other list
		listed, _ := openai.Plain.New().Describe(ctx, b.endpoint, m.Name) // a gateway may have none
		m.Window, m.SelfHosted = listed.Window, listed.SelfHosted
	case b.kind.family != openaiType && b.kind.name != "openai-responses":
		return m
	}
	if m.Window == 0 {
		if behind := ollama.FindBehind(ctx, b.endpoint, m.Name); behind != nil {
			b.ollamas.Store(m.Name, behind)
		}
	}
	return m
}

// ollamaBehind is nil unless the model has been described, and found to be such.
func (t target) ollamaBehind() *ollama.Behind {
	found, _ := t.ollamas.Load(t.model)
	behind, _ := found.(*ollama.Behind)
	return behind
}

// asLoaded gives a model the window that it has on an Ollama behind another API,
// whatever its name suggests. Loading takes longer than a lookup may.
func (r *Router) asLoaded(ctx context.Context, t target, m wire.Model) wire.Model {
	if behind := t.ollamaBehind(); behind != nil {
		ctx, watch := r.watch(ctx, t.local)
		defer watch.end()
		m.Window = cmp.Or(behind.Window(ctx), defaultWindow)
	}
	return m
}

const wouldCut = "Ollama would drop the start of this prompt; raise its OLLAMA_CONTEXT_LENGTH, or give the backend the type ollama"

// chat sends a request, unless the server would read only part of it.
func (t target) chat(ctx context.Context, req *wire.Request, sink wire.Sink, witness *wire.Witness) (wire.Result, error) {
	at := t.endpoint
	at.Witness = witness
	protocol := t.protocolFor(ctx, req)
	behind := t.ollamaBehind()
	window := 0
	if behind != nil {
		window = behind.Window(ctx)
	}
	if window == 0 { // an Ollama too old to tell its window cannot render a prompt either
		return protocol.Chat(ctx, at, req, sink)
	}
	if behind.WouldCut(ctx, req) {
		return wire.Result{}, &wire.Error{Kind: wire.Overflow, Status: http.StatusBadRequest, Reason: wouldCut}
	}
	result, err := protocol.Chat(ctx, at, req, sink)
	if err != nil {
		return result, err
	}
	// When a reply fills the window, Ollama forgets half of the prompt and writes on.
	if result.Usage.Input+result.Usage.Output > window {
		result.Stop = llm.StopLength
	}
	return result, nil
}
