package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type chunk struct {
	Candidates []struct {
		Content                     content
		FinishReason, FinishMessage string
		ContinuationToken           string
	}
	PromptFeedback struct{ BlockReason, BlockReasonMessage string }
	UsageMetadata  *usage
	Error          any
}

type usage struct {
	PromptTokenCount, CandidatesTokenCount, CachedContentTokenCount, ThoughtsTokenCount int
}

// A replyReader gathers one reply.
type replyReader struct {
	sink    wire.Sink
	offered []llm.Tool

	result       wire.Result
	usage        usage  // of the present request
	token        string // the last that it gave
	paused       bool
	kept         native
	begun, ended bool
}

// read gets the whole reply. The server may pause a long one, and goes on when it
// is sent the same request with the token that it gave. A pause that cannot be
// followed is an end at the output limit.
func (r *replyReader) read(ctx context.Context, at wire.Endpoint, to *url.URL, body request) error {
	for {
		if err := at.PostEvents(ctx, to, nil, body, r.take); err != nil {
			return err
		}
		if body.Continuation == "" { // the prompt is as large as it was the first time
			r.result.Usage.Input, r.result.Usage.CacheRead = r.usage.PromptTokenCount, r.usage.CachedContentTokenCount
		}
		r.result.Usage.Output += r.usage.CandidatesTokenCount + r.usage.ThoughtsTokenCount
		spent := body.Config.MaxTokens > 0 && r.result.Usage.Output >= body.Config.MaxTokens
		if !r.paused || r.token == body.Continuation || spent {
			return nil
		}
		body.Continuation = r.token
		r.usage, r.result.Stop = usage{}, ""
		r.paused, r.ended = false, false
	}
}

// take never reports the last event: the stream has no end marker, and counts may follow the finish.
func (r *replyReader) take(data []byte) (last bool, err error) {
	c := chunk{UsageMetadata: &r.usage} // counts are totals, so each replaces the one before
	if err := json.Unmarshal(data, &c); err != nil {
		return false, fmt.Errorf("the reply cannot be read: %w", err)
	}
	if c.Error != nil {
		return false, wire.ParseError(0, data)
	}
	r.begun = true
	r.sink.Alive()
	if c.PromptFeedback.BlockReason != "" {
		r.result.Stop, r.ended = llm.StopRefusal, true
		r.result.Refusal = wire.Refusal(c.PromptFeedback.BlockReason, c.PromptFeedback.BlockReasonMessage)
	}
	if len(c.Candidates) == 0 {
		return false, nil
	}
	first := c.Candidates[0]
	r.token = cmp.Or(first.ContinuationToken, r.token)
	for _, p := range first.Content.Parts {
		r.takePart(p)
	}
	return false, r.end(first.FinishReason, first.FinishMessage)
}

func (r *replyReader) takePart(p part) {
	switch {
	case p.Call != nil:
		name := p.Call.Name
		if i := slices.IndexFunc(r.offered, func(t llm.Tool) bool { return functionName(t.Name) == name }); i >= 0 {
			name = wire.ToolName(r.offered[i].Name)
		}
		r.result.Calls = append(r.result.Calls, llm.ToolCall{ID: p.Call.ID, Function: llm.Function{Name: name, Arguments: cmp.Or(string(p.Call.Args), "{}")}})
		r.kept.Calls = append(r.kept.Calls, p.Signature)
		r.sink.Chunk("", "")
	case p.Thought:
		r.sink.Chunk(p.Text, "")
	default:
		r.kept.Text = cmp.Or(p.Signature, r.kept.Text)
		r.sink.Chunk("", p.Text)
	}
}

func (r *replyReader) end(reason, detail string) error {
	if reason == "" || reason == "FINISH_REASON_UNSPECIFIED" {
		return nil
	}
	stop, err := wire.Ending(reason)
	if err != nil { // such as MALFORMED_FUNCTION_CALL
		return &wire.Error{Kind: wire.Transient, Reason: strings.TrimSuffix(fmt.Sprintf("the server ended the reply with %.40q %.200q", reason, detail), ` ""`)}
	}
	r.result.Stop = cmp.Or(r.result.Stop, stop)
	r.paused = reason == "CONTINUATION" && r.result.Stop == llm.StopLength
	if stop == llm.StopRefusal {
		r.result.Refusal = wire.Refusal(reason, detail)
	}
	r.ended = true
	return nil
}

func (r *replyReader) finish() (wire.Result, error) {
	if !r.ended {
		return wire.Result{}, wire.ErrCutOff
	}
	if r.kept.Text != "" || slices.ContainsFunc(r.kept.Calls, func(signature string) bool { return signature != "" }) {
		data, _ := json.Marshal(r.kept) // strings always encode
		r.result.Native = &llm.Native{Protocol: protocolName, Data: data}
	}
	return r.result, nil
}
