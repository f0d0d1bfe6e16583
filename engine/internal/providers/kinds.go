package providers

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/ollama"
	"github.com/catena/catena/engine/internal/providers/openai"
	"github.com/catena/catena/engine/internal/providers/wire"
)

const (
	ollamaType = "ollama"
	openaiType = "openai"
)

// A kind is a type of backend. A new provider is one more row of kinds.
type kind struct {
	name         string
	family       string // types of one family speak the same protocol
	newProtocol  func() wire.Protocol
	defaultURL   func() string
	implicit     bool     // usable by its type's name with no backend configured
	keyVariables []string // where its key usually is, the first that is set
	keyHeader    string   // see [wire.Endpoint]
	// fast reports whether a model has a faster tier. Nil means that none has.
	fast func(model string) bool
}

// usualURL is a type's address, unless the variable holds another.
func usualURL(variable, address string) func() string {
	return func() string { return cmp.Or(strings.TrimSpace(os.Getenv(variable)), address) }
}

var kinds = []kind{
	{name: ollamaType, family: ollamaType, newProtocol: ollama.New, defaultURL: ollama.DefaultURL, implicit: true},
	{name: openaiType, family: openaiType, newProtocol: openai.New, defaultURL: usualURL("OPENAI_BASE_URL", "https://api.openai.com/v1"),
		keyVariables: []string{"OPENAI_API_KEY"}},
	{name: "vllm", family: openaiType, newProtocol: openai.New, defaultURL: func() string { return "http://127.0.0.1:8000/v1" }},
}

// Types lists the types that a backend may have.
func Types() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

func kindOf(name string) (kind, bool) {
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })
	if i < 0 {
		return kind{}, false
	}
	return kinds[i], true
}
