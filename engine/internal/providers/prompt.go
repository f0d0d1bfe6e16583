package providers

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A prompt is a request made fit for one model.
type prompt struct {
	base    wire.Request // all but the messages
	system  string
	history []*llm.Message
	note    string          // for the model, after the history
	ids     map[string]bool // of every call in the history, trimmed or not
	fixed   int             // tokens of the system message and the tools
	limit   int
	whole   int     // messages in the history before any was left out
	labels  *labels // set while the server is asked to hold the reply to them
}

func (j *job) newPrompt(model wire.Model, window int, tools []llm.Tool) *prompt {
	req := j.req
	p := &prompt{limit: min(window, cmp.Or(max(req.TokenLimit, 0), window)), base: wire.Request{
		Model: model, Window: window, Tools: tools, OutputSchema: req.OutputSchema,
		Temperature: req.Temperature, MaxTokens: req.MaxTokens, Think: req.Think, Fast: j.router.opts.Fast && model.Fast,
	}}
	p.base.NeedsImages = len(j.neededImages()) > 0
	p.system = systemText(req)
	p.history, p.ids = pairCalls(req.Messages)
	p.whole = len(p.history)
	if !model.Tools && len(req.Tools) > 0 {
		p.base.Tools = nil
		j.notice(wire.NoToolsNotice(model.Name))
	}
	for i, m := range p.history {
		if !model.Vision && len(m.Images) > 0 {
			p.history[i] = wire.WithoutImages(m)
			j.notice(wire.NoVisionNotice(model.Name))
		}
	}
	p.fixed = len(p.system) / llm.BytesPerToken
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
		reserve := min(cmp.Or(p.base.MaxTokens, p.limit/8), p.limit/4)
		p.history = trim(p.history, p.limit-reserve-p.fixed)
	}
	if tokens := p.tokens(); tokens > p.limit {
		return fmt.Errorf("%w: about %d tokens, over the limit of %d", llm.ErrOverflow, tokens, p.limit)
	}
	return nil
}

// squeeze trims a prompt that fits by our count but not by the server's, and
// reports whether anything could go.
func (p *prompt) squeeze() bool {
	before := len(p.history)
	p.history = trim(p.history, min(p.limit, p.tokens())*2/3-p.fixed)
	return len(p.history) < before
}

// kept is [llm.Reply.Kept].
func (p *prompt) kept() int {
	if len(p.history) == p.whole {
		return 0
	}
	return len(p.history)
}

// announceTrim tells the person of messages that were left out. A conversation
// is known by its first message that is kept, so each new cut is told once.
func (j *job) announceTrim(t target, p *prompt) {
	dropped := p.whole - len(p.history)
	if dropped == 0 {
		return
	}
	text := fmt.Sprintf("The conversation does not fit the window of %s, so the model does not see %d of its earliest messages.", t, dropped)
	if j.router.pool.firstTime(fmt.Sprintf("%s %x", text, sha256.Sum256([]byte(p.history[0].Content)))) {
		j.stream(llm.Delta{Notice: text})
	}
}

// cutByServer recognises a server that dropped input to fit a window which it does
// not report, as Ollama's /v1 API and its old versions do. It then counts exactly
// that window, a power of two, where we sent far more.
func (p *prompt) cutByServer(counted int) bool {
	const leastWindow = 2048
	return counted >= leastWindow && bits.OnesCount(uint(counted)) == 1 && p.tokens() > counted*5/4
}

func (p *prompt) request() *wire.Request {
	req := p.base
	messages := make([]*llm.Message, 0, len(p.history)+2)
	if p.system != "" {
		messages = append(messages, &llm.Message{Role: llm.System, Content: p.system})
	}
	messages = append(messages, p.history...)
	if p.note != "" {
		messages = append(messages, &llm.Message{Role: llm.User, Content: p.note})
	}
	req.Messages = mergeNeighbours(messages)
	// Some servers refuse an output limit that the window has no room for, and
	// then the window is limit enough.
	if req.Model.Window > 0 && req.MaxTokens > req.Model.Window-p.tokens() {
		req.MaxTokens = 0
	}
	return &req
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
