// Package otlp turns a run into an OpenTelemetry trace with the GenAI semantic
// conventions. It gives names, counts and times, and no contents.
package otlp

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/trace"
)

const (
	operationKey = "gen_ai.operation.name"
	sessionKey   = "gen_ai.conversation.id"
	addressKey   = "catena.address"
)

// Write writes a run's trace as the JSON body of a request to a collector's
// /v1/traces. Its ids are the same each time. version is Catena's.
func Write(out io.Writer, run *trace.Trace, version string) error {
	b := builder{out: out, run: run, whole: trace.Span{Started: run.Started, Ended: run.Started}}
	b.traceID = digest(run.ID, 16)
	for _, pass := range run.Passes {
		if pass.Started.Before(b.whole.Started) { // a rerun starts with older records
			b.whole.Started = pass.Started
		}
		b.whole.Ended = pass.Ended
	}
	var service span
	service.text("service.name", "catena")
	service.text("service.version", version)
	b.write(`{"resourceSpans":[{"resource":`, resource{service.Attributes}, `,"scopeSpans":[{"scope":`)
	b.write("", scope{"catena", version}, `,"spans":[`)
	root := b.open(&span{}, "run", "", strings.TrimSpace("invoke_workflow "+run.Graph.ID), b.whole)
	root.text(operationKey, "invoke_workflow")
	root.text("gen_ai.workflow.name", run.Graph.ID)
	root.text("gen_ai.agent.name", run.Graph.ID)
	root.text(sessionKey, run.Session)
	root.text("catena.run.id", run.ID)
	root.end(run.Status)
	for _, step := range run.Steps {
		b.step(root, step)
	}
	b.write("", b.latest, "]}]}]}\n")
	return cmp.Or(b.err, run.Err())
}

// A builder writes each span when the next is opened, so it holds one however long the run is.
type builder struct {
	out     io.Writer
	err     error
	run     *trace.Trace
	traceID string
	whole   trace.Span
	latest  *span
}

// write writes a value as JSON between two texts.
func (b *builder) write(before string, value any, after string) {
	data, err := json.Marshal(value)
	b.err = cmp.Or(b.err, err)
	if b.err == nil {
		_, b.err = io.WriteString(b.out, before+string(data)+after)
	}
}

func digest(text string, size int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:size])
}

// open adds a span. One that never ended lasts until the run's last record.
func (b *builder) open(parent *span, role string, at engine.Address, name string, times trace.Span) *span {
	if times.Ended.IsZero() {
		times.Ended = b.whole.Ended
	}
	s := &span{
		TraceID: b.traceID, ID: digest(b.traceID+role+string(at), 8), ParentID: parent.ID, Name: name, Kind: kindInternal,
		Start: times.Started.UnixNano(), End: max(times.Started.UnixNano(), times.Ended.UnixNano()),
	}
	s.text(addressKey, string(at))
	if b.latest != nil {
		b.write("", b.latest, ",")
	}
	b.latest = s
	return s
}

func (s *span) end(outcome engine.Outcome) {
	s.text("catena.outcome", cmp.Or(string(outcome), "unfinished"))
	if outcome == engine.Failed || outcome == engine.Denied || outcome == trace.Interrupted {
		s.Status.Code = statusError
		s.text("error.type", string(outcome))
	}
}

func (b *builder) step(parent *span, step *trace.Step) {
	step = b.run.Open(step)
	name := "step " + step.Task
	if step.Task == "" {
		name = "lane" // its label is the start of an item, which is content
	}
	s := b.open(parent, "step", step.At, name, step.Span)
	s.text("catena.task.handler", string(step.Handler))
	s.end(step.Outcome)
	calls := map[engine.Address]*span{}
	for _, effect := range step.Effects {
		switch {
		case effect.Verdict != nil:
			calls[effect.At] = b.call(s, effect)
		case effect.Reply != nil || effect.Error != "":
			b.request(s, effect)
		}
	}
	for _, inner := range step.Steps {
		at := inner.At
		for at != "" && calls[at] == nil { // a sub-agent's steps belong to its call
			at = at.Parent()
		}
		b.step(cmp.Or(calls[at], s), inner)
	}
}

func (b *builder) request(parent *span, effect *trace.Effect) {
	reply := cmp.Or(effect.Reply, &llm.Reply{})
	provider, model, _ := strings.Cut(reply.Model, "/")
	s := b.open(parent, "chat", effect.At, strings.TrimSpace("chat "+model), effect.Span)
	s.Kind = kindClient
	s.text(operationKey, "chat")
	s.text(sessionKey, b.run.Session)
	if effect.Reply == nil {
		s.end(engine.Failed)
		return
	}
	s.text("gen_ai.provider.name", providerName(provider))
	s.text("gen_ai.request.model", model)
	s.number("gen_ai.usage.input_tokens", reply.Usage.Input)
	s.number("gen_ai.usage.output_tokens", reply.Usage.Output)
	if reply.Usage.CacheRead+reply.Usage.CacheWrite > 0 {
		s.number("gen_ai.usage.cache_read.input_tokens", reply.Usage.CacheRead)
		s.number("gen_ai.usage.cache_creation.input_tokens", reply.Usage.CacheWrite)
	}
	s.listOfOne("gen_ai.response.finish_reasons", finishReason(reply))
	s.end(engine.Done)
}

// providerName gives the conventions' name where it is not Catena's.
func providerName(backend string) string {
	switch backend {
	case "gemini":
		return "gcp.gemini"
	case "mistral":
		return "mistral_ai"
	case "openai-responses":
		return "openai"
	}
	return backend
}

func finishReason(reply *llm.Reply) string {
	switch {
	case reply.Stop == llm.StopRefusal:
		return "content_filter"
	case reply.Stop != "":
		return string(reply.Stop)
	case len(reply.Message.CallTools) > 0:
		return "tool_call"
	}
	return "stop"
}

func (b *builder) call(parent *span, effect *trace.Effect) *span {
	name := effect.Verdict.Call.Name()
	if effect.Verdict.Invalid != "" {
		name = "invalid" // it may be any text of the model's
	}
	s := b.open(parent, "tool", effect.At, "execute_tool "+name, effect.Span)
	s.text(operationKey, "execute_tool")
	s.text("gen_ai.tool.name", name)
	s.text("gen_ai.tool.type", "function")
	s.text("gen_ai.tool.call.id", effect.Verdict.Call.ID)
	s.text("catena.policy.action", string(effect.Verdict.Decision.Action))
	s.end(cmp.Or(effect.Result, &engine.CallResult{}).Outcome)
	return s
}
