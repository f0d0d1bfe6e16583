package openai

import (
	"context"
	"net/http"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// NewResponses returns the protocol for a server that is asked only through the Responses API.
func NewResponses() wire.Protocol {
	return &protocol{onlyResponses: true, learned: map[string]quirks{}}
}

// respond is complete for the Responses API.
func (p *protocol) respond(ctx context.Context, at wire.Endpoint, req *wire.Request, q quirks, sink wire.Sink) (wire.Result, error) {
	from := origin{Host: at.URL.Host, Model: req.Model.Name}
	for {
		if q.noImages && req.NeedsImages {
			return wire.Result{}, wire.ErrNoVision
		}
		if q.noTools && req.NeedsTools {
			return wire.Result{}, wire.ErrNoTools
		}
		body := newResponsesRequest(req, q, from)
		resp, err := post(ctx, at, "responses", body)
		if err != nil {
			failure := wire.AsError(err)
			if !p.onlyResponses && lacksResponses(failure) {
				q.responses, q.noResponses = false, true
				return p.complete(ctx, at, req, q, sink)
			}
			adapted := q.adaptResponses(body, failure)
			if adapted == q || req.Labels && adapted.noSchema != q.noSchema {
				return wire.Result{}, err
			}
			q = adapted
			continue
		}
		p.learn(req, q, sink)
		result, err := readResponse(resp, from, sink)
		_ = resp.Body.Close()
		// Ollama calls a reply complete that it has cut at the limit.
		if body.MaxOutputTokens > 0 && result.Usage.Output == body.MaxOutputTokens && result.Stop == "" {
			result.Stop = llm.StopLength
		}
		return result, err
	}
}

// lacksResponses recognises a gateway that has only Chat Completions.
func lacksResponses(failure *wire.Error) bool {
	return failure.Status == http.StatusMethodNotAllowed || failure.Status == http.StatusNotImplemented ||
		failure.Status == http.StatusNotFound && !strings.Contains(strings.ToLower(failure.Reason), "model")
}

// adaptResponses is [quirks.adapt] for the Responses API.
func (q quirks) adaptResponses(sent *responsesRequest, failure *wire.Error) quirks {
	reason := strings.ToLower(failure.Reason)
	names := func(phrases ...string) bool { return wire.ContainsAny(reason, phrases...) }
	switch {
	case crowdsOutPrompt(sent.MaxOutputTokens, failure):
		q.tooManyTokens = sent.MaxOutputTokens
	case failure.Kind != wire.Rejected, failure.Flagged:
	case len(sent.Tools) > 0 && names("not support tools"):
		q.noTools = true
	case sent.hasImages && lacksVision(reason):
		q.noImages = true
	case sent.Temperature != nil && names("temperature"):
		q.noTemperature = true
	case sent.MaxOutputTokens > 0 && names("max_output_tokens"):
		q.tooManyTokens = sent.MaxOutputTokens
	case sent.ServiceTier != "" && names("service_tier"):
		q.noFast = true
	case sent.PromptCacheKey != "" && names("prompt_cache_key"):
		q.cacheKey = false
	case sent.hasReasoning && names("encrypted", "type 'reasoning'", "'reasoning' item"): // another organisation's, say
		q.noReasoning = true
	case sent.Reasoning.Summary != "" && names("summary", "summaries"): // they need a verified organisation
		q.noSummary = true
	case sent.Reasoning.Effort != "" && names("effort", "'"+sent.Reasoning.Effort+"'", "think"):
		q.refused = q.refused.after(sent.Reasoning.Effort, reason)
	case len(sent.Include) > 0 && names("encrypted"):
		q.noEncrypted = true
	case sent.Text.Format.Type != "" && names("text.format", "response_format", "json_schema"):
		q.noSchema = true
	}
	return q
}
