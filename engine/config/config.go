package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/schemas"
)

// Config is the content of config.json.
type Config struct {
	Settings Values `json:"settings,omitempty"`
	// Projects holds the settings of single projects, by their folders.
	Projects map[string]Values `json:"projects,omitempty"`
	Backends []Backend         `json:"backends,omitempty"`
	// Contexts holds context windows, by model name or "provider/model".
	Contexts map[string]int `json:"contexts,omitempty"`
	// Prices holds the user's prices, by the same names. A project has no say in them.
	Prices Prices `json:"prices,omitempty"`
	Hooks  []Hook `json:"hooks,omitempty"`
	// MCPServers are the user's, and after [Folder.LoadFor] the project's too.
	MCPServers []MCPServer `json:"mcp_servers,omitempty"`
	// ACPAgents are the user's alone.
	ACPAgents []ACPAgent `json:"acp_agents,omitempty"`

	ignored schemas.Diagnostics
}

// Path returns the place of config.json.
func (h Folder) Path() string { return filepath.Join(h.Dir, "config.json") }

// Load reads config.json. A missing file is an empty Config, and the error for
// an invalid one is [schemas.Diagnostics]. A broken hook is no error: see [Hook].
func (h Folder) Load() (*Config, error) {
	data, err := readOptional(h.Path())
	if err != nil {
		return nil, err
	}
	config, err := parse(h.Path(), data)
	if err != nil {
		return nil, err
	}
	for i := range config.MCPServers {
		config.MCPServers[i].ofUser = true
	}
	return config, nil
}

// Update lets change edit the settings and saves them, unless it fails or
// leaves them invalid. What it did not change stays as the user wrote it, and
// updates from several processes all land.
func (h Folder) Update(change func(*Config) error) error {
	return h.locked(func() error {
		data, err := readOptional(h.Path())
		if err != nil {
			return err
		}
		config, err := parse(h.Path(), data)
		if err != nil {
			return err
		}
		before, err := json.Marshal(config)
		if err != nil {
			return err
		}
		if err := change(config); err != nil {
			return err
		}
		if problems := config.problems(); len(problems) > 0 {
			return problems[0].err
		}
		after, err := json.Marshal(config)
		if err != nil || bytes.Equal(before, after) {
			return err
		}
		if data, err = patch(data, before, after); err != nil {
			return err
		}
		if _, err := parse(h.Path(), data); err != nil {
			return fmt.Errorf("nothing was saved, because the file would be invalid: %w", err)
		}
		return replaceFile(h.Path(), data)
	})
}

// Check reads the text of a config.json. The error for an invalid one is [schemas.Diagnostics].
func Check(name string, data []byte) error {
	_, err := parse(name, data)
	return err
}

// parse is on the path of every turn, so it compiles the schema only for a
// file that it cannot vouch for by itself.
func parse(name string, data []byte) (*Config, error) {
	doc, found := schemas.Parse(name, data)
	if doc == nil {
		return nil, found
	}
	hooks := readHooks(doc)
	if config, ok := decodePlain(doc); ok && len(found) == 0 {
		config.Hooks = hooks
		return config, nil
	}
	if invalid := doc.Validate(schemas.Config); len(invalid) > 0 && !onlyHooksAreAmiss(doc) {
		found = append(found, invalid...)
	}
	config := &Config{Hooks: hooks}
	if err := config.decode(doc); err != nil && len(found) == 0 {
		found = append(found, doc.Errorf("", "", "%v", err))
	}
	// What the schema has explained is not said twice.
	if len(found) == 0 {
		for _, p := range config.problems() {
			found = append(found, doc.Errorf(p.pointer, "", "%v", p.err))
		}
	}
	if len(found) > 0 {
		found.Sort()
		return nil, found
	}
	return config, nil
}

// decode leaves the hooks to [readHooks].
func (c *Config) decode(doc *schemas.Document) error {
	return doc.Decode(&struct {
		*Config
		Hooks json.RawMessage `json:"hooks"`
	}{Config: c})
}

// decodePlain accepts a file with known keys, in their exact case, and valid values.
func decodePlain(doc *schemas.Document) (*Config, bool) {
	var config Config
	if config.decode(doc) != nil || !hasOnly(doc, "", "settings", "projects", "backends", "contexts", "prices", "hooks", "mcp_servers", "acp_agents") {
		return nil, false
	}
	for i := range config.Backends {
		if !hasOnly(doc, "/backends/"+strconv.Itoa(i), "name", "type", "url", "api_key_env", "headers") {
			return nil, false
		}
	}
	for i := range config.MCPServers {
		if !hasOnly(doc, "/mcp_servers/"+strconv.Itoa(i), "name", "transport", "command", "args", "env", "cwd", "url", "headers", "inject", "timeout", "auth_type", "auth_env") {
			return nil, false
		}
	}
	for i := range config.ACPAgents {
		if !hasOnly(doc, "/acp_agents/"+strconv.Itoa(i), "name", "command", "args", "env", "hosts", "state", "reads", "timeout") {
			return nil, false
		}
	}
	for model := range config.Prices {
		at := pointerTo([]string{"prices", model})
		keys := doc.Keys(at)
		if !hasOnly(doc, at, "input", "output", "cache_read", "cache_write") || !slices.Contains(keys, "input") || !slices.Contains(keys, "output") {
			return nil, false
		}
	}
	maps.DeleteFunc(config.Contexts, func(model string, _ int) bool { return strings.HasPrefix(model, "//") })
	return &config, len(config.problems()) == 0
}

// hasOnly reports whether the value at a pointer is an object with no other keys.
func hasOnly(doc *schemas.Document, pointer string, keys ...string) bool {
	has := doc.Keys(pointer)
	return has != nil && !slices.ContainsFunc(has, func(key string) bool { return !slices.Contains(keys, key) && !isSkipped(key) })
}

func isSkipped(key string) bool {
	return key == "$schema" || strings.HasPrefix(key, "//") || strings.HasPrefix(key, "x-")
}

// A problem is an invalid value, and its JSON pointer.
type problem struct {
	pointer string
	err     error
}

func (c *Config) problems() []problem {
	var found []problem
	check := func(err error, tokens ...string) {
		if err != nil {
			found = append(found, problem{pointerTo(tokens), err})
		}
	}
	for key, value := range c.Settings {
		check(checkStored(key, value, false), "settings", key)
	}
	for dir, values := range c.Projects {
		if !filepath.IsAbs(dir) && !strings.HasPrefix(dir, "/") {
			check(fmt.Errorf("the project %q must be given by its absolute path", dir), "projects", dir)
		}
		for key, value := range values {
			check(checkStored(key, value, true), "projects", dir, key)
		}
	}
	names := map[string]bool{}
	for i, backend := range c.Backends {
		field, err := backend.check()
		if err == nil && names[backend.Name] {
			field, err = "name", fmt.Errorf("there is already a backend named %q", backend.Name)
		}
		names[backend.Name] = true
		check(err, "backends", fmt.Sprint(i), field)
	}
	for model, window := range c.Contexts {
		if model == "" {
			check(errors.New("a context window needs a model's name"), "contexts", model)
		} else if window < 1 || window > maxWindow {
			check(fmt.Errorf("the context window of %q must be from 1 to %d tokens", model, maxWindow), "contexts", model)
		}
	}
	for model, price := range c.Prices {
		check(checkPrice(model, price), "prices", model)
	}
	return slices.Concat(found, c.mcpProblems(), c.agentProblems())
}

func pointerTo(tokens []string) string {
	var pointer strings.Builder
	for _, token := range tokens {
		pointer.WriteString("/" + strings.ReplaceAll(strings.ReplaceAll(token, "~", "~0"), "/", "~1"))
	}
	return pointer.String()
}
