package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/catena/catena/schemas"
)

// A Backend is a server that runs models.
type Backend struct {
	Name string `json:"name"`
	Type string `json:"type"`
	URL  string `json:"url,omitempty"`
	// APIKeyEnv names the environment variable that holds the key.
	APIKeyEnv string `json:"api_key_env,omitempty"`
	// Headers go with every request. A value may be [StoredSecret].
	Headers map[string]string `json:"headers,omitempty"`
}

// check returns the first invalid field. It quotes neither the address nor the
// variable, since a key pasted in the wrong place must not reach a log.
func (b Backend) check() (field string, err error) {
	isSeparator := func(r rune) bool { return r == '/' || unicode.IsSpace(r) || unicode.IsControl(r) }
	switch {
	case b.Name == "" || strings.ContainsFunc(b.Name, isSeparator):
		return "name", fmt.Errorf("%q cannot name a backend; use a word with no slash or space", b.Name)
	case b.Type == "":
		return "type", fmt.Errorf("backend %q needs a type, such as ollama or openai", b.Name)
	case b.URL != "" && !isWebAddress(b.URL):
		return "url", fmt.Errorf("backend %q needs a whole address, such as http://localhost:11434", b.Name)
	case !isVariableName(b.APIKeyEnv):
		return "api_key_env", fmt.Errorf("backend %q needs the name of an environment variable, such as OPENAI_API_KEY, not its value", b.Name)
	}
	return "headers", b.checkHeaders()
}

func isWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func isVariableName(name string) bool {
	for i, r := range name {
		isLetter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if isDigit := '0' <= r && r <= '9'; !isLetter && (i == 0 || !isDigit) {
			return false
		}
	}
	return true
}

// keysPath is apart from config.json, so that people can share that file.
func (h Folder) keysPath() string { return filepath.Join(h.Dir, "credentials.json") }

// APIKey returns a backend's key: from its environment variable, else the
// stored one, else "". A variable that is named but empty, with no stored key
// to stand in, is an error.
func (h Folder) APIKey(b Backend) (string, error) {
	if key := strings.TrimSpace(os.Getenv(b.APIKeyEnv)); key != "" {
		return key, nil
	}
	keys, err := h.readKeys()
	if err != nil {
		return "", err
	}
	if keys[b.Name] == "" && b.APIKeyEnv != "" {
		return "", fmt.Errorf("backend %q takes its API key from %s, which is not set; set it where Catena starts, or store the key: `catena backend add %[1]s --replace --type %[3]s --url URL --api-key -`", b.Name, b.APIKeyEnv, b.Type)
	}
	return keys[b.Name], nil
}

// SetAPIKey stores a backend's key in a file that only the user can read. "" removes it.
func (h Folder) SetAPIKey(backend, key string) error {
	return h.changeKeys(func(keys map[string]string) error { return putKey(keys, backend, key) })
}

func putKey(keys map[string]string, backend, key string) error {
	key = strings.TrimSpace(key)
	switch {
	case strings.ContainsFunc(key, unicode.IsControl):
		return errors.New("the API key holds a line break or another control character; copy it again")
	case key == "":
		delete(keys, backend)
	default:
		keys[backend] = key
	}
	return nil
}

func (h Folder) changeKeys(change func(keys map[string]string) error) error {
	return h.locked(func() error {
		before, err := h.readKeys()
		if err != nil {
			return err
		}
		keys := maps.Clone(before)
		if err := change(keys); err != nil || maps.Equal(keys, before) {
			return err
		}
		data, err := json.MarshalIndent(keys, "", "  ")
		if err != nil {
			return err
		}
		return replaceFile(h.keysPath(), append(data, '\n'))
	})
}

func (h Folder) readKeys() (map[string]string, error) {
	data, err := readOptional(h.keysPath())
	if err != nil {
		return nil, err
	}
	// The diagnostics would show a line with a key on it.
	var keys map[string]string
	if doc, _ := schemas.Parse(h.keysPath(), data); doc == nil || doc.Decode(&keys) != nil || keys == nil {
		return nil, fmt.Errorf(`%s is damaged; make it read {"BACKEND": "KEY"}, or delete it and store the keys again`, h.keysPath())
	}
	return keys, nil
}
