package providers

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/anthropic"
	"github.com/catena/catena/engine/internal/providers/gemini"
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
	name            string
	family          string // a local backend may stand in for another type of its family
	newProtocol     func() wire.Protocol
	defaultURL      func() string
	implicit        bool     // usable by its name with neither a backend nor a key
	gateway         bool     // its models have names such as "openai/gpt-4o"
	statesCost      bool     // each reply says what it cost
	keyVariables    []string // where its key usually is, the first that is set
	keyHost         string   // the one host that those keys are for, if that is not the usual address
	keyHeader       string   // takes the bare key; empty means a bearer token
	bearerVariable  string   // the one of keyVariables whose key is a bearer token all the same
	headersVariable string   // holds more headers, a line each
	// fast reports whether a model has a faster tier. Nil means that none has.
	fast func(model string) bool
}

// usualURL is a type's address, unless the variable holds another.
func usualURL(variable, address string) func() string {
	return func() string { return cmp.Or(strings.TrimSpace(os.Getenv(variable)), address) }
}

var kinds = []kind{
	{name: ollamaType, family: ollamaType, newProtocol: ollama.New, defaultURL: ollama.DefaultURL, implicit: true,
		keyVariables: []string{"OLLAMA_API_KEY"}, keyHost: ollama.CloudHost},
	{name: openaiType, family: openaiType, newProtocol: openai.New, defaultURL: usualURL("OPENAI_BASE_URL", "https://api.openai.com/v1"),
		keyVariables: []string{"OPENAI_API_KEY"}, fast: openai.HasFastTier, gateway: true},
	{name: "openai-responses", newProtocol: openai.NewResponses, defaultURL: usualURL("OPENAI_BASE_URL", "https://api.openai.com/v1"),
		keyVariables: []string{"OPENAI_API_KEY"}, fast: openai.HasFastTier, gateway: true},
	{name: "anthropic", newProtocol: anthropic.New, defaultURL: usualURL("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
		keyVariables: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, keyHeader: "X-Api-Key",
		bearerVariable: "ANTHROPIC_AUTH_TOKEN", headersVariable: "ANTHROPIC_CUSTOM_HEADERS", fast: anthropic.HasFastTier},
	{name: "gemini", newProtocol: gemini.New, defaultURL: usualURL("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
		keyVariables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, keyHeader: "X-Goog-Api-Key", fast: gemini.HasFastTier},
	{name: "openrouter", newProtocol: openai.OpenRouter.New, defaultURL: usualURL("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"),
		keyVariables: []string{"OPENROUTER_API_KEY"}, fast: func(string) bool { return true }, gateway: true, statesCost: true},
	{name: "deepseek", newProtocol: openai.DeepSeek.New, defaultURL: usualURL("DEEPSEEK_BASE_URL", "https://api.deepseek.com/v1"),
		keyVariables: []string{"DEEPSEEK_API_KEY"}},
	{name: "mistral", newProtocol: openai.Mistral.New, defaultURL: usualURL("MISTRAL_BASE_URL", "https://api.mistral.ai/v1"),
		keyVariables: []string{"MISTRAL_API_KEY"}},
	{name: "groq", newProtocol: openai.Groq.New, defaultURL: usualURL("GROQ_BASE_URL", "https://api.groq.com/openai/v1"),
		keyVariables: []string{"GROQ_API_KEY"}, gateway: true},
	{name: "vllm", family: openaiType, newProtocol: openai.Plain.New, defaultURL: usualURL("VLLM_BASE_URL", "http://127.0.0.1:8000/v1"),
		keyVariables: []string{"VLLM_API_KEY"}, implicit: true, gateway: true},
	{name: "llama.cpp", family: openaiType, newProtocol: openai.Plain.New, defaultURL: usualURL("LLAMA_CPP_BASE_URL", "http://127.0.0.1:8080/v1"),
		keyVariables: []string{"LLAMA_API_KEY"}, implicit: true, gateway: true},
	{name: "lmstudio", family: openaiType, newProtocol: openai.Plain.New, defaultURL: usualURL("LMSTUDIO_BASE_URL", "http://127.0.0.1:1234/v1"),
		keyVariables: []string{"LM_API_TOKEN"}, implicit: true, gateway: true},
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
