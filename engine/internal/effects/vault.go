package effects

import (
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/redact"
)

// A Vault holds the secrets of one pass. They are of two kinds.
//
// Those of the process, its keys and environment, are hidden in whatever enters
// the run for a model. What enters it for the chain to compute on keeps them, and
// [Vault.Withhold] takes them out. So the journal gets neither. Those of the run's own data, such as
// a variable or a header in the chain file, are stored, since the run must resume
// with them, and are hidden on each way out. Where one of the first kind reaches
// the journal after all, as in a model's arguments, [Vault.Learn] has it noted there, so
// that a process with another environment still hides it.
//
// The redactors are safe for concurrent use. The methods that take events take them one at a time.
type Vault struct {
	// Entering is for what is read, Leaving for what is sent or shown.
	Entering, Leaving *redact.Redactor
	// ChainHasSecrets says that the chain has been given a secret of the process.
	ChainHasSecrets bool

	keyring *Keyring
	noted   map[string]bool // by value
	pending []redact.Secret
	streams map[engine.Address]*deltaStream
}

// Earlier is what a session's earlier runs have stored.
type Earlier struct {
	Secrets []redact.Secret
	Marks   []string
}

// NewVault takes the secrets of the process, and those that the run is about to store.
func NewVault(ofProcess, ofRun []redact.Secret, earlier Earlier) *Vault {
	// What the chain was given can flow through its tools unharmed.
	hidden := slices.DeleteFunc(slices.Clone(ofProcess), func(secret redact.Secret) bool {
		return slices.ContainsFunc(ofRun, func(own redact.Secret) bool { return own.Value == secret.Value })
	})
	v := &Vault{
		Entering: redact.Only(hidden...), Leaving: redact.New(ofProcess...),
		noted: map[string]bool{}, pending: ofRun, streams: map[engine.Address]*deltaStream{},
	}
	for _, secret := range earlier.Secrets {
		v.noted[secret.Value] = true
		v.Leaving.Add(secret)
	}
	v.Leaving.Add(ofRun...)
	v.Leaving.AddMarks(earlier.Marks...)
	return v
}

// Secrets lists all that is secret before any chain runs.
func (s *Setup) Secrets() []redact.Secret { return s.resources.secretsUnder(s.Settings) }

// Vault gives the vault for a run of the setup's chain with these variables.
func (s *Setup) Vault(vars map[string]any, earlier Earlier) *Vault {
	ofProcess := s.Secrets()
	stored := redact.Only(ofProcess...).Find([]any{vars, s.Graph.Bundle()})
	return NewVault(ofProcess, append(stored, engine.SecretsOf(s.Graph, vars)...), earlier)
}

// marksWith knows the vault's own marks and some more.
func (v *Vault) marksWith(more []string) *redact.Redactor {
	if len(more) == 0 {
		return v.Leaving
	}
	marks := redact.New()
	marks.AddMarks(slices.Concat(more, v.Leaving.OwnMarks())...)
	return marks
}

// Enter hides secrets in what a person has typed or attached. An input is data for the chain, and keeps them.
func (v *Vault) Enter(started engine.RunStarted) engine.RunStarted {
	started.Typed, started.Prompt = v.Entering.Text(started.Typed), redact.Value(v.Entering, started.Prompt)
	started.Pieces = redact.Value(v.Entering, started.Pieces)
	return started
}

// Learn takes an event that is being stored, and gives the secrets to note beside it.
func (v *Vault) Learn(event engine.Event) (unnoted []redact.Secret) {
	found := v.pending
	v.pending = nil
	switch e := event.(type) {
	case engine.SecretsFound:
		v.Leaving.Add(e.Secrets...)
		for _, secret := range e.Secrets {
			v.noted[secret.Value] = true
		}
	case journal.Sent: // its secrets were hidden before it was sent
	case engine.CallEnded: // Withhold has hidden its secrets
		v.Leaving.AddMarks(e.Marks...)
	default:
		found = append(found, v.Entering.Find(event)...)
	}
	for _, secret := range found {
		if !v.noted[secret.Value] {
			v.noted[secret.Value] = true
			unnoted = append(unnoted, secret)
		}
	}
	return unnoted
}

// Withhold gives an event as it may be stored, and what restores it.
//
// A chain computes on its input and on its tasks' results, so these reach it with
// their secrets, which the journal must not get. From the first such secret on,
// any event may hold it, and is stored with marks. Four events are read back as
// data by a replay: the input, a verdict, a result and a diff. Each of these that lost a
// secret is followed by a [journal.Withheld], from which the replay makes it whole.
func (v *Vault) Withhold(event engine.Event) (stored engine.Event, withheld redact.Withheld) {
	switch e := event.(type) {
	case engine.RunStarted:
		if parts, found := journal.PartsOf(e.Input, v.holdsSecret); found {
			text, _ := plainjson.Marshal(parts) // the journal reports what is not JSON
			e.Input, withheld = redact.Value(v.Entering, e.Input), v.Entering.Withhold(string(text))
			v.ChainHasSecrets = true
		}
		return e, withheld
	case engine.CallEnded:
		if withheld = v.Entering.Withhold(e.Text); withheld != nil {
			e.Text, v.ChainHasSecrets = hiddenText(v.Entering, e.Result), true
		}
		return e, withheld
	case journal.WorktreeLeft:
		if withheld = v.Entering.Withhold(e.Diff); withheld != nil {
			e.Diff, v.ChainHasSecrets = v.Entering.Text(e.Diff), true
		}
		return e, withheld
	case engine.Replied, engine.Answered: // these come from outside the chain, and are replayed as they are
		return e, nil
	}
	if !v.ChainHasSecrets {
		return event, nil
	}
	switch e := event.(type) {
	case engine.SecretsFound:
		e.Secrets = slices.DeleteFunc(slices.Clone(e.Secrets), func(s redact.Secret) bool { return v.Entering.Text(s.Value) != s.Value })
		return e, nil
	case engine.CallDecided:
		verdict, _ := plainjson.Marshal(e.Verdict) // the journal reports what is not JSON
		withheld = v.Entering.Withhold(string(verdict))
	}
	if journal.IsInternal(event) {
		return event, nil
	}
	return redact.Value(v.Entering, event), withheld
}

func (v *Vault) holdsSecret(value any) bool { return len(v.Entering.Find(value)) > 0 }
