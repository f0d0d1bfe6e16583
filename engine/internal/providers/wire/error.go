package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Kind of failure decides what is tried next and which fix is named.
type Kind int

// The kinds.
const (
	Rejected    Kind = iota // the same request would fail again
	Transient               // a server error, a cut stream, an empty reply, a timeout
	RateLimited             // passes with time
	Quota                   // does not pass soon
	Unreachable             // no connection could be made
	Unauthorized
	NotFound
	Overflow
)

// An Error is a failed exchange with a server.
type Error struct {
	Kind       Kind
	Status     int    // HTTP status, or 0
	Reason     string // in the server's words
	RetryAfter time.Duration
	// Window is the limit in tokens that an Overflow states, or 0. The router
	// remembers it for the model once a request within it has been answered.
	Window int
	// Flagged says that the provider's usage policy refused what the request says.
	Flagged bool
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Reason
	}
	return fmt.Sprintf("%s (HTTP %d)", e.Reason, e.Status)
}

// ErrCutOff is a stream that ended with no end marker.
var ErrCutOff = &Error{Kind: Transient, Reason: "the reply broke off before its end"}

// AsError gives any failure of a request its kind.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return &Error{Kind: Unreachable, Reason: op.Err.Error()}
	}
	reason := tidy(err.Error())
	return &Error{Kind: classify(0, reason), Reason: reason}
}

// ParseError reads an error body, or with status 0 an error inside a stream.
func ParseError(status int, body []byte) *Error {
	type detail struct {
		Message string
		Code    json.RawMessage               // a name or a status
		Details []struct{ RetryDelay string } // Gemini's Retry-After
	}
	var envelope struct {
		detail
		Error json.RawMessage
	}
	// Shapes vary, so take what fits and fall back on the body as it stands.
	_ = json.Unmarshal(body, &envelope)
	found := envelope.detail
	if json.Unmarshal(envelope.Error, &found.Message) != nil {
		_ = json.Unmarshal(envelope.Error, &found)
	}
	if status == 0 {
		if code, err := strconv.Atoi(string(found.Code)); err == nil && code >= 400 && code < 600 {
			status = code
		}
	}
	reason := cmp.Or(tidy(found.Message), tidy(string(body)), http.StatusText(status), "no reason given")
	failure := &Error{Kind: classify(status, string(body)), Status: status, Reason: reason}
	code := strings.Trim(string(found.Code), `"`)
	switch {
	case isFlagged(status, code, reason):
		failure.Kind, failure.Flagged = Rejected, true
	case failure.Kind == Transient && status == 0 && blamesRequest(code):
		failure.Kind = Rejected
	case failure.Kind == Overflow:
		failure.Window = cmp.Or(statedWindow(reason), statedWindow(string(body)))
	case failure.Kind == RateLimited:
		failure.RetryAfter = statedWait(reason)
	}
	for _, d := range found.Details {
		if wait, err := time.ParseDuration(d.RetryDelay); err == nil {
			failure.RetryAfter = wait
		}
	}
	return failure
}

func isFlagged(status int, code, reason string) bool {
	reason = strings.ToLower(reason)
	return strings.HasSuffix(code, "_policy") || strings.HasSuffix(code, "_policy_violation") || code == "content_filter" ||
		code == "invalid_prompt" && ContainsAny(reason, "flagged", "policy", "safety") ||
		status == http.StatusForbidden && ContainsAny(reason, "moderation", "flagged") // OpenRouter's, of one prompt
}

// blamesRequest knows the codes with which a stream fails for a fault of its request.
func blamesRequest(code string) bool {
	return code == "invalid_prompt" || code == "data_residency_mismatch" || strings.Contains(code, "image")
}

// spentQuota holds each provider's words for an allowance that is used up. Gemini
// says "exceeded your current quota" of a limit by the minute too, so of its
// errors only those that name a daily or a zero limit are here.
var spentQuota = []string{
	"insufficient_quota", "billing_hard_limit", "billing_not_active", // OpenAI
	"credit balance", "api usage limits", "spend_limit", "billing_error", // Anthropic
	"credits are depleted", "perdayperproject", "limit: 0,", "spending cap", // Gemini
	"insufficient credits", "key limit exceeded", "free-models-per-day", // OpenRouter
	"insufficient balance", "exceeded_current_quota", // DeepSeek and others
	"per day (tpd)", "per day (rpd)", // Groq
	"hourly usage limit", "session usage limit", "weekly usage limit", // Ollama's cloud
	"budget has been exceeded", // LiteLLM
}

// isSpentQuota knows OpenAI's sentence without its code too, as gateways pass it on.
func isSpentQuota(text string) bool {
	fromGoogle := ContainsAny(text, "resource_exhausted", "google", "retry in")
	return ContainsAny(text, spentQuota...) || strings.Contains(text, "exceeded your current quota") && !fromGoogle
}

func classify(status int, text string) Kind {
	text = strings.ToLower(text)
	switch {
	case status == http.StatusPaymentRequired, isSpentQuota(text):
		return Quota
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		ContainsAny(text, "api_key_invalid", "api key not valid", "api key expired", "invalid_api_key", "incorrect api key", "authentication_error"):
		return Unauthorized
	case status == http.StatusRequestEntityTooLarge, strings.Contains(text, "request too large"): // if only for a minute's allowance
		return Overflow
	case status == http.StatusTooManyRequests, status == 529, strings.Contains(text, "maximum pending requests"),
		status == 0 && ContainsAny(text, "rate limit", "rate_limit", "overloaded"):
		return RateLimited
	case ContainsAny(text, "context_length_exceeded", "maximum context length", "exceeds the context", "exceed_context_size",
		"available context size", "prompt is too long", "prompt too long", "maximum model length", "longer than the context",
		"exceed context limit", "request_too_large", "exceeds the maximum number of tokens",
		"greater than the context length", "cannot truncate prompt", "context length of only", "context size has been exceeded",
		"reduce the length of the messages", "exceeded max context length"):
		return Overflow
	case status == http.StatusNotFound, ContainsAny(text, "model_not_found", "invalid_model", "model not exist", "not a valid model", "model_decommissioned"):
		return NotFound
	case status == 0, status == http.StatusRequestTimeout, status >= 500 && status != http.StatusNotImplemented:
		return Transient
	}
	return Rejected
}

// ContainsAny reports whether text holds one of the phrases.
func ContainsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// tidy makes a server's words one short line with no terminal controls.
func tidy(text string) string {
	const limit = 600
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsGraphic(r) }), " ")
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait
	}
	value := header.Get("Retry-After")
	if wait, err := time.ParseDuration(value + "s"); err == nil {
		return wait
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}
