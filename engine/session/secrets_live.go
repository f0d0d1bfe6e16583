package session

import (
	"context"
	"maps"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// A vault holds the secrets of one pass. They are of two kinds.
//
// Those of the process, its keys and environment, are hidden in whatever enters
// the run for a model. What enters it for the chain to compute on keeps them, and
// the log withholds them. So the journal gets neither. Those of the run's own data, such as
// a variable or a header in the chain file, are stored, since the run must resume
// with them, and are hidden on each way out. Where one of the first kind reaches
// the journal after all, as in a model's arguments, the vault notes it there, so
// that a process with another environment still hides it.
type vault struct {
	// entering is for what is read, leaving for what is sent or shown.
	entering, leaving *redact.Redactor

	// Only the holder of the log's lock touches these.
	noted   map[string]bool // by value
	pending []redact.Secret
}

// newVault takes the secrets of the process, and those that the run is about to store.
func (s *Session) newVault(ofProcess, ofRun []redact.Secret) *vault {
	v := &vault{leaving: redact.New(ofProcess...), noted: map[string]bool{}, pending: ofRun}
	for _, secret := range s.state.Secrets() {
		v.noted[secret.Value] = true
		v.leaving.Add(secret)
	}
	v.leaving.Add(ofRun...)
	v.leaving.AddMarks(s.state.Marks()...)
	// What the chain was given can flow through its tools unharmed.
	v.entering = redact.Only(slices.DeleteFunc(slices.Clone(ofProcess), func(secret redact.Secret) bool {
		return slices.ContainsFunc(ofRun, func(own redact.Secret) bool { return own.Value == secret.Value })
	})...)
	return v
}

func (s *Session) vaultFor(setup *setup) *vault {
	ofProcess := s.home.secretsUnder(setup.settings)
	inPlan := redact.Only(ofProcess...).Find([]any{setup.vars, setup.graph.Bundle()})
	return s.newVault(ofProcess, append(inPlan, engine.SecretsOf(setup.graph, setup.vars)...))
}

// enter hides secrets in what a person has typed or attached. An input is data for the chain, and keeps them.
func (v *vault) enter(started engine.RunStarted) engine.RunStarted {
	started.Typed, started.Prompt = v.entering.Text(started.Typed), redact.Value(v.entering, started.Prompt)
	return started
}

// learn takes an event that is being stored, and gives the secrets to note beside it.
func (v *vault) learn(event engine.Event) (unnoted []redact.Secret) {
	found := v.pending
	v.pending = nil
	switch e := event.(type) {
	case engine.SecretsFound:
		v.leaving.Add(e.Secrets...)
		for _, secret := range e.Secrets {
			v.noted[secret.Value] = true
		}
	case engine.CallEnded: // the log has hidden its secrets
		v.leaving.AddMarks(e.Marks...)
	default:
		found = append(found, v.entering.Find(event)...)
	}
	for _, secret := range found {
		if !v.noted[secret.Value] {
			v.noted[secret.Value] = true
			unnoted = append(unnoted, secret)
		}
	}
	return unnoted
}

// apply is [host.Log.Apply].
func (s *Session) apply(v *vault, r journal.Record) {
	s.state.Apply(r)
	if secrets := v.learn(r.Event); secrets != nil {
		note := journal.Record{Run: r.Run, Time: r.Time, Event: engine.SecretsFound{Secrets: secrets}}
		_ = s.writer.Add(note) // it fails only for what is not JSON
		s.state.Apply(note)
	}
}

// ask hides the secrets in the questions of [Options.Ask].
func (v *vault) ask(ask func(context.Context, string, engine.Question) (engine.Answer, error)) func(context.Context, string, engine.Question) (engine.Answer, error) {
	if ask == nil {
		return nil
	}
	return func(ctx context.Context, card string, q engine.Question) (engine.Answer, error) {
		return ask(ctx, card, q.Redacted(v.leaving))
	}
}

// A redactingView hides the secrets in a pass's events on their way to the frontend.
type redactingView struct {
	redactor *redact.Redactor
	next     func(Record)
	streams  map[engine.Address]*deltaStream
}

// A deltaStream is the text, the thinking or the output that is arriving at one address.
type deltaStream struct {
	*redact.Stream
	kind  string
	event func(text string) engine.Event
}

func (v *redactingView) show(r Record) {
	switch e := r.Event.(type) {
	case engine.TextDelta:
		v.showDelta(r, e.Text, func(text string) engine.Event { return engine.TextDelta{Place: e.Place, Text: text} })
		return
	case engine.ThoughtDelta:
		v.showDelta(r, e.Text, func(text string) engine.Event { return engine.ThoughtDelta{Place: e.Place, Text: text} })
		return
	case engine.OutputDelta:
		v.showDelta(r, e.Text, func(text string) engine.Event { return engine.OutputDelta{Place: e.Place, Text: text} })
		return
	case engine.Replied, engine.Retrying, engine.CallEnded:
		v.endStream(r, e.Address())
	case engine.RunEnded:
		for _, at := range slices.Sorted(maps.Keys(v.streams)) {
			v.endStream(r, at)
		}
	}
	r.Event = engine.Redacted(v.redactor, r.Event)
	v.next(r)
}

func (v *redactingView) showDelta(r Record, piece string, event func(string) engine.Event) {
	at := r.Event.Address()
	if v.streams[at] == nil || v.streams[at].kind != r.Event.Type() {
		v.endStream(r, at)
		v.streams[at] = &deltaStream{v.redactor.Stream(), r.Event.Type(), event}
	}
	if text := v.streams[at].Next(piece); text != "" {
		v.next(Record{r.Run, r.Time, event(text)})
	}
}

func (v *redactingView) endStream(r Record, at engine.Address) {
	stream := v.streams[at]
	if stream == nil {
		return
	}
	delete(v.streams, at)
	if text := stream.End(); text != "" {
		v.next(Record{r.Run, r.Time, stream.event(text)})
	}
}

// Redacted returns the result without its secrets, for a model or a log. The
// result itself is the chain's own data, and has what the chain put in it.
func (r Result) Redacted() Result {
	r.Output, r.Text = redact.Value(r.redactor, r.Output), r.redactor.JSON(r.Text)
	return r
}

// MarkIn finds a mark that stands for one of the run's secrets in a text that the run gave.
func (r Result) MarkIn(text string) (mark string, found bool) { return r.redactor.FindOwnMark(text) }
