package doctor

import (
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/session"
)

// An Explanation is what the gate would say about a call, and why.
type Explanation = effects.Explanation

// Explain judges a model's call without making it, so a URL counts as composed.
// The tool is "toolset.tool", or a bare name that only one tool has.
func Explain(home *session.Home, opts session.Options, tool string, args []byte) (Explanation, error) {
	return home.Resources().Explain(opts.Policy, opts.Dir, effects.Mode{Edits: opts.Edits, Sandbox: opts.Sandbox}, tool, args)
}
