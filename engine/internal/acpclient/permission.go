package acpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
)

// A grant is an act that has passed the gate. An agent may then have Catena do
// it, by a request for the file or a terminal, and nobody is asked a second time.
// It serves once, while the agent's call lasts, and only for what was shown.
type grant struct {
	tool string
	subject
	// contents are what the file may come to hold. If the agent showed no change, there are none, and it may hold anything.
	contents []string
	// claimed says that a request for it has arrived, and made is closed once that is answered.
	claimed, spent bool
	made           chan struct{}
}

func (c *client) newGrant(act Act) *grant {
	g := &grant{tool: act.Tool, subject: c.subjectOf(act.Call), made: make(chan struct{})}
	if change := act.Change; change != nil {
		g.contents = []string{change.New}
		// Some agents show only the part that they replace.
		if now, err := os.ReadFile(g.path); err == nil && change.Old != nil && *change.Old != "" {
			g.contents = append(g.contents, strings.Replace(string(now), *change.Old, change.New, 1))
		}
	}
	return g
}

// grantFor finds, under the lock, the grant that a call can use.
func (c *client) grantFor(call tools.Call) *grant {
	wanted, content := c.subjectOf(call), argumentsOf(call).Content
	for _, g := range c.grants {
		if !g.spent && g.tool == call.Tool && g.subject == wanted && (g.contents == nil || slices.Contains(g.contents, *content)) {
			return g
		}
	}
	return nil
}

// arrived sees each request in the order of the agent's messages. An agent may send its
// write and the end of its call without waiting between them, and the grant must outlast that.
func (c *client) arrived(method string, params json.RawMessage) {
	var r sdk.WriteTextFileRequest
	if method != sdk.ClientMethodFsWriteTextFile || json.Unmarshal(params, &r) != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if g := c.grantFor(writeCall(r)); g != nil {
		g.claimed = true
	}
}

// make has the host make a call for the agent.
func (c *client) make(ctx context.Context, call tools.Call, watch Watcher) engine.CallResult {
	c.noteHelp(call)
	c.mu.Lock()
	g := c.grantFor(call)
	if g == nil {
		c.mu.Unlock()
		return c.host.Make(ctx, call, watch)
	}
	g.spent = true
	c.mu.Unlock()
	defer close(g.made)
	return c.host.MakePermitted(ctx, call, watch)
}

// permission never picks an option that lasts, since the agent would then act unasked, in the user's own sessions too.
func (c *client) permission(r sdk.RequestPermissionRequest) (any, *sdk.RequestError) {
	choose := func(kind sdk.PermissionOptionKind) (response sdk.RequestPermissionResponse) {
		i := slices.IndexFunc(r.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind })
		if i < 0 || c.ctx.Err() != nil {
			response.Outcome.Cancelled = &sdk.RequestPermissionOutcomeCancelled{}
		} else {
			response.Outcome.Selected = &sdk.RequestPermissionOutcomeSelected{OptionId: r.Options[i].OptionId}
		}
		return response
	}
	call, acts := c.requested(r.ToolCall)
	refusal := "It can be allowed only for good, which Catena never does."
	if choose(sdk.PermissionOptionKindAllowOnce).Outcome.Selected != nil {
		refusal = c.permit(call, acts)
	}
	c.mu.Lock()
	c.refusal = refusal
	c.mu.Unlock()
	if refusal != "" {
		return choose(sdk.PermissionOptionKindRejectOnce), nil
	}
	return choose(sdk.PermissionOptionKindAllowOnce), nil
}

// requested gives the call that a request is about. One that says too little gets
// a moment, since the update that tells the rest may be just behind it.
func (c *client) requested(news sdk.ToolCallUpdate) (*toolCall, []Act) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.callOf(news.ToolCallId)
	call.learn(news)
	call.shown = true
	if call.knownActs() == nil {
		c.mu.Unlock()
		time.Sleep(grace / 4)
		c.mu.Lock()
	}
	return call, call.acts(c.Name)
}

// permit returns as soon as all of a call's acts have passed the gate, or with the refusal
// of one. They stay open there, one inside the other, until the agent says that the call is over.
func (c *client) permit(call *toolCall, acts []Act) (refusal string) {
	settled := make(chan string, len(acts)+1)
	var pass func(ctx context.Context, rest []Act) (string, error)
	pass = func(ctx context.Context, rest []Act) (string, error) {
		if len(rest) == 0 {
			for _, act := range acts {
				defer c.grant(act)()
			}
			settled <- ""
			return c.await(ctx, call)
		}
		result := c.host.Permit(ctx, rest[0], func(ctx context.Context) (string, error) { return pass(ctx, rest[1:]) })
		if result.Outcome == engine.Done {
			return result.Text, nil
		}
		settled <- cmp.Or(result.Text, string(engine.NotRun))
		return "", errors.New(result.Text)
	}
	c.busy.Go(func() { _, _ = pass(c.ctx, acts) })
	return <-settled
}

func (c *client) grant(act Act) (revoke func()) {
	g := c.newGrant(act)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grants = append(c.grants, g)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if g.claimed {
			c.mu.Unlock()
			select {
			case <-g.made:
			case <-c.ctx.Done():
			}
			c.mu.Lock()
		}
		c.grants = slices.DeleteFunc(c.grants, func(other *grant) bool { return other == g })
	}
}

// await gives what the agent reports of a call at its end.
func (c *client) await(ctx context.Context, call *toolCall) (string, error) {
	select {
	case <-call.over:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch call.outcome {
	case engine.Done:
		return call.output, nil
	case engine.Failed:
		return "", errors.New(cmp.Or(call.output, "the agent says that the call failed"))
	default:
		return "", tools.ErrKilled
	}
}
