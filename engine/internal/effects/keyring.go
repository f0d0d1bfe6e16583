package effects

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/redact"
)

// A Keyring holds the values of secret variables, by [chains.Var.SecretKey]. They are read
// afresh for each pass, and leave it only in a call that names them. A nil Keyring has none.
type Keyring struct {
	values map[string]string
	// fromEnvironment lists the variables that were read, which a model's commands do not inherit.
	fromEnvironment []string
	// unvetted lists those of them that were named by a chain which the user has not vouched for.
	unvetted []string
}

// Keyring reads the secrets of the setup's chain. given holds those that the person gave, by variable name.
func (s *Setup) Keyring(given map[string]string) (*Keyring, error) {
	secrets := s.Graph.Secrets()
	if len(secrets) == 0 {
		return nil, nil
	}
	k, handed := &Keyring{values: map[string]string{}}, map[string]string{}
	for _, v := range s.Graph.Vars {
		if text, isGiven := given[v.Name]; v.Secret && isGiven {
			handed[v.SecretKey()] = text
		}
	}
	var problems []string
	for _, v := range secrets {
		text, isHanded := handed[v.SecretKey()]
		var err error
		if !isHanded && v.Env != "" {
			text, err = s.readSecret(k, v.Env)
			if !s.vouchesFor(v.Chain) {
				k.unvetted = append(k.unvetted, v.Env)
			}
		}
		if err == nil {
			err = k.add(v.Var, text)
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("the secret %q %v: %s", v.Name, err, s.howToGive(v)))
		}
	}
	if problems != nil {
		return nil, fmt.Errorf("%w for %s:\n  %s", chains.ErrVars, s.Graph.Source.Name, strings.Join(slices.Compact(problems), "\n  "))
	}
	return k, nil
}

func (s *Setup) howToGive(v chains.SecretVar) string {
	var ways []string
	if v.Env != "" && !s.holdsModelKey(v.Env) {
		ways = append(ways, "set "+v.Env)
	}
	if v.Chain == s.Graph || ways == nil {
		ways = append(ways, fmt.Sprintf("give --var %s=VALUE or --var-file %[1]s=PATH", v.Name))
	}
	return strings.Join(ways, ", or ")
}

// KeyringOf reads the environment variables that a worker lets every run use.
func (s *Setup) KeyringOf(names []string) (*Keyring, error) {
	if len(names) == 0 {
		return nil, nil
	}
	k := &Keyring{values: map[string]string{}}
	for _, name := range names {
		text, err := s.readSecret(k, name)
		if err == nil {
			err = k.add(chains.Var{Name: name}, text)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: the secret %s %w", chains.ErrVars, name, err)
		}
	}
	return k, nil
}

func (s *Setup) readSecret(k *Keyring, name string) (string, error) {
	if s.holdsModelKey(name) {
		return "", fmt.Errorf("would read %s, which is for a model's key", name)
	}
	k.fromEnvironment = append(k.fromEnvironment, name)
	return os.Getenv(name), nil
}

func (s *Setup) holdsModelKey(name string) bool {
	isIt := func(other string) bool { return strings.EqualFold(other, name) } // as on Windows
	return slices.ContainsFunc(providers.KeyVariables(), isIt) || slices.ContainsFunc(s.Settings.Backends, func(b config.Backend) bool {
		return isIt(b.APIKeyEnv) || len(redact.Only(s.resources.home.HeaderSecrets(b)...).Find(os.Getenv(name))) > 0
	})
}

// vouchesFor reports whether a chain is built in, the user's own, or in a project that they trust.
func (s *Setup) vouchesFor(chain *chains.Graph) bool {
	name, home := chain.Source.Name, s.resources.home
	if strings.HasPrefix(name, "builtin:") {
		return true
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(s.opts.Dir, name)
	}
	return home.IsUsers(name) || home.Trusted(filepath.Dir(Canonical(name)))
}

// add drops the line end that a file or a command leaves. Its error never quotes the value.
func (k *Keyring) add(v chains.Var, text string) error {
	switch text = strings.TrimRight(text, "\r\n"); {
	case strings.TrimSpace(text) == "":
		return errors.New("has no value, and a run never stores one")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return errors.New("is not UTF-8 text")
	case v.Schema != nil && v.Schema.Check(text) != nil:
		return errors.New("does not fit its schema")
	}
	k.values[v.SecretKey()] = text
	return nil
}

func (k *Keyring) secrets() (secrets []redact.Secret) {
	if k == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(k.values)) {
		secrets = append(secrets, redact.Secret{Name: key, Value: k.values[key]})
	}
	return secrets
}

// Keep gives a vault the keyring, and has it hide those values in input and prompts too.
func (v *Vault) Keep(k *Keyring) {
	v.keyring = k
	for _, secret := range k.secrets() {
		v.Entering.Add(redact.Credential(secret.Name, secret.Value)...)
		v.Leaving.Add(redact.Credential(secret.Name, secret.Value)...)
		v.Leaving.AddMarks(redact.Mark(secret.Name))
	}
}
