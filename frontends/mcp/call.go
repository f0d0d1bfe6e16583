package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

const (
	// runKey names the run in a result's _meta.
	runKey = "catena/run"
	// maxListed is how many open questions a result spells out.
	maxListed = 10
)

// A call is one request for a tool.
type call struct {
	server *Server
	tool   *tool
	req    *sdk.CallToolRequest
	progress
}

func (c *call) handle(ctx context.Context) *sdk.CallToolResult {
	if c.req.Params.RequestState != "" {
		return c.takeAnswers(ctx)
	}
	opts, input, err := c.tool.read(c.req.Params.Arguments)
	if err != nil {
		return failure("", err)
	}
	s, err := c.server.home.NewSession(c.connect(ctx, opts))
	if err != nil {
		return failure("", err)
	}
	result, err := s.Run(ctx, input)
	return c.finish(s, result, err)
}

func (c *call) connect(ctx context.Context, opts session.Options) session.Options {
	opts.Show, opts.Ask = func(r session.Record) { c.show(ctx, r) }, nil
	if c.elicits() && !c.asksByResult() {
		opts.Ask = c.ask
	}
	return opts
}

// finish frees the session before the client hears, so that another process can go on at once.
func (c *call) finish(s *session.Session, result session.Result, err error) *sdk.CallToolResult {
	if err := s.Close(); err != nil {
		c.server.opts.Logger.Warn("closing a session", "run", result.Run, "error", err)
	}
	switch {
	case result.Outcome == engine.Waiting && c.elicits() && c.asksByResult():
		return c.server.openRound(&round{tool: c.tool, run: result.Run, waiting: result.Waiting, progress: c.progress})
	case result.Outcome == engine.Waiting:
		return c.server.suspended(result.Run, result.Waiting)
	case err != nil && result.Run != "":
		return failure(result.Run, fmt.Errorf("%w\nDetails: catena runs show %s%s", err, result.Run, c.server.opts.HomeFlags))
	case err != nil:
		return failure("", err)
	}
	result = result.Redacted() // it goes to the client's model
	structured, err := c.tool.structure(result)
	if err != nil {
		return failure(result.Run, fmt.Errorf("the run finished, but its result does not fit the tool's output schema: %w\n"+
			"If the chain was edited, restart the server. The result:\n%s", err, result.Text))
	}
	reply := textResult(result.Run, result.Text)
	reply.StructuredContent = structured
	if printed := strings.TrimSpace(string(c.printed)); printed != "" && printed != strings.TrimSpace(result.Text) {
		reply.Content = append(reply.Content, &sdk.TextContent{Text: printed})
	}
	if result.Failures != nil {
		reply.IsError = true
		reply.Content = append(reply.Content, &sdk.TextContent{Text: result.Failures.String()})
	}
	return reply
}

// structure gives a result's structured content. A plain text has none.
func (t *tool) structure(result session.Result) (any, error) {
	value := engine.Plain(result.Output)
	_, isText := value.(string)
	_, isObject := value.(map[string]any)
	switch {
	case t.output == nil && isText:
		return nil, nil
	case t.output == nil && !isObject, t.output != nil && t.wrapped:
		value = map[string]any{resultField: value}
	}
	text, err := json.Marshal(value)
	if err == nil && t.output != nil {
		if value, err = chains.DecodeStoredJSON(text); err == nil {
			err = t.output.Check(value)
		}
	}
	return json.RawMessage(text), err
}

func textResult(run, text string) *sdk.CallToolResult {
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
	if run != "" {
		result.Meta = sdk.Meta{runKey: run}
	}
	return result
}

func failure(run string, err error) *sdk.CallToolResult {
	result := textResult(run, err.Error())
	result.IsError = true
	return result
}

// suspended is an error result, because any other would have to fit the output schema.
func (s *Server) suspended(run string, waiting []session.Approval) *sdk.CallToolResult {
	var b strings.Builder
	fmt.Fprintf(&b, "Run %s is suspended, waiting for the user's answer. Show them this; calling the tool again would start another run.\n", run)
	for _, approval := range waiting[:min(len(waiting), maxListed)] {
		fmt.Fprintf(&b, "\n%s\nTo answer, and continue the run:\n", wording(approval.Question))
		answers := []string{"--approve", "--deny"}
		if approval.Question.Kind == engine.Inquiry {
			answers[0] = "--answer VALUE"
		}
		for _, answer := range answers {
			fmt.Fprintf(&b, "  catena approvals respond %s %s%s\n", approval.ID, answer, s.opts.HomeFlags)
		}
	}
	if more := len(waiting) - maxListed; more > 0 {
		fmt.Fprintf(&b, "\nFor the other %d: catena approvals list%s\n", more, s.opts.HomeFlags)
	}
	fmt.Fprintf(&b, "\nTo be asked on a terminal: catena resume %s%s", run, s.opts.HomeFlags)
	return failure(run, errors.New(b.String()))
}
