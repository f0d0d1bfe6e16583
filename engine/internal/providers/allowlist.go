package providers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine/llm"
)

// An Allowlist is what one policy lets a prompt go to. An empty list allows anything.
type Allowlist struct {
	// Policy names the policy, for messages.
	Policy string
	// Models holds compute.modelAllowlist: "model" or "provider/model".
	Models []string
	// Backends holds compute.backendAllowlist: backends' names or types.
	Backends []string
}

// An exclusion is an allowlist's refusal.
type exclusion struct {
	what, policy, key string
	allowed           []string
}

func (e *exclusion) Error() string {
	return fmt.Sprintf("%s is not in compute.%s of the policy %s, so nothing was sent to it.\n"+
		"Choose among %s with -m or --provider, or add it to that list", e.what, e.key, e.policy, strings.Join(e.allowed, ", "))
}

func (e *exclusion) Is(other error) bool { return other == llm.ErrNoAccess }

// admit says why a target may not be asked. Of one with no model yet, only the backend is judged.
func (r *Router) admit(t target) error {
	for _, list := range r.opts.Allowlists {
		isBackend := func(entry string) bool { return r.entryNames(entry, t.backend) }
		if len(list.Backends) > 0 && !slices.ContainsFunc(list.Backends, isBackend) {
			return &exclusion{"the backend " + t.name, list.Policy, "backendAllowlist", list.Backends}
		}
		isModel := func(entry string) bool { return r.entryNamesModel(entry, t) }
		if t.model != "" && len(list.Models) > 0 && !slices.ContainsFunc(list.Models, isModel) {
			return &exclusion{"the model " + t.String(), list.Policy, "modelAllowlist", list.Models}
		}
	}
	return nil
}

// entryNames reports whether an entry stands for a backend. A name beats a type,
// and a type covers no distant server but its own: "ollama" is there to keep
// prompts at home, and must not admit a hosted service that speaks its protocol.
func (r *Router) entryNames(entry string, b *backend) bool {
	entry = strings.TrimSpace(entry)
	if strings.EqualFold(entry, b.name) {
		return true
	}
	taken := slices.ContainsFunc(r.opts.Backends, func(other Backend) bool { return strings.EqualFold(entry, other.Name) })
	return !taken && strings.EqualFold(entry, b.kind.name) && (b.local || b.endpoint.Usual)
}

func (r *Router) entryNamesModel(entry string, t target) bool {
	same := func(name string) bool {
		if t.kind.name == ollamaType {
			return strings.EqualFold(strings.TrimSuffix(name, ":latest"), strings.TrimSuffix(t.model, ":latest"))
		}
		return strings.EqualFold(name, t.model)
	}
	entry = strings.TrimSpace(entry)
	provider, model, _ := strings.Cut(entry, "/")
	return same(entry) || same(model) && r.entryNames(provider, t.backend)
}

// pickKey is where a server's memo keeps the model picked unasked, which depends on the allowlists.
func (r *Router) pickKey() string { return fmt.Sprintf("\x00%q", r.opts.Allowlists) }
