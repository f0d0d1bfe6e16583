package llm

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/catena/catena/chains"
)

// A Model answers requests. Generate reports progress to stream, from one
// goroutine at a time, and returns only a finished reply or an error.
// Beside an error, the reply's Discarded is what the failed attempts have cost.
type Model interface {
	Generate(ctx context.Context, req Request, stream func(Delta)) (Reply, error)
}

// ErrOverflow marks a request that does not fit the model's window.
var ErrOverflow = errors.New("the conversation does not fit the model's context window")

// ErrNoAccess marks an error that every further request would meet too, such as a bad key or a spent quota.
var ErrNoAccess = errors.New("the model cannot be used")

// ErrNoTools marks a request that got no reply, because it needs its tools and the model cannot call any.
var ErrNoTools = errors.New("the model cannot call tools")

// A Request asks for the next message of a conversation.
type Request struct {
	// Models and Providers are candidates, tried in order. Empty means the default.
	Models    []string `json:"models,omitempty"`
	Providers []string `json:"providers,omitempty"`

	System string `json:"system,omitempty"`
	// Examples are turns that come before the Messages. They are never left out to fit a window.
	Examples []*Message `json:"examples,omitempty"`
	Messages []*Message `json:"messages"`
	Tools    []Tool     `json:"tools,omitempty"`
	// OutputSchema asks for a reply that is JSON of this shape.
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	// Nudge is told to the model after the messages, in this request alone.
	Nudge string `json:"nudge,omitempty"`
	// NeedsImages fails a request whose user's images the model cannot take. Otherwise it gets a note in their place.
	NeedsImages bool `json:"needs_images,omitempty"`
	// NeedsTools fails, with [ErrNoTools], a request to a model that cannot call tools. Otherwise it gets none.
	NeedsTools bool `json:"needs_tools,omitempty"`
	// NeedsPrice fails, with [ErrUnpriced], a request whose cost would be unknown.
	NeedsPrice bool `json:"needs_price,omitempty"`

	Temperature *float64 `json:"temperature,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	Think       Think    `json:"think,omitempty"`

	// TokenLimit narrows the model's window. With Shift, the oldest messages
	// are left out to fit it; without, too much is [ErrOverflow].
	TokenLimit int                `json:"token_limit,omitempty"`
	Shift      bool               `json:"shift,omitempty"`
	Retry      chains.RetryPolicy `json:"retry,omitzero"`

	// These say what may be left out if the server refuses the request for a reason unknown:
	// the first Earlier messages, which are a conversation's earlier turns, and what Shift would let go.
	Earlier        int  `json:"earlier,omitempty"`
	ShiftIfRefused bool `json:"shift_if_refused,omitempty"`

	// Witness, if set, is given each try as it ends, from the goroutine that asks.
	Witness func(Sent) `json:"-"`
}

// Think is how hard a model should think: "off", "minimal", "low", "medium",
// "high" or "xhigh". Empty leaves it to the model.
type Think string

// A Tool is a tool as a model sees it.
type Tool struct {
	Name        string          `json:"name"` // "toolset.tool"
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON Schema
}

// Tokens estimates what the tool's definition takes of a model's window.
func (t Tool) Tokens() int {
	return (len(t.Name) + len(t.Description) + len(t.Parameters)) / BytesPerToken
}

// A Reply is a finished message from a model.
type Reply struct {
	Message *Message `json:"message"`
	Stop    Stop     `json:"stop,omitempty"`
	Model   string   `json:"model,omitempty"` // "provider/model"
	Usage   Usage    `json:"usage,omitzero"`
	// Discarded is the usage of the attempts before the one that gave Message.
	Discarded Usage `json:"discarded,omitzero"`
	// Reused marks a reply that another run has paid for.
	Reused bool `json:"reused,omitempty"`
	// Nudged says that the model was given the request's Nudge.
	Nudged bool `json:"nudged,omitempty"`
	// Window is the limit in tokens that the request had to fit.
	Window int `json:"window,omitempty"`
	// Kept is how many messages the model was sent if earlier ones were shifted out, and else 0.
	// They are the request's last, except that the first may be an earlier prompt.
	Kept int `json:"kept,omitempty"`
	// Refusal is the provider's category and explanation for a [StopRefusal], if it gives any.
	Refusal string `json:"refusal,omitempty"`
}

// Stop says why a reply ended early. It is empty when the model was done.
type Stop string

// The ways to end early.
const (
	StopLength  Stop = "length"
	StopRefusal Stop = "refusal"
)

// A Delta is news from a request under way. One field is set.
type Delta struct {
	Text    string
	Thought string
	// Retry voids the text and thought so far: the reply starts again.
	Retry *Retry
	// Notice is for the person, such as which model was picked for them.
	Notice string
}

// A Retry is a failed attempt and the pause before the next.
type Retry struct {
	Reason string
	Wait   time.Duration
}
