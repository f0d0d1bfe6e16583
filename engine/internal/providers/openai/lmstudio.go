package openai

import (
	"context"
	"errors"
	"fmt"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// studioOwner is who LM Studio says owns each model. It shows that server under any type of backend.
const studioOwner = "organization_owner"

// loadedWindows asks LM Studio's own API, since its list of models has no windows.
// A model that is not loaded has none yet, whatever it was trained for.
func loadedWindows(ctx context.Context, at wire.Endpoint) map[string]int {
	var list struct {
		Data []struct {
			ID     string `json:"id"`
			Window int    `json:"loaded_context_length"`
		}
	}
	if at.GetJSON(ctx, at.Root().JoinPath("api/v0/models"), nil, &list) != nil {
		return nil // old versions lack it, and their refusals state the window
	}
	windows := map[string]int{}
	for _, m := range list.Data {
		windows[m.ID] = m.Window
	}
	return windows
}

// A heardSink notes whether a reply had any output.
type heardSink struct {
	wire.Sink
	heard bool
}

func (s *heardSink) Chunk(thought, text string) {
	s.heard = true
	s.Sink.Chunk(thought, text)
}

// chatWithStudio gives an overflow its window. LM Studio loads a model at the first
// request, often with a small one, and may answer a longer prompt with an empty stream.
func (p *protocol) chatWithStudio(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	watched := &heardSink{Sink: sink}
	result, err := p.chat(ctx, at, req, watched)
	if err != nil {
		if failure := *wire.AsError(err); failure.Kind == wire.Overflow && failure.Window == 0 {
			failure.Window = loadedWindows(ctx, at)[req.Model.Name]
			return result, &failure
		}
	}
	if watched.heard || len(result.Calls) > 0 || err != nil && !errors.Is(err, wire.ErrCutOff) {
		return result, err
	}
	// Our count is rough, so a prompt that is near the window may be over it.
	if window := loadedWindows(ctx, at)[req.Model.Name]; window > 0 && promptTokens(req) > window*3/4 {
		reason := fmt.Sprintf("the reply was empty, and the model is loaded with a window of only %d tokens", window)
		return wire.Result{}, &wire.Error{Kind: wire.Overflow, Reason: reason, Window: window}
	}
	return result, err
}

func promptTokens(req *wire.Request) (tokens int) {
	for _, m := range req.Messages {
		tokens += m.Tokens()
	}
	for _, t := range req.Tools {
		tokens += t.Tokens()
	}
	return tokens
}
