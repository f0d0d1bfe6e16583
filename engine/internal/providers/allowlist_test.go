package providers

import (
	"errors"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestNothingReachesWhatAnAllowlistExcludes(t *testing.T) {
	for name, test := range map[string]struct {
		lists []Allowlist
		req   llm.Request
		key   string
	}{
		"the default model":   {[]Allowlist{{Models: []string{"other"}}}, llm.Request{}, "modelAllowlist"},
		"the default backend": {[]Allowlist{{Backends: []string{"gpu"}}}, llm.Request{}, "backendAllowlist"},
		"a task's model":      {[]Allowlist{{Models: []string{"other"}}}, llm.Request{Models: []string{"box/m"}}, "modelAllowlist"},
		"a prefix":            {[]Allowlist{{Models: []string{"m:8b", "mm"}}}, llm.Request{}, "modelAllowlist"},
		"another backend's":   {[]Allowlist{{Models: []string{"gpu/m"}}}, llm.Request{}, "modelAllowlist"},
		"the second list":     {[]Allowlist{{Models: []string{"m"}}, {Models: []string{"other"}}}, llm.Request{}, "modelAllowlist"},
	} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, f *fake) {
				f.opts.Allowlists = test.lists
				f.pool.Router(f.opts).Warm(t.Context())
				err := f.try(test.req).err
				failsWith(t, err, "compute."+test.key)
				equal(t, "no access", errors.Is(err, llm.ErrNoAccess), true)
				equal(t, "connections", f.connections.Load(), 0)
			})
		})
	}
}

func TestHowAllowlistEntriesAreWritten(t *testing.T) {
	for _, list := range []Allowlist{
		{}, {Models: []string{"m"}}, {Models: []string{"m:latest"}}, {Models: []string{"box/m"}}, {Models: []string{"ollama/m"}},
		{Backends: []string{"box"}}, {Backends: []string{"Ollama"}},
	} {
		f := newFake(t, ollamaType, says("ok"))
		f.opts.Allowlists = []Allowlist{list}
		equal(t, "model", f.ask(llm.Request{}).Model, "box/m")
	}
}

func TestATypeAdmitsNoDistantOrNamesakeBackend(t *testing.T) {
	pool := NewPool()
	defer pool.Close()
	for _, backends := range [][]Backend{
		{{Name: "far", Type: ollamaType, URL: "https://models.example"}},
		{{Name: "far", Type: ollamaType, URL: deadURL}, {Name: "ollama", Type: ollamaType, URL: deadURL}},
	} {
		router := pool.Router(Options{Backends: backends, Allowlists: []Allowlist{{Backends: []string{"ollama"}}}})
		_, err := router.Candidates(t.Context(), llm.Request{Models: []string{"far/m"}})
		failsWith(t, err, "backendAllowlist")
	}
}

func TestCandidatesPicksAndFallbacksKeepToTheAllowlist(t *testing.T) {
	f := newFake(t, ollamaType, says("ok"))
	f.models = append(f.models, installed{name: "allowed"})
	f.opts.DefaultModel = ""
	equal(t, "picked freely", f.ask(llm.Request{}).Model, "box/m")

	f.opts.Allowlists = []Allowlist{{Models: []string{"allowed"}}}
	equal(t, "picked", f.ask(llm.Request{}).Model, "box/allowed")
	equal(t, "candidate", f.ask(llm.Request{Models: []string{"m", "allowed"}}).Model, "box/allowed")
	listed, _ := f.pool.Router(f.opts).Models(t.Context())
	equal(t, "listed", len(listed), 1)

	f.turns = []turn{fails(500, "down")}
	policy := attempts(3)
	policy.FallbackModel, policy.FallbackAfter = "m", 1
	failsWith(t, f.try(llm.Request{Retry: policy}).err, "modelAllowlist")
	for _, req := range f.requests()[1:] {
		equal(t, "asked", req.Model, "allowed")
	}

	f.opts.Allowlists = []Allowlist{{Models: []string{"absent"}}}
	failsWith(t, f.try(llm.Request{}).err, "modelAllowlist")
}
