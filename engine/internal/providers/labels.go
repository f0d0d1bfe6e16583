package providers

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// labels is an output schema that allows one of some strings, as a route's does.
// The prompt names them too, so the schema only helps, and must fail no request.
type labels struct {
	// wrapped says that the server was given an object with the label in it.
	wrapped bool
}

const wrappedLabel = `{"type":"object","properties":{"label":{"type":"string","enum":LABELS}},"required":["label"],"additionalProperties":false}`

// constrain puts a schema of labels in the form that the target takes, if it takes one.
func (j *job) constrain(t target, p *prompt) {
	var schema struct {
		Type string
		Enum json.RawMessage
	}
	if json.Unmarshal(p.base.OutputSchema, &schema) != nil || schema.Type != "string" || schema.Enum == nil {
		return
	}
	if _, refuses := t.noLabels.Load(t.model); refuses || j.unconstrained {
		p.base.OutputSchema = nil
		return
	}
	p.labels, p.base.Labels = &labels{wrapped: t.needsObject()}, true
	if p.labels.wrapped {
		p.base.OutputSchema = json.RawMessage(strings.Replace(wrappedLabel, "LABELS", string(schema.Enum), 1))
	}
}

// needsObject reports whether a schema must have an object at its top, as the
// hosted services but Gemini insist. Local servers take any.
func (b *backend) needsObject() bool {
	return b.kind.hosted() && b.kind.name != "gemini" && (b.endpoint.Usual || !b.local)
}

// release takes the labels off a request that failed, and reports whether to send
// it again at once. Servers refuse a schema in too many ways to tell by the words,
// and some models give an empty reply under one.
func (j *job) release(p *prompt, cause *wire.Error) bool {
	refused := cause.Kind == wire.Rejected || cause.Kind == wire.NotFound && strings.Contains(cause.Reason, "param") ||
		cause.Status == http.StatusInternalServerError && wire.ContainsAny(strings.ToLower(cause.Reason), "schema", "grammar", "format")
	if p.labels == nil || !refused && cause.Kind != wire.Transient {
		return false
	}
	j.unconstrained = true
	p.labels, p.base.Labels, p.base.OutputSchema = nil, false, nil
	return refused
}

// unwrapLabel gives the JSON string inside a wrapped label, and any other text as it is.
func unwrapLabel(text string) string {
	var wrapper map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &wrapper) != nil || len(wrapper) != 1 || wrapper["label"] == nil {
		return text
	}
	return string(wrapper["label"])
}
