package effects

import (
	"os"
	"slices"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/redact"
)

// secretNames lists the set environment variables that hold keys, which no child process may inherit.
func secretNames(settings *config.Config) []string {
	names := providers.KeyVariables()
	for _, backend := range settings.Backends {
		names = append(names, backend.APIKeyEnv)
	}
	for _, server := range settings.MCPServers {
		names = append(names, server.AuthEnv, server.OAuth.ClientSecretEnv)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return os.Getenv(name) == "" })
	slices.Sort(names)
	return slices.Compact(names)
}

// keys lists the keys of models and MCP servers that are in the environment or the key file.
func (r *Resources) keys(settings *config.Config) (keys []redact.Secret) {
	for _, name := range secretNames(settings) {
		keys = append(keys, redact.Credential(name, os.Getenv(name))...)
	}
	for _, backend := range settings.Backends {
		keys = append(keys, r.home.HeaderSecrets(backend)...)
	}
	return append(keys, r.home.StoredSecrets()...)
}

// secretsUnder lists all that is secret before any chain runs.
func (r *Resources) secretsUnder(settings *config.Config) []redact.Secret {
	secrets := r.keys(settings)
	for _, server := range settings.MCPServers {
		for _, secret := range server.Secrets() {
			secrets = append(secrets, redact.InVariable(secret.Name, secret.Value)...)
		}
	}
	return append(secrets, redact.Environment()...)
}

// SecretsIn is [Resources.Secrets] with those of a project's settings and of the servers in opts.
func (r *Resources) SecretsIn(opts Options) []redact.Secret {
	settings, err := r.home.At(opts.Dir).LoadFor(opts.Dir)
	if err != nil { // whoever needs the settings reports it
		return r.Secrets()
	}
	settings.AddMCPServers(opts.MCPServers)
	return r.secretsUnder(settings)
}

// Secrets lists the home's keys and the secrets of the environment, for a [redact.Redactor].
func (r *Resources) Secrets() []redact.Secret {
	settings, err := r.home.Load()
	if err != nil { // whoever needs the settings reports it
		settings = &config.Config{}
	}
	return r.secretsUnder(settings)
}
