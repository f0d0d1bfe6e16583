package providers

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A prompt is a request made fit for one model.
type prompt struct {
	base     wire.Request // all but the messages
	system   string
	examples []*llm.Message
	history  []*llm.Message
	note     string          // for the model, after the history
	ids      map[string]bool // of every call in the history, trimmed or not
	fixed    int             // tokens of the system message, the examples and the tools
	limit    int
	window   int            // the limit, or less if the model's refusals say so
	whole    []*llm.Message // the history before anything was left out
	trimmed  int            // how many of its messages were shifted out
	labels   *labels        // set while the server is asked to hold the reply to them
	// turnPrompt is the message that earlier turns come before, if there are any.
	turnPrompt *llm.Message

	// The rest is for a server that refuses the prompt.
	declined     bool // the last failure was the server's own answer
	began        bool // some of the last reply was shown
	recovery     *recovery
	gap          bool // messages are left out because of a refusal
	modestImages bool
	seed         maphash.Seed
	places       map[*llm.Message]place
}

func (j *job) newPrompt(model wire.Model, window int, tools []llm.Tool) *prompt {
	req := j.req
	p := &prompt{limit: min(window, cmp.Or(max(req.TokenLimit, 0), window)), base: wire.Request{
		Model: model, Window: window, Tools: tools, OutputSchema: req.OutputSchema,
		Temperature: req.Temperature, MaxTokens: req.MaxTokens, Think: req.Think, Fast: j.router.opts.Fast && model.Fast,
	}}
	p.base.NeedsImages, p.base.NeedsTools = j.needsImages(), req.NeedsTools
	p.system, p.examples = systemText(req), req.Examples
	p.history, p.ids = pairCalls(req.Messages)
	p.window, p.whole = p.limit, p.history
	if req.Earlier > 0 && req.Earlier < len(req.Messages) {
		p.turnPrompt = req.Messages[req.Earlier]
	}
	if !model.Tools && len(req.Tools) > 0 {
		p.base.Tools = nil
		j.notice(wire.NoToolsNotice(model.Name))
	}
	for i, m := range p.history {
		if !model.Vision && len(m.Images) > 0 {
			p.history[i] = wire.WithoutImages(m)
			j.notice(wire.NoVisionNotice(model.Name))
			if m == p.turnPrompt {
				p.turnPrompt = p.history[i]
			}
		}
	}
	p.fixed = len(p.system)/llm.BytesPerToken + countTokens(p.examples)
	for _, tool := range p.base.Tools {
		p.fixed += tool.Tokens()
	}
	return p
}

func (p *prompt) tokens() int { return p.fixed + countTokens(p.history) }

// fit trims the history if it may, and fails if the prompt is still too large.
func (p *prompt) fit(mayTrim bool) error {
	if mayTrim {
		// Chains ask for 16k or 32k of output whatever the model, which would
		// leave a small window no room for the conversation.
		reserve := min(cmp.Or(p.base.MaxTokens, p.window/8), p.window/4)
		if trimmed := p.trimTo(p.window - reserve); trimmed && p.window < p.limit {
			p.gap = true
		}
	}
	if tokens := p.tokens(); tokens > p.limit {
		return fmt.Errorf("%w: about %d tokens, over the limit of %d", llm.ErrOverflow, tokens, p.limit)
	}
	return nil
}

// trimTo shifts messages out until the prompt has so many tokens, and reports whether any could go.
func (p *prompt) trimTo(tokens int) bool {
	before := len(p.history)
	p.history = trim(p.history, tokens-p.fixed)
	p.trimmed += before - len(p.history)
	return len(p.history) < before
}

// narrow takes a window that a refusal has shown, or 0.
func (p *prompt) narrow(window int) { p.window = min(p.window, cmp.Or(window, p.window)) }

// squeeze trims a prompt that fits by our count but not by the server's, and
// reports whether anything could go. The server may have stated its window.
func (p *prompt) squeeze(stated int) bool {
	room := p.tokens() * 2 / 3
	if stated > 0 {
		room = min(room, stated*3/4)
	}
	trimmed := p.trimTo(room)
	p.gap = p.gap || trimmed
	return trimmed
}

// announceTrim tells the person of messages that were left out. A conversation
// is known by its first message that is kept, so each new cut is told once.
func (j *job) announceTrim(t target, p *prompt) {
	if p.trimmed > 0 {
		text := fmt.Sprintf("The conversation does not fit the window of %s, so the model does not see %d of its earliest messages.", t, p.trimmed)
		j.noticeAbout([]byte(p.history[0].Content), text)
	}
}

// cutByServer recognises a server that dropped input to fit a window which it does
// not report, as Ollama's /v1 API and its old versions do. It then counts exactly
// that window, a power of two, where we sent far more.
func (p *prompt) cutByServer(counted int) bool {
	const leastWindow = 2048
	return counted >= leastWindow && bits.OnesCount(uint(counted)) == 1 && p.tokens() > counted*5/4
}

// request takes the prompt's history as [job.fitImages] gives it.
func (p *prompt) request(history []*llm.Message) *wire.Request {
	req, system := p.base, p.system
	if p.gap {
		system = strings.Join(nonEmpty(system, gapNote), "\n\n")
	}
	messages := make([]*llm.Message, 0, len(p.examples)+len(history)+2)
	if system != "" {
		messages = append(messages, &llm.Message{Role: llm.System, Content: system})
	}
	messages = append(messages, p.examples...)
	messages = append(messages, history...)
	if p.note != "" {
		messages = append(messages, &llm.Message{Role: llm.User, Content: p.note})
	}
	req.Messages = mergeNeighbours(messages)
	req.MaxTokens = p.withinWindow(req.MaxTokens)
	return &req
}

// withinWindow is an output limit, or 0 if the window has no room for it. Some
// servers refuse such a limit, and the window is then limit enough.
func (p *prompt) withinWindow(limit int) int {
	window := p.base.Model.Window
	if p.window < p.limit {
		window = p.window
	}
	if window > 0 && limit > window-p.tokens() {
		return 0
	}
	return limit
}

// systemText joins the instruction and the history's system messages, since
// many chat templates take only one.
func systemText(req *llm.Request) string {
	parts := nonEmpty(req.System)
	for _, m := range req.Messages {
		if m.Role == llm.System && m.Content != "" && !slices.Contains(parts, m.Content) {
			parts = append(parts, m.Content)
		}
	}
	return strings.Join(parts, "\n\n")
}
