package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// A Request is what a model's server was sent in one try, after all that was left out or added on the way.
type Request struct {
	// ID is At, and from the second try there on, its number too.
	ID    string         `json:"id"`
	At    engine.Address `json:"at"`
	Model string         `json:"model"` // "provider/model"
	Path  string         `json:"path"`
	// Error says why the try gave no reply.
	Error string `json:"error,omitempty"`

	body     string
	redactor *redact.Redactor
}

// Body gives the whole request in the provider's protocol, with the run's secrets hidden.
func (r Request) Body() json.RawMessage { return json.RawMessage(r.redactor.JSON(r.body)) }

// Requests yields what a step that was opened sent to models: every try, of every pass.
// It leaves out those of the steps inside. [Trace.Err] tells of a failure.
func (t *Trace) Requests(opened *Step) iter.Seq[Request] {
	return func(yield func(Request) bool) {
		redactor := t.source.Redactor
		tries := map[engine.Address]int{}
		for _, sent := range opened.sent {
			for _, try := range sent.Tries {
				body, err := t.source.Reader.Unfold(try.Body)
				if err != nil {
					t.err = cmp.Or(t.err, err)
					return
				}
				r := Request{
					ID: string(sent.At), At: sent.At, Model: try.Model, Path: redactor.Text(try.Path), Error: redactor.Text(try.Error),
					body: body, redactor: redactor,
				}
				if tries[r.At]++; tries[r.At] > 1 {
					r.ID = fmt.Sprintf("%s, try %d", r.At, tries[r.At])
				}
				if !yield(r) {
					return
				}
			}
		}
	}
}

// Unrecorded lists the replies of a step that was opened for which it holds no request.
func (s *Step) Unrecorded() (replies []engine.Address) {
	for _, effect := range s.Effects {
		if effect.Reply != nil && !slices.ContainsFunc(s.sent, func(sent journal.Sent) bool { return sent.At == effect.At }) {
			replies = append(replies, effect.At)
		}
	}
	return replies
}

// WhyUnrecorded explains [Step.Unrecorded] to a person.
const WhyUnrecorded = "This run has no record of the request: its reply was reused from an earlier run, or an earlier release made it."
