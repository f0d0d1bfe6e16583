package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type responseEvent struct {
	Type     string     `json:"type"`
	Delta    string     `json:"delta"`
	Item     outputItem `json:"item"`
	Response struct {
		Status     string          `json:"status"`
		Error      json.RawMessage `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input   int         `json:"input_tokens"`
			Output  int         `json:"output_tokens"`
			Details cacheCounts `json:"input_tokens_details"`
			statedCost
		} `json:"usage"`
	} `json:"response"`
	Error any `json:"error"` // from a gateway
}

type outputItem struct {
	Type      string `json:"type"`
	Status    string `json:"status"`
	Phase     string `json:"phase"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	reasoningItem
}

// A responseReader gathers one reply of the Responses API.
type responseReader struct {
	sink    wire.Sink
	result  wire.Result
	carried carried
	// Summaries and messages come in parts, with nothing between them.
	thought, text     paragraphs
	callOpen, itemCut bool
	// Commentary is held until what follows shows whether it is all that the model says.
	commenting bool
	commentary strings.Builder
}

// paragraphs puts a blank line between parts.
type paragraphs struct{ started, ended bool }

func (p *paragraphs) next(text string) string {
	if text == "" {
		return ""
	}
	if p.started && p.ended {
		text = "\n\n" + text
	}
	*p = paragraphs{started: true}
	return text
}

func readResponse(resp *http.Response, from origin, sink wire.Sink) (wire.Result, error) {
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		return wire.Result{}, errWebPage
	}
	r := &responseReader{sink: sink, carried: carried{origin: from}}
	resp.Body = liveBody{resp.Body, sink}
	events := ssestream.NewDecoder(resp)
	for events.Next() {
		raw := events.Event()
		data := bytes.TrimSpace(raw.Data)
		if len(data) == 0 || string(data) == "[DONE]" || raw.Type == "ping" {
			continue
		}
		var event responseEvent
		if err := json.Unmarshal(data, &event); err != nil {
			return wire.Result{}, fmt.Errorf("the reply cannot be read: %w", err)
		}
		switch event.Type = cmp.Or(event.Type, raw.Type); {
		case event.Type == "error" || event.Error != nil:
			return wire.Result{}, wire.ParseError(0, data)
		case event.Type == "response.failed" || event.Response.Status == "failed":
			return wire.Result{}, wire.ParseError(0, event.Response.Error)
		case event.Response.Status == "cancelled":
			return wire.Result{}, wire.ErrCutOff
		case event.Type == "response.completed" || event.Type == "response.incomplete":
			wire.Drain(resp.Body)
			return r.finish(&event), nil
		}
		r.take(&event)
	}
	if err := events.Err(); err != nil {
		return wire.Result{}, fmt.Errorf("%s: %w", wire.ErrCutOff.Reason, err)
	}
	return wire.Result{}, wire.ErrCutOff
}

func (r *responseReader) take(event *responseEvent) {
	switch event.Type {
	case "response.output_text.delta":
		r.takeText(r.text.next(event.Delta))
	case "response.refusal.delta":
		r.result.Stop = llm.StopRefusal
		r.sink.Chunk("", r.text.next(event.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.sink.Chunk(r.thought.next(event.Delta), "")
	case "response.reasoning_summary_part.added":
		r.thought.ended = true
	case "response.function_call_arguments.delta":
		r.sink.Chunk("", "")
	case "response.output_item.added":
		r.openItem(&event.Item)
	case "response.output_item.done":
		r.takeItem(&event.Item)
	}
}

func (r *responseReader) takeText(text string) {
	if r.commenting {
		r.commentary.WriteString(text)
		text = ""
	}
	r.sink.Chunk("", text)
}

func (r *responseReader) openItem(item *outputItem) {
	r.callOpen = item.Type == "function_call"
	r.commenting = item.Phase == commentaryPhase
	switch {
	case r.callOpen:
		r.showCommentary()
	case item.Type == "message" && !r.commenting:
		r.setCommentaryAside()
	}
}

func (r *responseReader) showCommentary() {
	if r.commentary.Len() > 0 {
		r.sink.Chunk("", r.commentary.String())
		r.commentary.Reset()
	}
}

// setCommentaryAside shows it as thought. Joined to the answer, it would repeat that, or pass for typed output.
func (r *responseReader) setCommentaryAside() {
	if r.commentary.Len() == 0 {
		return
	}
	r.carried.Commentary += r.commentary.String()
	r.thought.ended = true
	r.sink.Chunk(r.thought.next(r.commentary.String()), "")
	r.commentary.Reset()
	r.text = paragraphs{}
}

func (r *responseReader) takeItem(item *outputItem) {
	r.itemCut = r.itemCut || item.Status == "incomplete"
	switch item.Type {
	case "message":
		r.text.ended, r.carried.Phase = true, item.Phase
	case "function_call":
		r.callOpen = false
		r.result.Calls = append(r.result.Calls, llm.ToolCall{ID: item.CallID, Function: llm.Function{Name: item.Name, Arguments: item.Arguments}})
	case "reasoning":
		// The server stores nothing, so an id alone would refer to nothing.
		if r.thought.ended = true; item.Encrypted == "" {
			return
		}
		if !bytes.HasPrefix(item.Summary, []byte("[")) {
			item.Summary = json.RawMessage("[]")
		}
		r.carried.Reasoning = append(r.carried.Reasoning, placedReasoning{item.reasoningItem, len(r.result.Calls)})
	}
}

func (r *responseReader) finish(event *responseEvent) wire.Result {
	r.showCommentary()
	usage := event.Response.Usage
	r.result.Usage = usage.Details.usage(usage.Input, usage.Output)
	r.result.Usage.USD = usage.cost()
	switch {
	case event.Response.Incomplete.Reason == "content_filter", r.result.Stop == llm.StopRefusal:
		r.result.Stop = llm.StopRefusal
	// Some servers end every stream with response.completed, and say the rest inside it.
	case event.Type == "response.incomplete", event.Response.Status == "incomplete", r.itemCut, r.callOpen:
		if r.result.Stop = llm.StopLength; r.callOpen { // none will run, but the model is told that one was cut
			r.result.Calls = append(r.result.Calls, llm.ToolCall{})
		}
	case len(r.carried.Reasoning) > 0 || r.carried.Phase != "":
		data, _ := json.Marshal(r.carried) // it was decoded from JSON
		r.result.Native = &llm.Native{Protocol: responsesName, Data: data}
	}
	return r.result
}
