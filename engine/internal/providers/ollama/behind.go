package ollama

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// Behind is a local model of an Ollama that is reached through OpenAI's or Anthropic's
// API. These report no window, and drop without a word the oldest messages of a prompt
// that does not fit. Ollama's own API, beside them, can tell of both.
type Behind struct {
	client *api.Client
	name   string
	window atomic.Int64
}

// FindBehind returns nil unless the server at an endpoint is an Ollama that runs the model itself.
func FindBehind(ctx context.Context, at wire.Endpoint, name string) *Behind {
	at.URL = at.Root()
	client := Client(at)
	if running, err := client.ListRunning(ctx); err != nil || running.Models == nil {
		return nil
	}
	shown, err := client.Show(ctx, &api.ShowRequest{Model: name})
	if err != nil || describe(at, name, shown, nil).Cloud {
		return nil
	}
	return &Behind{client: client, name: name}
}

// Window is the size that the server gives the model, or 0 if it does not say.
// The server decides that as it loads the model, so the first call has it loaded.
func (b *Behind) Window(ctx context.Context) int {
	if known := b.window.Load(); known > 0 {
		return int(known)
	}
	if err := b.client.Chat(ctx, &api.ChatRequest{Model: b.name}, func(api.ChatResponse) error { return nil }); err != nil {
		return 0
	}
	running, err := b.client.ListRunning(ctx)
	if err != nil {
		return 0
	}
	for _, loaded := range running.Models {
		if model.ParseName(loaded.Name).EqualFold(model.ParseName(b.name)) {
			b.window.Store(int64(loaded.ContextLength))
		}
	}
	return int(b.window.Load())
}

// WouldCut reports whether the server would drop part of a prompt. Only its tokenizer
// can tell, so it is asked to render the prompt, with a mark in the message that would
// go first. The model does not run. A server that cannot render is taken to cut nothing.
func (b *Behind) WouldCut(ctx context.Context, req *wire.Request) bool {
	const mark = "catena-first-message "
	chat, err := newRequest(req)
	if err != nil {
		return false
	}
	// Any other option could have the model loaded anew. The limit is for a server too old to only render.
	chat.Options, chat.Shift, chat.Format = map[string]any{"num_predict": 1}, nil, nil
	chat.DebugRenderOnly = true
	first := 0
	if len(chat.Messages) > 0 && chat.Messages[0].Role == llm.System {
		first = 1
	}
	if first == len(chat.Messages) {
		return false
	}
	chat.Messages[first].Content = mark + chat.Messages[first].Content
	if first == len(chat.Messages)-1 { // the last message is never dropped, but is cut after rendering
		chat.Messages = append(chat.Messages, api.Message{Role: llm.Assistant, Content: "."})
	}
	shows := func(truncate bool) (marked bool) {
		chat.Truncate = &truncate
		err = b.client.Chat(ctx, chat, func(part api.ChatResponse) error {
			marked = marked || part.DebugInfo != nil && strings.Contains(part.DebugInfo.RenderedTemplate, mark)
			return nil
		})
		return marked
	}
	if shows(true) || err != nil {
		return false
	}
	return shows(false) // or else it is the model's template that leaves the message out
}
