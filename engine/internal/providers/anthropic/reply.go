package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type event struct {
	Type    string
	Index   int
	Message struct{ Usage *usage }
	Usage   *usage
	Block   piece `json:"content_block"`
	Delta   piece
}

// A piece is the start of a block, or more of it.
type piece struct {
	Type, Text, Thinking, Signature, Data, ID, Name string

	Input       json.RawMessage
	PartialJSON string                                 `json:"partial_json"`
	StopReason  string                                 `json:"stop_reason"`
	StopDetails struct{ Category, Explanation string } `json:"stop_details"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

type growingBlock struct {
	start     piece
	body      []byte // thinking or arguments
	signature string
	length    int // of text
}

// A replyReader gathers one reply.
type replyReader struct {
	sink    wire.Sink
	blocks  []growingBlock
	usage   usage
	stop    string
	refusal string
	ended   bool
}

func (r *replyReader) take(data []byte) (last bool, err error) {
	// Counts are totals, so each one that an event has replaces the one before.
	e := event{Usage: &r.usage}
	e.Message.Usage = &r.usage
	if err := json.Unmarshal(data, &e); err != nil {
		return false, fmt.Errorf("the reply cannot be read: %w", err)
	}
	r.sink.Alive() // while a model thinks unseen, pings are all that comes
	switch e.Type {
	case "error":
		return false, wire.ParseError(0, data)
	case "content_block_start":
		r.blocks = append(r.blocks, growingBlock{start: e.Block})
		r.grow(len(r.blocks)-1, &e.Block)
	case "content_block_delta":
		if e.Index < 0 || e.Index >= len(r.blocks) {
			return false, fmt.Errorf("the reply cannot be read: block %d never began", e.Index)
		}
		r.grow(e.Index, &e.Delta)
	case "message_delta":
		r.stop = cmp.Or(e.Delta.StopReason, r.stop)
		r.refusal = cmp.Or(wire.Refusal(e.Delta.StopDetails.Category, e.Delta.StopDetails.Explanation), r.refusal)
	case "message_stop":
		r.ended = true
	}
	return r.ended, nil
}

func (r *replyReader) grow(index int, more *piece) {
	b := &r.blocks[index]
	b.body = append(append(b.body, more.Thinking...), more.PartialJSON...)
	b.signature += more.Signature
	b.length += len(more.Text)
	r.sink.Chunk(more.Thinking, more.Text)
}

func (r *replyReader) finish(host string) (wire.Result, error) {
	if !r.ended {
		return wire.Result{}, wire.ErrCutOff
	}
	u := r.usage
	result := wire.Result{Usage: llm.Usage{Input: u.Input + u.CacheRead + u.CacheWrite, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}}
	result.Refusal = r.refusal
	var err error
	if result.Stop, err = wire.Ending(cmp.Or(r.stop, "end_turn")); err != nil {
		return wire.Result{}, err
	}
	kept, signed := native{Host: host}, false
	for _, b := range r.blocks {
		p := place{block: block{Type: b.start.Type}, Length: b.length}
		switch {
		case p.Type == "tool_use":
			arguments := cmp.Or(string(b.body), string(b.start.Input), "{}")
			result.Calls = append(result.Calls, llm.ToolCall{ID: b.start.ID, Function: llm.Function{Name: b.start.Name, Arguments: arguments}})
		case p.Type == "thinking" && b.signature != "":
			p.Thinking, p.Signature, signed = new(string(b.body)), b.signature, true
		case p.Type == "redacted_thinking":
			p.Data, signed = b.start.Data, true
		case p.Type != "text":
			continue
		}
		kept.Blocks = append(kept.Blocks, p)
	}
	if signed {
		data, _ := json.Marshal(kept) // strings and numbers always encode
		result.Native = &llm.Native{Protocol: protocolName, Data: data}
	}
	return result, nil
}
