package providers

import (
	"context"
	"fmt"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// exchangeWithRoom is exchange for a model that may think although thinking is off,
// with no refusal to warn of it. If thought uses up a small output limit, the model
// is asked again with room for it, and has that room from then on.
func (j *job) exchangeWithRoom(ctx context.Context, t target, p *prompt, req *wire.Request) (reply llm.Reply, cutOff bool, cause *wire.Error) {
	if req.LimitWithThought() == req.MaxTokens {
		return j.exchange(ctx, t, p, req)
	}
	roomy := *req
	roomy.MaxTokens = p.withinWindow(req.LimitWithThought())
	if _, known := t.alwaysThinks.Load(t.model); known {
		return j.exchange(ctx, t, p, &roomy)
	}
	reply, cutOff, cause = j.exchange(ctx, t, p, req)
	if cause != nil || !cutByThought(reply, req) {
		return reply, cutOff, cause
	}
	t.alwaysThinks.Store(t.model, true)
	j.notice(fmt.Sprintf("%s thinks even with thinking off, so small output limits get room for that.", t))
	j.stream(llm.Delta{Retry: &llm.Retry{Reason: t.String() + " used up its output limit on thought"}})
	return j.exchange(ctx, t, p, &roomy)
}

// cutByThought reports whether thought took a share of a reply that hit its limit.
// Hidden thought shows as more tokens than the text has bytes, unless a call may have had them.
func cutByThought(reply llm.Reply, req *wire.Request) bool {
	hidden := len(req.Tools) == 0 && reply.Usage.Output >= req.MaxTokens && len(reply.Message.Content) < reply.Usage.Output
	return reply.Stop == llm.StopLength && (reply.Message.Thinking != "" || hidden)
}
