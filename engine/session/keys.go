package session

import (
	"os"
	"slices"
	"strings"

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

// keys lists the keys of models and MCP servers that are in the environment or the key file.
func (h *Home) keys(settings *config.Config) (keys []redact.Secret) {
	for _, name := range secretNames(settings) {
		keys = append(keys, redact.Credential(name, os.Getenv(name))...)
	}
	return append(keys, h.config.StoredSecrets()...)
}

// secretsUnder lists all that is secret before any chain runs.
func (h *Home) secretsUnder(settings *config.Config) []redact.Secret {
	secrets := h.keys(settings)
	for _, server := range settings.MCPServers {
		for _, secret := range server.Secrets() {
			secrets = append(secrets, redact.InVariable(secret.Name, secret.Value)...)
		}
	}
	return append(secrets, redact.Environment()...)
}

// Secrets lists the home's keys and the secrets of the environment, for a [redact.Redactor].
func (h *Home) Secrets() []redact.Secret {
	settings, err := h.config.Load()
	if err != nil { // whoever needs the settings reports it
		settings = &config.Config{}
	}
	return h.secretsUnder(settings)
}

// keysToSeal lists the keys that no copy of a file may hold.
func (h *Home) keysToSeal(settings *config.Config) (keys []string) {
	for _, key := range h.keys(settings) {
		if !key.Word {
			keys = append(keys, key.Value)
		}
	}
	return keys
}

// unseal puts the keys back into a file's copy. A project may have named any variable as a key's.
func (h *Home) unseal(data []byte) ([]byte, error) {
	secrets := h.config.StoredSecrets()
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		secrets = append(secrets, redact.Credential(name, value)...)
	}
	candidates := make([]string, len(secrets))
	for i, secret := range secrets {
		candidates[i] = secret.Value
	}
	return host.Unseal(data, candidates)
}
