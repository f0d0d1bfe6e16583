package trace

import (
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
	Journal       *journal.Journal
	Past          *host.Past
	Redactor      *redact.Redactor
}

// Read gives the trace of a stored run, with its secrets hidden.
func Read(s Source) (*Trace, error) {
	b := newBuilder()
	if err := s.Journal.Read(journal.Selection{Session: s.Session, Run: s.ID}, b.take); err != nil {
		return nil, err
	}
	b.Graph, b.Input, b.Vars, b.Error = s.Graph, s.Input.Value, s.Input.Vars, s.Error
	b.past, b.clock, b.hooked = s.Past, s.Clock, len(s.Input.Features.Hooks) > 0

	// A run that did not finish ends this replay with an error too.
	output, _ := engine.Run(s.Past.Replayer(s.Clock, b.takeValues), s.Graph, s.Input)
	b.Output = output.Value
	s.Redactor.Add(b.secrets...)
	hidden := *redact.Value(s.Redactor, b.Trace)
	hidden.RunInfo, hidden.Policy, hidden.redactor = s.RunInfo, s.Policy, s.Redactor
	return &hidden, nil
}
