package effects

import (
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// An Interceptor gives the model that gets a run's requests, once their secrets are hidden.
type Interceptor func(Upstream) llm.Model

// Upstream is what an [Interceptor] stands in front of.
type Upstream struct {
	*providers.Router
	// Secrets are the run's. They may be in a reply.
	Secrets *redact.Redactor
}

// SecretNames are the variables that no command is given.
func (s *Setup) SecretNames() []string { return s.secretNames }
