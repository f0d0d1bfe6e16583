package trace

import (
	"cmp"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// A Source is a stored run, as a home opens it.
type Source struct {
	RunInfo
	Policy, Error string
	Graph         *chains.Graph
	Input         engine.Input
	Clock         time.Time // what the run's macros give
	Reader        *journal.Reader
	Past          *host.Past
	Redactor      *redact.Redactor
}

// A Reading makes the trace of a stored run as its records are scanned.
type Reading struct{ outline *builder }

// NewReading returns a Reading that has taken no record.
func NewReading() Reading {
	outline := newBuilder("")
	outline.folds, outline.skipsEffects = true, true
	return Reading{outline}
}

// Take takes the run's next record into account.
func (r Reading) Take(record journal.Stored) { r.outline.take(record) }

// Finish gives the trace, with the run's secrets hidden.
func (r Reading) Finish(s Source) (*Trace, error) {
	t := r.outline.trace()
	t.source, t.Graph, t.Input, t.Vars, t.Error = s, s.Graph, s.Input.Value, s.Input.Vars, s.Error
	var secrets []redact.Secret // that the journal may not hold
	t.Output = t.replay(func(event engine.Event) bool {
		if found, ok := event.(engine.SecretsFound); ok {
			secrets = append(secrets, found.Secrets...)
		}
		return true
	})
	s.Redactor.Add(secrets...)
	t = redact.Value(s.Redactor, t)
	t.RunInfo, t.Policy = s.RunInfo, s.Policy
	return t, t.Err()
}

// replay runs the chain against its record, for as long as observe says, and gives its output.
func (t *Trace) replay(observe func(engine.Event) (goOn bool)) any {
	s := t.source
	output, _ := engine.Run(s.Past.Replayer(s.Clock, observe), s.Graph, s.Input) // a run that did not finish ends with an error too
	return output.Value
}

// Open gives a copy of a step with all that is directly inside it, and with its values if
// they were loaded. The trace does not keep the copy. [Trace.Err] tells of a failure.
func (t *Trace) Open(step *Step) *Step {
	opened := *step
	if loaded, found := t.values[step.At]; found {
		opened.Input, opened.Output = loaded.input, loaded.output
	}
	if step.inside == nil {
		return &opened
	}
	b := newBuilder(step.At)
	b.folds = true
	t.err = cmp.Or(t.err, t.source.Reader.Read(step.inside, b.take))
	b.orderLanes()
	inside := redact.Value(t.source.Redactor, b.root)
	opened.Effects, opened.sent, opened.inside = inside.Effects, inside.sent, nil
	if step.folded {
		opened.Steps = inside.Steps
	}
	return &opened
}
