package engine

import (
	"fmt"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/redact"
)

// SecretsFound tells a [Host] of secrets that the run's own data holds, such as
// a variable's value. From then on the Host keeps them out of model requests and
// out of all that it shows. The event itself is never shown.
type SecretsFound struct {
	Place
	Secrets []redact.Secret `json:"secrets"`
}

// Type implements [Event].
func (SecretsFound) Type() string { return "secrets_found" }

func tellSecrets(host Host, at Address, secrets []redact.Secret) error {
	if len(secrets) == 0 {
		return nil
	}
	return host.Emit(SecretsFound{Place{at}, secrets})
}

// checkMarks fails a task whose result has marks in place of secrets, unless the chain only hands its text on.
func (s *step) checkMarks(marks []string) error {
	if len(marks) == 0 {
		return nil
	}
	if use := s.task.TextUse(); !use.Computed && (!use.Returned || s.at.Parent() == "") {
		return nil
	}
	return fmt.Errorf("its result has %s in place of a secret that this run may not hold, so what the chain computes from it would be wrong. "+
		"Leave the secret out of the result, or let one command do the whole job", marks[0])
}

// SecretsOf lists the secrets in the variables that a chain is given, and in
// the defaults of its own variables and those of its named bodies.
func SecretsOf(graph *chains.Graph, vars map[string]any) []redact.Secret {
	secrets := redact.InVariables(vars)
	for _, g := range append([]*chains.Graph{graph}, chains.NamedChains(graph.Tasks...)...) {
		for _, v := range g.Vars {
			secrets = append(secrets, redact.InVariables(map[string]any{v.Name: v.Default})...)
		}
	}
	return secrets
}

// Redacted returns an event as it may be shown.
func Redacted(r *redact.Redactor, event Event) Event {
	if asked, ok := event.(Asked); ok {
		asked.Question = asked.Redacted(r)
		return asked
	}
	return redact.Value(r, event)
}

// Redacted returns the question as it may be shown. It takes the same answers.
func (q Question) Redacted(r *redact.Redactor) Question {
	hidden := redact.Value(r, q)
	hidden.Choices, hidden.Schema = q.Choices, q.Schema
	if q.Verdict != nil && q.Verdict.Action.Command != "" {
		verdict := *hidden.Verdict
		verdict.Action.Title, verdict.Action.Command = r.Command(q.Verdict.Action.Title), r.Command(q.Verdict.Action.Command)
		hidden.Verdict = &verdict
	}
	return hidden
}
