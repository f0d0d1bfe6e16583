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

// KeyVariables lists the variables in which any provider's key usually is.
func KeyVariables() (names []string) {
	for _, k := range kinds {
		names = append(names, k.keyVariables...)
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
	if key == "" && needsKey {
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
	place := "--type " + b.kind.name
	if !b.endpoint.Usual {
		place += " --url " + b.address()
	}
	store := fmt.Sprintf("store it: `catena backend add %s --replace %s --api-key -`.", b.name, place)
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

// asError is [wire.AsError] with the key taken out, since a server may quote it even inside a stream.
func (b *backend) asError(err error) *wire.Error {
	cause := *wire.AsError(err)
	key, _ := b.endpoint.APIKey() // one that cannot be found was not sent
	cause.Reason = wire.WithoutKey(cause.Reason, key)
	return &cause
}
