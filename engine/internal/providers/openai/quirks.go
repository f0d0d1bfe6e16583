package openai

import (
	"net/http"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// quirks are the ways in which one model on one server departs from the common
// form. They start from what is known of the host, and grow with each rejection.
type quirks struct {
	preferCompletionTokens          bool
	noMaxTokens, noCompletionTokens bool
	tooManyTokens                   int // an output limit that was refused as too large

	noTemperature, noUsage, noSchema bool
	noTools, noImages, noReasoning   bool

	noFast, noSummary, noEncrypted bool

	refused          refusedEfforts
	noResponses      bool // the server lacks the Responses API
	toolsStopThought bool // Chat Completions takes tools only with thinking off

	dialect              Dialect
	responses            bool // the model is asked through the Responses API
	cacheKey, cacheMarks bool // the two ways to ask for prompt caching
	schemaWithTools      bool // elsewhere a schema keeps the model from calling tools
	needsReasoning       bool // each reply needs reasoning_content, even another model's
	needsSignature       bool // a reply's first call needs a thought signature, even another model's
	mistral              bool // ids of nine characters; no user message straight after a result
}

// A Dialect is one provider's variant of the API.
type Dialect string

// The dialects.
const (
	official   Dialect = "openai"
	azure      Dialect = "azure"
	OpenRouter Dialect = "openrouter"
	DeepSeek   Dialect = "deepseek"
	Mistral    Dialect = "mistral"
	Groq       Dialect = "groq"
	Plain      Dialect = "plain"
)

func (p *protocol) dialectAt(at wire.Endpoint) Dialect {
	host := at.URL.Hostname()
	under := func(domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }
	switch {
	case p.dialect != "":
		return p.dialect
	case under("openai.azure.com"):
		return azure
	case under("openrouter.ai"):
		return OpenRouter
	case under("deepseek.com"):
		return DeepSeek
	case under("mistral.ai"):
		return Mistral
	case under("groq.com"):
		return Groq
	case under("openai.com"):
		return official
	}
	return Plain
}

func quirksOf(dialect Dialect, model string) quirks {
	q := quirks{dialect: dialect}
	switch dialect {
	case official, azure:
		q.preferCompletionTokens, q.schemaWithTools, q.cacheKey = true, true, dialect == official
		q.responses = dialect == official && reasons(model)
	case OpenRouter:
		q.cacheMarks = strings.Contains(model, "anthropic/") // most others cache unasked
	case DeepSeek:
		q.needsReasoning, q.noSchema = true, true
	case Mistral:
		q.mistral, q.cacheKey, q.noUsage = true, true, true // it reports usage unasked
	case Groq:
		q.preferCompletionTokens = true
	}
	// These rules come with the models' chat template, wherever it is served.
	q.mistral = q.mistral || wire.ContainsAny(strings.ToLower(model), "mistral", "mixtral", "ministral", "codestral", "devstral", "magistral")
	return q
}

// adapt returns the quirks that may avoid a failure, unchanged if none would.
// No change is ever undone, so adapting comes to an end.
func (q quirks) adapt(sent *request, failure *wire.Error) quirks {
	reason := strings.ToLower(failure.Reason)
	names := func(phrases ...string) bool { return wire.ContainsAny(reason, phrases...) }
	limit := max(sent.MaxTokens, sent.MaxCompletionTokens)
	switch {
	case failure.Flagged:
	case names("v1/responses") && !q.noResponses:
		q.responses = true
	case names("v1/responses") && len(sent.Tools) > 0:
		q.toolsStopThought = true
	case crowdsOutPrompt(limit, failure):
		q.tooManyTokens = limit
	case len(sent.Tools) > 0 && names("not support tools", "support tool use", "enable-auto-tool-choice", "requires --jinja"):
		q.noTools = true
	case sent.hasImages && lacksVision(reason):
		q.noImages = true
	case failure.Status != http.StatusBadRequest && failure.Status != http.StatusUnprocessableEntity:
	case limit > 0 && names("max_tokens", "max_completion_tokens") && names("too large", "at most", "less than", "range"):
		q.tooManyTokens = limit
	case failure.Kind != wire.Rejected:
	case sent.MaxTokens > 0 && names("max_tokens"):
		q.noMaxTokens = true
	case sent.MaxCompletionTokens > 0 && names("max_completion_tokens"):
		q.noCompletionTokens = true
	case sent.Temperature != nil && names("temperature"):
		q.noTemperature = true
	case sent.ServiceTier != "" && names("service_tier"):
		q.noFast = true
	case sent.PromptCacheKey != "" && names("prompt_cache_key"):
		q.cacheKey = false
	case q.cacheMarks && names("cache_control"):
		q.cacheMarks = false
	case names("reasoning_content", "reasoning content") && names("missing", "must be passed"):
		q.needsReasoning = true
	case sent.Reasoning != nil && names("reasoning is mandatory", "effort"):
		q.refused = q.refused.after(sent.Reasoning.Effort, reason)
	case sent.ReasoningEffort != "" && names("reasoning_effort", "reasoning effort", "think", "'"+sent.ReasoningEffort+"'"):
		q.refused = q.refused.after(sent.ReasoningEffort, reason)
	case sent.StreamOptions != nil && names("stream_options"):
		q.noUsage = true
	case sent.ResponseFormat != nil && names("response_format", "json_schema"):
		q.noSchema = true
	case names("missing a thought_signature"):
		q.needsSignature = true
	case names("thought signature"): // one that the server disowns
		q.noReasoning = true
	case names("reasoning"):
		q.noReasoning = true
	case names("length of 9", "after role 'tool'"):
		q.mistral = true
	}
	return q
}

// crowdsOutPrompt reports whether an overflow may be the output limit's doing:
// some servers count all of that limit as used.
func crowdsOutPrompt(limit int, failure *wire.Error) bool {
	return failure.Window > 0 && limit > failure.Window/2
}

// lacksVision tells a model that takes no images from one that refuses a certain image.
func lacksVision(reason string) bool {
	names := func(phrases ...string) bool { return wire.ContainsAny(reason, phrases...) }
	ofOneImage := names("unsupported image", "unsupported_image", "invalid image", "format", "mime", "media type", "size", "dimension", "exceed")
	return names("not a multimodal", "unknown variant `image_url`", "content must be a string") ||
		names("image") && names("not support", "unsupported", "only supported", "no endpoints", "not enabled") && !ofOneImage
}

// announce tells the person what the model was not given.
func (q quirks) announce(req *wire.Request, sink wire.Sink) {
	q.announceEffort(req, sink)
	if q.noTools && len(req.Tools) > 0 {
		sink.Notice(wire.NoToolsNotice(req.Model.Name))
	}
	if q.noImages && slices.ContainsFunc(req.Messages, func(m *llm.Message) bool { return len(m.Images) > 0 }) {
		sink.Notice(wire.NoVisionNotice(req.Model.Name))
	}
	if q.noFast && req.Fast {
		sink.Notice(req.Model.Name + " refused the faster tier, so it runs at its usual speed.")
	}
	if q.noTemperature && req.Temperature != nil {
		sink.Notice(req.Model.Name + " refused the temperature, so it uses its own.")
	}
}
