package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type chunk struct {
	Candidates []struct {
		Content                     content
		FinishReason, FinishMessage string
	}
	PromptFeedback struct{ BlockReason string }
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
	usage        usage
	kept         native
	begun, ended bool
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
	if c.PromptFeedback.BlockReason != "" {
		r.result.Stop, r.ended = llm.StopRefusal, true
	}
	if len(c.Candidates) == 0 {
		return false, nil
	}
	first := c.Candidates[0]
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
	r.ended = true
	return nil
}

func (r *replyReader) finish() (wire.Result, error) {
	if !r.ended {
		return wire.Result{}, wire.ErrCutOff
	}
	u := r.usage
	r.result.Usage = llm.Usage{Input: u.PromptTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount, CacheRead: u.CachedContentTokenCount}
	if r.kept.Text != "" || slices.ContainsFunc(r.kept.Calls, func(signature string) bool { return signature != "" }) {
		data, _ := json.Marshal(r.kept) // strings always encode
		r.result.Native = &llm.Native{Protocol: protocolName, Data: data}
	}
	return r.result, nil
}
