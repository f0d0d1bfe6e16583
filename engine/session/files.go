package session

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/schemas"
)

// LoadChain finds a chain by its name or path, as [config.Folder.FindChain] does,
// and compiles it with its named bodies. The findings include the warnings;
// the error is the errors among them, or why the chain was not found.
func (h *Home) LoadChain(nameOrPath string, purpose config.Purpose, dir string) (*chains.Graph, schemas.Diagnostics, error) {
	return h.resources.LoadChain(nameOrPath, purpose, dir)
}

// LoadNamed is [Home.LoadChain] for one of [config.Folder.Chains].
func (h *Home) LoadNamed(named config.NamedChain, dir string) (*chains.Graph, error) {
	return h.resources.LoadNamed(named, dir)
}

// CompileChain is [Home.LoadChain] for a chain that has been read.
func (h *Home) CompileChain(source chains.Source, dir string) (*chains.Graph, schemas.Diagnostics, error) {
	return h.resources.CompileChain(source, dir)
}

// CheckPolicy returns what would stop a session with these options from using its policy.
func (h *Home) CheckPolicy(opts Options) error { return h.resources.CheckPolicy(opts.Policy, opts.Dir) }

// Secrets lists the home's keys and the secrets of the environment, for a [redact.Redactor].
func (h *Home) Secrets() []redact.Secret { return h.resources.Secrets() }
