package session

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/redact"
)

// A FoundKey is a hosted provider whose usual key variable is set.
type FoundKey struct {
	Provider string `json:"provider"`
	Variable string `json:"variable"`
}

// FoundKeys lists the providers that the environment has a key for. None is used unless it is named.
func FoundKeys() (found []FoundKey) {
	for _, key := range providers.FoundKeys() {
		found = append(found, FoundKey(key))
	}
	return found
}

// secretNames lists the set environment variables that hold keys, which no child process may inherit.
func secretNames(settings *config.Config) []string {
	names := providers.KeyVariables()
	for _, backend := range settings.Backends {
		names = append(names, backend.APIKeyEnv)
	}
	for _, server := range settings.MCPServers {
		names = append(names, server.AuthEnv)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return os.Getenv(name) == "" })
	slices.Sort(names)
	return slices.Compact(names)
}

// keys lists the keys of models and MCP servers.
func (h *Home) keys(settings *config.Config) (keys []redact.Secret) {
	for _, name := range secretNames(settings) {
		keys = append(keys, redact.Credential(name, os.Getenv(name))...)
	}
	for _, server := range settings.MCPServers {
		for _, secret := range server.Secrets() {
			keys = append(keys, redact.InVariable(secret.Name, secret.Value)...)
		}
	}
	return append(keys, h.config.StoredSecrets()...)
}

// secretsUnder lists all that is secret before any chain runs.
func (h *Home) secretsUnder(settings *config.Config) []redact.Secret {
	return append(h.keys(settings), redact.Environment()...)
}

// Secrets lists the home's keys and the secrets of the environment, for a [redact.Redactor].
func (h *Home) Secrets() []redact.Secret {
	settings, err := h.config.Load()
	if err != nil { // whoever needs the settings reports it
		settings = &config.Config{}
	}
	return h.secretsUnder(settings)
}

// shortestHiddenKey spares placeholders, such as "sk-no-key-required", which files hold as plain words.
const shortestHiddenKey = 20

// keyHider takes keys out of what a tool has read, be it from a file or another process.
func (h *Home) keyHider(settings *config.Config, others ...string) *strings.Replacer {
	keys := slices.Clone(others)
	for _, name := range secretNames(settings) {
		keys = append(keys, strings.TrimSpace(os.Getenv(name)))
	}
	for _, stored := range h.config.StoredSecrets() {
		keys = append(keys, stored.Value)
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may start with another
	var pairs []string
	for _, key := range keys {
		if len(key) >= shortestHiddenKey {
			pairs = append(pairs, key, host.KeyMark)
		}
	}
	if pairs == nil {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

// withoutKeys takes keys out of what a person has typed, attached or piped in.
func withoutKeys(started engine.RunStarted, hider *strings.Replacer) engine.RunStarted {
	if hider == nil {
		return started
	}
	started.Typed, started.Prompt = hider.Replace(started.Typed), slices.Clone(started.Prompt)
	for i := range started.Prompt {
		part := &started.Prompt[i]
		if part.Text = hider.Replace(part.Text); part.File != nil {
			part.File = new(*part.File)
			part.File.Text = hider.Replace(part.File.Text)
		}
	}
	if started.Input != nil {
		if text, ok := started.Input.Data.(string); ok {
			started.Input = &engine.Value{Data: hider.Replace(text)}
		}
	}
	return started
}
