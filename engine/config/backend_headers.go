package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/catena/catena/engine/redact"
)

// headerKey names a header's value among the API keys, where no backend's name has a slash.
func headerKey(backend, header string) string { return "backend/" + backend + "/headers/" + header }

// checkHeaders quotes no name that is wrong, since that may be a pasted value.
func (b Backend) checkHeaders() error {
	seen := map[string]bool{}
	for _, name := range b.HeaderNames() {
		switch {
		case name == "" || strings.ContainsFunc(name, notInHeaderName):
			return fmt.Errorf("backend %q has a header whose name is not one word; write it as 'Name: value'", b.Name)
		case strings.TrimSpace(b.Headers[name]) == "" || strings.ContainsFunc(b.Headers[name], unicode.IsControl):
			return fmt.Errorf("backend %q needs a value of one line for its header %s", b.Name, name)
		case seen[strings.ToLower(name)]:
			return fmt.Errorf("backend %q has the header %s twice; join the values with a comma", b.Name, name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}

func notInHeaderName(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// HeaderNames lists the backend's headers in order.
func (b Backend) HeaderNames() []string { return slices.Sorted(maps.Keys(b.Headers)) }

// Headers returns a backend's headers with the stored values filled in.
func (h Folder) Headers(b Backend) (map[string]string, error) {
	if len(b.Headers) == 0 {
		return b.Headers, nil
	}
	keys, err := h.readKeys()
	if err != nil {
		return nil, err
	}
	headers := maps.Clone(b.Headers)
	for _, name := range b.HeaderNames() {
		if headers[name] != StoredSecret {
			continue
		}
		if headers[name] = keys[headerKey(b.Name, name)]; headers[name] == "" {
			return nil, fmt.Errorf("backend %q has no value stored for its header %s; add it again with `catena backend add %[1]s --replace`, its other flags and --header '%[2]s: VALUE'", b.Name, name)
		}
	}
	return headers, nil
}

// HeaderSecrets lists the values of a backend's headers that are named like secrets, stored or not.
func (h Folder) HeaderSecrets(b Backend) (secrets []redact.Secret) {
	headers, _ := h.Headers(b) // whoever uses the backend reports it
	for _, name := range b.HeaderNames() {
		if looksSecret(name, headers[name]) {
			secrets = append(secrets, redact.Credential(name, headers[name])...)
		}
	}
	return secrets
}

// withHeadersStored is the backend as config.json has it. No name tells for sure that a value is not secret.
func (b Backend) withHeadersStored() Backend {
	b.Headers = maps.Clone(b.Headers)
	for name := range b.Headers {
		b.Headers[name] = StoredSecret
	}
	return b
}

// replaceBackendSecrets stores a backend's key and headers in place of those that it had.
func (h Folder) replaceBackendSecrets(backend, key string, headers map[string]string) error {
	return h.changeKeys(func(keys map[string]string) error {
		maps.DeleteFunc(keys, func(name, _ string) bool { return strings.HasPrefix(name, headerKey(backend, "")) })
		for name, value := range headers {
			keys[headerKey(backend, name)] = value
		}
		return putKey(keys, backend, key)
	})
}
