package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type chunk struct {
	Choices [1]choice `json:"choices"` // no more are asked for
	Usage   *usage    `json:"usage"`
	Groq    struct {
		Usage *usage `json:"usage"`
	} `json:"x_groq"`
	Error any `json:"error"`
}

// content is text, or from Mistral a list of text and thinking.
type content struct{ text, thought string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text     string  `json:"text"`
		Thinking content `json:"thinking"`
	}
	err := json.Unmarshal(data, &parts)
	for _, p := range parts {
		c.text += p.Text
		c.thought += p.Thinking.text
	}
	return err
}

type choice struct {
	Delta        delta  `json:"delta"`
	Message      *delta `json:"message"` // from a server that does not stream
	FinishReason string `json:"finish_reason"`
}

type delta struct {
	Content          content           `json:"content"`
	Refusal          string            `json:"refusal"`
	ReasoningContent string            `json:"reasoning_content"`
	Reasoning        string            `json:"reasoning"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details"`
	ToolCalls        []callPiece       `json:"tool_calls"`
}

// A replyReader gathers one reply.
type replyReader struct {
	sink      wire.Sink
	result    wire.Result
	calls     callJoiner
	reasoning reasoning
	finished  bool
	counted   bool // usage came after the last text
}

func readReply(resp *http.Response, host string, sink wire.Sink) (wire.Result, error) {
	r := &replyReader{sink: sink, reasoning: reasoning{Host: host}}
	resp.Body = liveBody{resp.Body, sink}
	read := r.readStream
	switch kind := resp.Header.Get("Content-Type"); {
	case strings.HasPrefix(kind, "application/json"):
		read = r.readWhole
	case strings.HasPrefix(kind, "text/html"):
		return wire.Result{}, errWebPage
	}
	if err := read(resp); err != nil {
		return wire.Result{}, err
	}
	r.result.Calls, r.reasoning.Signatures = r.calls.joined()
	if len(r.result.Calls) > 0 || r.reasoning.Field == inContent { // Mistral wants an answer's thoughts back too
		r.result.Native = r.reasoning.native()
	}
	return r.result, nil
}

func (r *replyReader) readWhole(resp *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody))
	if err != nil {
		return wire.ErrCutOff
	}
	return r.take(body)
}

func (r *replyReader) readStream(resp *http.Response) error {
	events := ssestream.NewDecoder(resp)
	for events.Next() {
		event := events.Event()
		data := bytes.TrimSpace(event.Data)
		switch {
		case string(data) == "[DONE]":
			wire.Drain(resp.Body)
			if !r.endsWell() {
				return wire.ErrCutOff
			}
			return nil
		case event.Type == "error":
			return wire.ParseError(0, data)
		case len(data) > 0 && event.Type != "ping":
			if err := r.take(data); err != nil {
				return err
			}
		}
	}
	switch {
	case r.finished:
		return nil
	case events.Err() != nil:
		return fmt.Errorf("%s: %w", wire.ErrCutOff.Reason, events.Err())
	}
	return wire.ErrCutOff
}

func (r *replyReader) take(data []byte) error {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return fmt.Errorf("the reply cannot be read: %w", err)
	}
	if c.Error != nil {
		return wire.ParseError(0, data)
	}
	used := cmp.Or(c.Usage, c.Groq.Usage)
	if used != nil {
		r.result.Usage = used.read()
	}
	first := &c.Choices[0]
	d := &first.Delta
	if first.Message != nil && !r.finished && d.Content.text == "" {
		d = first.Message
	}
	r.takeDelta(d)
	r.counted = r.counted || used != nil && d.Content.text == ""
	return r.finish(first.FinishReason)
}

func (r *replyReader) takeDelta(d *delta) {
	for _, piece := range d.ToolCalls {
		r.calls.add(piece)
	}
	if d.Refusal != "" {
		r.result.Stop = llm.StopRefusal
	}
	// An opening chunk that holds only the role is not yet a first token.
	if thought, text := r.reasoning.take(d), d.Content.text+d.Refusal; thought != "" || text != "" || len(d.ToolCalls) > 0 {
		r.counted = false
		r.sink.Chunk(thought, text)
	}
}

func (r *replyReader) finish(reason string) error {
	if reason == "" {
		return nil
	}
	stop, err := wire.Ending(reason)
	r.result.Stop, r.finished = cmp.Or(r.result.Stop, stop), true
	return err
}

// endsWell reports whether a stream that has come to [DONE] is whole. A gateway
// sends that after a break too. Of servers that give no finish reason, the
// closing counts, a refusal or calls with whole arguments show a proper end.
func (r *replyReader) endsWell() bool {
	if r.finished || r.result.Stop != "" {
		return true
	}
	calls, _ := r.calls.joined()
	if len(calls) > 0 {
		return json.Valid([]byte(calls[len(calls)-1].Function.Arguments))
	}
	return r.counted
}
