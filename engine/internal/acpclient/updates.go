package acpclient

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// A toolCall is all that the agent has said of one of its calls. The client's lock guards it.
type toolCall struct {
	dir    string // the agent's
	title  string
	kind   sdk.ToolKind
	paths  []string
	input  map[string]json.RawMessage
	diffs  []sdk.ToolCallContentDiff
	output string
	// shown says that it has been through the gate: it was asked for, or made with Catena's help.
	shown bool
	// over is closed when it has its outcome.
	over    chan struct{}
	outcome engine.Outcome
}

func (c *client) hear(method string, params json.RawMessage) {
	var notification sdk.SessionNotification
	if method != sdk.ClientMethodSessionUpdate {
		c.arrived(method, params)
	} else if json.Unmarshal(params, &notification) == nil { // or else it is of a later version
		c.update(notification.Update)
	}
}

func (c *client) update(u sdk.SessionUpdate) {
	switch {
	case u.AgentMessageChunk != nil:
		c.say(llm.Delta{Text: textOf(u.AgentMessageChunk.Content)}, u.AgentMessageChunk.Meta)
	case u.AgentThoughtChunk != nil:
		c.say(llm.Delta{Thought: textOf(u.AgentThoughtChunk.Content)}, nil)
	case u.ToolCall != nil:
		n := u.ToolCall
		c.noteCall(sdk.ToolCallUpdate{
			ToolCallId: n.ToolCallId, Title: sdk.PatchSet(n.Title), Kind: sdk.PatchSet(n.Kind), Status: sdk.PatchSet(n.Status),
			Locations: sdk.PatchSet(n.Locations), Content: sdk.PatchSet(n.Content), RawInput: sdk.PatchSet(n.RawInput),
		}, true)
	case u.ToolCallUpdate != nil:
		n := u.ToolCallUpdate
		c.noteCall(sdk.ToolCallUpdate{
			ToolCallId: n.ToolCallId, Title: n.Title, Kind: n.Kind, Status: n.Status, Locations: n.Locations, Content: n.Content, RawInput: n.RawInput,
		}, false)
	case u.Plan != nil:
		tasks := make([]engine.Todo, len(u.Plan.Entries))
		for i, entry := range u.Plan.Entries {
			tasks[i] = engine.Todo{Content: entry.Content, Status: string(entry.Status)}
		}
		c.host.Plan(tasks)
	case u.UsageUpdate != nil:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.meter.noteSession(u.UsageUpdate)
	}
}

func textOf(block sdk.ContentBlock) string {
	if block.Text == nil {
		return ""
	}
	return block.Text.Text
}

func (c *client) say(delta llm.Delta, meta sdk.Meta) {
	c.mu.Lock()
	c.meter.noteRequest(meta)
	c.meter.bytes += len(delta.Text) + len(delta.Thought)
	c.answer.latest.WriteString(delta.Text)
	if strings.TrimSpace(delta.Text) != "" {
		c.refusal, c.stirred = "", true
	}
	c.mu.Unlock()
	c.host.Say(delta)
}

// An answer is the last stretch of text between calls. An agent may answer first, and then tick off its task list.
type answer struct {
	latest  strings.Builder
	earlier string
}

func (a *answer) String() string {
	if strings.TrimSpace(a.latest.String()) == "" {
		return a.earlier
	}
	return a.latest.String()
}

// noteNewCall ends, under the lock, the stretch of text that is under way.
func (c *client) noteNewCall() {
	c.answer, c.stirred = answer{earlier: c.answer.String()}, true
}

// callOf gives the call of an id, under the lock.
func (c *client) callOf(id sdk.ToolCallId) *toolCall {
	if c.calls[id] == nil {
		c.calls[id] = &toolCall{dir: c.Dir, over: make(chan struct{}), input: map[string]json.RawMessage{}}
		c.noteNewCall()
	}
	return c.calls[id]
}

func (c *client) noteCall(news sdk.ToolCallUpdate, opens bool) {
	c.mu.Lock()
	if !opens && c.calls[news.ToolCallId] == nil { // a late word on one that is over
		c.mu.Unlock()
		return
	}
	call := c.callOf(news.ToolCallId)
	call.learn(news)
	c.mu.Unlock()
	if status, _ := news.Status.Value(); status == sdk.ToolCallStatusCompleted {
		c.closeCall(news.ToolCallId, engine.Done)
	} else if status == sdk.ToolCallStatusFailed {
		c.closeCall(news.ToolCallId, engine.Failed)
	}
}

// learn keeps what a message leaves empty: a request for permission often says less than the updates before it.
func (t *toolCall) learn(news sdk.ToolCallUpdate) {
	title, _ := news.Title.Value()
	kind, _ := news.Kind.Value()
	t.title, t.kind = cmp.Or(title, t.title), cmp.Or(kind, t.kind)
	if locations, _ := news.Locations.Value(); len(locations) > 0 {
		t.paths = nil
		for _, location := range locations {
			t.paths = append(t.paths, location.Path)
		}
	}
	if input, _ := news.RawInput.Value(); input != nil {
		var members map[string]json.RawMessage
		if json.Unmarshal(input, &members) != nil {
			members = map[string]json.RawMessage{"input": input}
		}
		maps.Copy(t.input, members)
	}
	var diffs []sdk.ToolCallContentDiff
	var texts []string
	content, _ := news.Content.Value()
	for _, part := range content {
		if part.Diff != nil {
			diffs = append(diffs, *part.Diff)
		} else if part.Content != nil {
			texts = append(texts, textOf(part.Content.Content))
		}
	}
	if diffs != nil {
		t.diffs = diffs
	}
	t.output = cmp.Or(strings.Join(texts, "\n"), t.output)
}

func (c *client) closeCall(id sdk.ToolCallId, outcome engine.Outcome) {
	c.mu.Lock()
	call := c.calls[id]
	delete(c.calls, id)
	call.outcome = outcome
	var unseen []Act
	if !call.shown {
		unseen = call.acts(c.Name)
	}
	result := engine.CallResult{Result: tools.Result{Text: call.output}, Outcome: outcome}
	c.mu.Unlock()
	close(call.over)
	for _, act := range unseen {
		c.host.Witness(act, result)
	}
}

// closeCalls ends the calls whose end the agent never told. If it finished its task, it has made those that were allowed.
func (c *client) closeCalls(finished bool) {
	outcomes := map[sdk.ToolCallId]engine.Outcome{}
	c.mu.Lock()
	for id, call := range c.calls {
		if outcomes[id] = engine.Cancelled; finished && call.shown {
			outcomes[id] = engine.Done
		}
	}
	c.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		c.closeCall(id, outcomes[id])
	}
}

// noteHelp marks the calls under way that a request to Catena is the doing of, so that they are not shown twice.
func (c *client) noteHelp(call tools.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusal = ""
	if len(c.calls) == 0 { // it has announced no call, and this is one
		c.noteNewCall()
	}
	wanted := c.subjectOf(call)
	for _, open := range c.calls {
		open.shown = open.shown || slices.ContainsFunc(open.acts(c.Name), func(act Act) bool { return c.subjectOf(act.Call) == wanted })
	}
}
