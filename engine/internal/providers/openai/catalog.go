package openai

import (
	"cmp"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// listedModel has the window and the abilities under each name that a server gives them.
type listedModel struct {
	ID               string `json:"id"`
	ContextLength    int    `json:"context_length"`
	ContextWindow    int    `json:"context_window"`
	MaxContextLength int    `json:"max_context_length"`
	MaxModelLen      int    `json:"max_model_len"`
	Meta             struct {
		Context int `json:"n_ctx"`
	} `json:"meta"`

	// OpenRouter's.
	Parameters   []string `json:"supported_parameters"`
	Architecture struct {
		Input []string `json:"input_modalities"`
	} `json:"architecture"`
	// Mistral's.
	Capabilities struct {
		Chat      *bool `json:"completion_chat"`
		Tools     bool  `json:"function_calling"`
		Vision    bool  `json:"vision"`
		Reasoning bool  `json:"reasoning"`
	} `json:"capabilities"`
}

func (l *listedModel) model(dialect Dialect) wire.Model {
	m := assumed(l.ID, dialect)
	m.Window = cmp.Or(l.MaxModelLen, l.Meta.Context, l.ContextLength, l.ContextWindow, l.MaxContextLength)
	if dialect == OpenRouter && len(l.Parameters) > 0 {
		m.Tools, m.Thinking = slices.Contains(l.Parameters, "tools"), slices.Contains(l.Parameters, "reasoning")
		m.Vision = slices.Contains(l.Architecture.Input, "image")
	}
	if can := l.Capabilities; can.Chat != nil {
		m.Tools, m.Thinking, m.Vision = can.Tools, can.Reasoning, can.Vision
	}
	return m
}

// chats tells chat models from those for speech, pictures and embeddings, which lists mix in.
func (l *listedModel) chats(dialect Dialect) bool {
	if l.Capabilities.Chat != nil {
		return *l.Capabilities.Chat
	}
	return !strings.Contains(l.ID, "text-embedding") && (dialect != official && dialect != Groq ||
		!wire.ContainsAny(l.ID, "whisper", "tts", "dall-e", "image", "sora", "audio", "realtime", "transcribe", "moderation", "davinci", "babbage", "turbo-instruct"))
}

// assumed is what a model's name says.
func assumed(name string, dialect Dialect) wire.Model {
	return wire.Model{Name: name, Tools: true, Vision: true, Thinking: dialect == official && reasons(name)}
}

// generation is the digit after "gpt-", or 0.
func generation(model string) byte {
	if rest, ok := strings.CutPrefix(model, "gpt-"); ok && startsWithDigit(rest) {
		return rest[0]
	}
	return 0
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// reasons reports whether a name is that of one of OpenAI's reasoning models.
func reasons(model string) bool {
	return generation(model) >= '5' && !wire.ContainsAny(model, "-chat", "-search") ||
		strings.HasPrefix(model, "o") && startsWithDigit(model[1:]) || strings.HasPrefix(model, "codex-")
}

// HasFastTier reports whether OpenAI may offer priority processing for a model.
func HasFastTier(model string) bool {
	return (reasons(model) || strings.HasPrefix(model, "gpt-4o") || strings.HasPrefix(model, "gpt-4.1")) && !strings.Contains(model, "-pro")
}
