// Package wire is what the router and the provider protocols share. A protocol
// only translates: choosing, trimming, retrying and cleaning up replies are the
// router's work, and the same for all of them.
package wire

import (
	"context"
	"encoding/json"

	"github.com/catena/catena/engine/llm"
)

// A Protocol speaks to one server, and may remember that server's quirks.
// It is safe for concurrent use. Failures of the server are an [*Error].
type Protocol interface {
	// Models lists the models that can chat.
	Models(ctx context.Context, at Endpoint) ([]Model, error)
	// Describe says what one model can do.
	Describe(ctx context.Context, at Endpoint, name string) (Model, error)
	// Chat streams one reply. A stream with no proper end is an error.
	Chat(ctx context.Context, at Endpoint, req *Request, sink Sink) (Result, error)
}

// A Model is what a server says of a model. Tools and images are assumed to
// work where it does not say.
type Model struct {
	Name                    string
	Window                  int // 0 if unknown
	UsualWindow             int // what to load it with unless the user says, on a server that is told
	Tools, Thinking, Vision bool
	AlwaysThinks            bool     // its thinking is known not to turn off
	ThinkLevels             []string // the named levels it takes, if known
	Cloud                   bool     // the server passes requests on to a paid service
	SelfHosted              bool     // the server says that it runs the model itself
	Fast                    bool     // it has a faster tier; the router sets this from the backend's type
}

// A Request is ready to be encoded: there is at most one system message, and it
// is first; each call is followed by its result; ids are unique. Tools and calls
// have their real names, which a protocol spells with [ToolName].
type Request struct {
	Model        Model
	Window       int // the context size to load the model with
	Messages     []*llm.Message
	Tools        []llm.Tool
	OutputSchema json.RawMessage
	// Labels says that OutputSchema only lists labels. Its refusal is for the router
	// to deal with, and says nothing of other schemas.
	Labels bool
	// NeedsImages says that the request has images, and must not be sent without them.
	NeedsImages bool
	// NeedsTools says that the request must not be sent without its tools.
	NeedsTools  bool
	Temperature *float64
	MaxTokens   int
	Think       llm.Think
	Fast        bool // ask for the faster tier; set only if the model has one
}

// A Sink takes a reply as it arrives.
type Sink interface {
	// Chunk reports output. Both parts are empty for a piece of a tool call.
	Chunk(thought, text string)
	// Alive reports a sign of life that is no output, such as a ping.
	Alive()
	// Notice tells the person something, once however often it is repeated.
	Notice(text string)
}

// A Result is the rest of a reply, beside what went to the [Sink].
type Result struct {
	Calls  []llm.ToolCall // names and ids as the server gave them
	Stop   llm.Stop
	Usage  llm.Usage
	Native *llm.Native
	// Refusal is the server's category and explanation for a [llm.StopRefusal], if it gives any.
	Refusal string
}

// WithoutImages returns m for a model that cannot see.
func WithoutImages(m *llm.Message) *llm.Message {
	if len(m.Images) == 0 {
		return m
	}
	blind := *m
	blind.Images = nil
	blind.Content += "\n[An image was attached, but this model cannot see images.]"
	return &blind
}

// NoToolsNotice says that a model's tools were left out.
func NoToolsNotice(model string) string {
	return model + " cannot call tools, so it gets none. `catena model list` shows the models that can."
}

// ErrNoTools refuses a request that needs its tools.
var ErrNoTools = &Error{Reason: llm.ErrNoTools.Error()}

// ErrNoVision refuses a request that needs its images.
var ErrNoVision = &Error{Reason: "the input has an image, and this model cannot see images: choose one that can, with -m"}

// NoVisionNotice says that a model's images were left out.
func NoVisionNotice(model string) string {
	return model + " cannot see images, so it gets a note in their place."
}
