package config

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// AddBackend stores a backend with its key and headers, or none of them. With no type it has its name's, or else is an Ollama.
// types are those that it may have.
func (h Folder) AddBackend(backend Backend, key string, replace bool, types []string) error {
	if backend.Type == "" && slices.Contains(types, backend.Name) {
		backend.Type = backend.Name
	}
	backend.Type = cmp.Or(backend.Type, "ollama")
	if !slices.Contains(types, backend.Type) {
		return Refusef("unknown backend type %q: use one of %s; openai fits any OpenAI-compatible server", backend.Type, strings.Join(types, ", "))
	}
	if err := backend.checkHeaders(); err != nil {
		return Refusal{err}
	}
	headers := backend.Headers
	backend = backend.withHeadersStored()
	var before []Backend
	err := h.Update(func(cfg *Config) error {
		before = slices.Clone(cfg.Backends)
		switch i, err := cfg.FindBackend(backend.Name); {
		case err != nil:
			cfg.Backends = append(cfg.Backends, backend)
		case replace:
			cfg.Backends[i] = backend
		default:
			return Refusef("there is already a backend named %q: add --replace to replace it", backend.Name)
		}
		return nil
	})
	if _, disk := errors.AsType[*fs.PathError](err); disk {
		return err
	} else if err != nil {
		return Refusal{err}
	}
	if err := h.replaceBackendSecrets(backend.Name, key, headers); err != nil {
		return errors.Join(err, h.Update(func(cfg *Config) error {
			cfg.Backends = before
			return nil
		}))
	}
	return nil
}

// RemoveBackend removes a backend and its stored key and headers.
func (h Folder) RemoveBackend(name string) error {
	err := h.Update(func(cfg *Config) error {
		i, err := cfg.FindBackend(name)
		if err == nil {
			cfg.Backends = slices.Delete(cfg.Backends, i, i+1)
		}
		return err
	})
	if err != nil {
		return err
	}
	return h.replaceBackendSecrets(name, "", nil)
}

// FindBackend gives the index of a backend.
func (c *Config) FindBackend(name string) (index int, err error) {
	var names []string
	for i, backend := range c.Backends {
		if backend.Name == name {
			return i, nil
		}
		names = append(names, backend.Name)
	}
	return 0, Refusef("no backend is named %q: %s", name, cmp.Or(schemas.Suggest(name, names), "`catena backend list` shows them"))
}

// RedactedURL hides the parts of the address that gateways put keys in.
func (b Backend) RedactedURL() string {
	u, err := url.Parse(b.URL)
	if err != nil {
		return ""
	}
	if u.User != nil {
		u.User = url.User("redacted")
	}
	if u.RawQuery != "" {
		u.RawQuery = "redacted"
	}
	return u.String()
}
