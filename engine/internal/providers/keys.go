package providers

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/ollama"
	"github.com/catena/catena/engine/internal/providers/wire"
)

// A FoundKey is a hosted provider whose usual key variable is set.
type FoundKey struct{ Provider, Variable string }

// FoundKeys lists the keys in the environment, each once.
func FoundKeys() (found []FoundKey) {
	for _, k := range kinds {
		variable, key := k.usualKey()
		if key != "" && k.hosted() && !slices.ContainsFunc(found, func(f FoundKey) bool { return f.Variable == variable }) {
			found = append(found, FoundKey{k.name, variable})
		}
	}
	return found
}

// KeyVariables lists the variables in which any provider's key usually is, or headers that may hold one.
func KeyVariables() (names []string) {
	for _, k := range kinds {
		names = append(names, k.keyVariables...)
		if k.headersVariable != "" {
			names = append(names, k.headersVariable)
		}
	}
	return names
}

// hosted reports whether the type is a service that needs a key, and may cost money.
func (k kind) hosted() bool { return len(k.keyVariables) > 0 && !k.implicit }

// usualKey returns the first of the variables that is set, if any.
func (k kind) usualKey() (variable, key string) {
	for _, name := range k.keyVariables {
		if key = strings.TrimSpace(os.Getenv(name)); key != "" {
			return name, key
		}
	}
	return "", ""
}

// headerFor is [wire.Endpoint.KeyHeader].
func (k kind) headerFor(key string) string {
	if k.bearerVariable == "" {
		return k.keyHeader
	}
	isIn := func(variable string) bool { return key == strings.TrimSpace(os.Getenv(variable)) }
	if isIn(k.bearerVariable) && !isIn(k.keyVariables[0]) {
		return ""
	}
	return k.keyHeader
}

// errNoKey starts the reason of a request that was not sent for want of a key.
var errNoKey = errors.New("no API key")

func (k kind) noKey() error {
	return fmt.Errorf("%w: %s is not set", errNoKey, k.keyVariables[0])
}

// findKey prefers a backend's own key. The usual variable goes only to the usual address.
func (b *backend) findKey(given Backend) (string, error) {
	if given.APIKey != nil {
		if key, err := given.APIKey(); key != "" || err != nil {
			return key, err
		}
	}
	if !b.takesVariables() {
		return "", nil
	}
	_, key := b.kind.usualKey()
	needsKey := b.kind.hosted() && (given.URL == "" || !b.local) || b.kind.name == ollamaType && !ollama.CanSign()
	if key == "" && needsKey && !b.signsInByHeader() {
		return "", b.kind.noKey()
	}
	return key, nil
}

// takesVariables reports whether what the type's usual variables hold is meant for this server.
func (b *backend) takesVariables() bool {
	if b.kind.keyHost != "" {
		return b.endpoint.URL.Scheme == "https" && b.endpoint.URL.Hostname() == b.kind.keyHost
	}
	return b.endpoint.Usual
}

// keyFix says where the key that a server refused came from, and how to give another.
func (b *backend) keyFix() string {
	if _, err := b.endpoint.Header(); err != nil {
		return "" // it has its own fix
	}
	place := b.placeFlags()
	store := fmt.Sprintf("store it: `catena backend add %s --replace %s --api-key -%s`.", b.name, place, b.headerFlags(place))
	key, err := b.endpoint.APIKey()
	usualVariable, usualKey := b.kind.usualKey()
	switch {
	case errors.Is(err, errNoKey):
		return "Set it where Catena starts, or " + store
	case err != nil:
		return "" // it has its own fix
	case key != "" && key == strings.TrimSpace(os.Getenv(b.keyVariable)):
		return fmt.Sprintf("Check the key in %s. Set the right one there, or %s", b.keyVariable, store)
	case key != "" && key == usualKey:
		return fmt.Sprintf("Check the key in %s. Set the right one there, or %s", usualVariable, store)
	}
	return "Check the key. " + b.redo(place+" --api-key-env VARIABLE")
}

// placeFlags gives `backend add` this backend's type and address.
func (b *backend) placeFlags() string {
	if b.endpoint.Usual {
		return "--type " + b.kind.name
	}
	return "--type " + b.kind.name + " --url " + b.address()
}

// asError is [wire.AsError] with the secrets taken out, since a server may quote them even inside a stream.
func (b *backend) asError(err error) *wire.Error {
	cause := *wire.AsError(err)
	cause.Reason = b.endpoint.WithoutSecrets(cause.Reason)
	if lacksWorkspace(&cause) {
		cause.Kind = wire.Unauthorized
	}
	return &cause
}
