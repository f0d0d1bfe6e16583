package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/tools"
)

const maxQuestionBytes = 8 << 10

// What a server can be told of its question. Only the first two are the person's word.
const (
	accepted   = "accept"
	declined   = "decline"
	unanswered = "cancel"
)

// The choices of a question that has no fields.
const (
	yes = "yes"
	no  = "no"
)

// A caller is a request under way, through which the server's questions reach the person.
type caller struct {
	show func(string)
	ask  func(context.Context, tools.Inquiry) (json.RawMessage, error) // nil if there is nobody
	// ctx ends with the request.
	ctx context.Context
	// asking is held while a question is open. The request takes it as it ends, so no question outlives it.
	asking sync.Mutex
	// missed lists the questions that got no answer.
	missed []string
}

// callerKey finds the caller in the context of a question that came in its request's
// result, as they do from protocol 2026-07-28. The SDK hands on nothing else.
type callerKey struct{}

// callers are a server's requests under way, oldest first.
type callers struct {
	mu        sync.Mutex
	all       []*caller
	questions int // that are open
	lastAsked time.Time
}

// join gives the context for a caller's request, and what ends it.
func (cs *callers) join(ctx context.Context, c *caller) (_ context.Context, leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	c.ctx = ctx
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.all = append(cs.all, c)
	return context.WithValue(ctx, callerKey{}, c), func() {
		cs.mu.Lock()
		cs.all = slices.DeleteFunc(cs.all, func(other *caller) bool { return other == c })
		cs.mu.Unlock()
		cancel()
		c.asking.Lock()
		defer c.asking.Unlock()
		c.ask = nil
	}
}

// behind finds the caller whose question this is, or nil. In the older protocol
// a question names no request, so it goes to the oldest of those it may belong to.
func (cs *callers) behind(ctx context.Context) (c *caller, candidates int) {
	if c, ok := ctx.Value(callerKey{}).(*caller); ok {
		return c, 1
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if len(cs.all) == 0 {
		return nil, 0
	}
	return cs.all[0], len(cs.all)
}

// pause stops the time limits of all the requests, since any of them may be waiting for the answer.
func (cs *callers) pause() (resume func()) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.questions++
	return func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		cs.questions--
		cs.lastAsked = time.Now()
	}
}

// limit gives a context that ends when the server has had this long, counted afresh after each question.
func (cs *callers) limit(ctx context.Context, limit time.Duration) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for left := limit; left > 0; left = cs.timeLeft(limit) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(left):
			}
		}
		cancel(fmt.Errorf("no answer within %s, which is its timeout", limit))
	}()
	return ctx, func() { cancel(nil) }
}

func (cs *callers) timeLeft(limit time.Duration) time.Duration {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.questions > 0 {
		return limit
	}
	return time.Until(cs.lastAsked.Add(limit))
}

// elicit puts a server's question to the person.
func (s *Server) elicit(ctx context.Context, req *mcp.ElicitRequest) (_ *mcp.ElicitResult, err error) {
	defer survive(&err)
	inquiry, err := s.inquiryOf(req.Params)
	if err != nil {
		return nil, err
	}
	defer s.callers.pause()()
	for ctx.Err() == nil {
		c, candidates := s.callers.behind(ctx)
		if c == nil {
			break
		}
		asked := inquiry
		if candidates > 1 {
			asked.Text += fmt.Sprintf("\n(It has %d calls under way, and does not say which one this is about.)", candidates)
		}
		value, err := c.put(ctx, asked)
		// If the request ended first, the question was another's.
		if err == nil || c.ctx.Err() == nil || candidates == 1 {
			return replyOf(inquiry, value, err)
		}
	}
	return &mcp.ElicitResult{Action: unanswered}, nil
}

var errNobody = errors.New("there is nobody to ask")

// put asks until the server withdraws the question, or the request ends.
func (c *caller) put(ctx context.Context, inquiry tools.Inquiry) (value json.RawMessage, err error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	defer context.AfterFunc(c.ctx, withdraw)()
	if err = errNobody; c.ask != nil {
		value, err = c.ask(ctx, inquiry)
	}
	if err != nil && !errors.Is(err, tools.ErrDeclined) {
		c.missed = append(c.missed, inquiry.Text)
	}
	return value, err
}

// note tells a model that the person has not answered, which a server may well report as their refusal.
func (c *caller) note() string {
	c.asking.Lock()
	defer c.asking.Unlock()
	if len(c.missed) == 0 {
		return ""
	}
	return "[The user gave no answer to this. " + c.missed[0] + "]"
}

func (s *Server) inquiryOf(params *mcp.ElicitParams) (tools.Inquiry, error) {
	if params.Mode == "url" {
		return tools.Inquiry{}, errors.New("this client takes questions only as forms")
	}
	inquiry := tools.Inquiry{Text: fmt.Sprintf("The MCP server %q asks: %s", s.Name(), s.clean(strings.TrimSpace(params.Message), maxQuestionBytes))}
	schema, _ := params.RequestedSchema.(map[string]any)
	if fields, _ := schema["properties"].(map[string]any); len(fields) == 0 {
		inquiry.Choices = []string{yes, no}
		return inquiry, nil
	}
	text, err := encode(schema)
	if len(text) > maxSchemaBytes {
		return inquiry, fmt.Errorf("the form is larger than %d KiB", maxSchemaBytes>>10)
	}
	inquiry.Schema = []byte(s.secrets.Text(text))
	return inquiry, err
}

func replyOf(inquiry tools.Inquiry, value json.RawMessage, failure error) (*mcp.ElicitResult, error) {
	reply := &mcp.ElicitResult{Action: unanswered}
	switch {
	case errors.Is(failure, tools.ErrDeclined), string(value) == `"`+no+`"`:
		reply.Action = declined
	case failure == nil && inquiry.Schema == nil:
		reply.Action, reply.Content = accepted, map[string]any{}
	case failure == nil:
		content, err := contentOf(value)
		return &mcp.ElicitResult{Action: accepted, Content: content}, err
	}
	return reply, nil
}

// contentOf gives a filled form as the SDK can check it, with a long id's digits kept.
func contentOf(form json.RawMessage) (content map[string]any, _ error) {
	var written map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(form, &content), json.Unmarshal(form, &written)); err != nil {
		return nil, err
	}
	for name, value := range written {
		if whole, err := strconv.ParseInt(string(value), 10, 64); err == nil {
			content[name] = whole
		}
	}
	return content, nil
}
