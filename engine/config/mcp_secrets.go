package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/catena/catena/engine/redact"
)

// StoredSecret stands in config.json for a value that is kept with the API keys.
const StoredSecret = "(stored)"

// mcpKey names a secret among the API keys, where no backend's name has a slash.
func mcpKey(server string, parts ...string) string {
	return "mcp/" + server + "/" + strings.Join(parts, "/")
}

// withValues returns a copy in which change has been applied to each header, variable and injected argument.
func (s MCPServer) withValues(change func(section, name, value string) string) MCPServer {
	for section, values := range map[string]*map[string]string{"headers": &s.Headers, "env": &s.Env, "inject": &s.Inject} {
		*values = maps.Clone(*values)
		for name, value := range *values {
			(*values)[name] = change(section, name, value)
		}
	}
	return s
}

func looksSecret(name, value string) bool {
	if u, err := url.Parse(value); err == nil && u.User != nil {
		return true
	}
	name = strings.ToLower(name)
	if strings.Contains(name, "author") && !strings.Contains(name, "authoriz") {
		name = strings.ReplaceAll(name, "author", "")
	}
	return strings.HasSuffix(name, "_pat") || slices.ContainsFunc(
		[]string{"token", "secret", "key", "pass", "auth", "credential", "cookie"},
		func(word string) bool { return strings.Contains(name, word) })
}

// Redacted returns the server with nothing secret in it.
func (s MCPServer) Redacted() MCPServer {
	s.Token = ""
	if hasReference(s.URL) {
		s.URL = masked(s.URL)
	} else if u, err := url.Parse(s.URL); err == nil {
		if u.User != nil {
			u.User = url.User("redacted")
		}
		if u.RawQuery != "" {
			u.RawQuery = "redacted"
		}
		s.URL = u.String()
	}
	return s.withValues(func(section, name, value string) string {
		if value != StoredSecret && !isBareReference(value) && (section == "headers" || looksSecret(name, value)) {
			return "(hidden)"
		}
		return value
	})
}

// Secrets lists the values that must be kept out of what the server's answers reach.
func (s MCPServer) Secrets() []redact.Secret {
	s, _ = s.expanded() // a variable that is not set holds no secret
	secrets := append(redact.InVariable(s.Name, s.URL), redact.Secret{Name: s.Name, Value: s.Token})
	for _, name := range s.Variables() {
		secrets = append(secrets, redact.InVariable(name, os.Getenv(name))...)
	}
	s.withValues(func(section, name, value string) string {
		if _, afterScheme, ok := strings.Cut(value, " "); ok && section == "headers" {
			value = afterScheme
		}
		if looksSecret(name, value) && value != StoredSecret {
			secrets = append(secrets, redact.Secret{Name: name, Value: value})
		}
		return value
	})
	if u, err := url.Parse(s.URL); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, redact.Secret{Name: s.Name, Value: password}, redact.Secret{Name: s.Name, Value: u.RawQuery})
	}
	return secrets
}

// StoredSecrets lists what in the key file is to be hidden wherever it turns up.
func (h Folder) StoredSecrets() (secrets []redact.Secret) {
	const longerThanAWord = 20 // every header of an MCP server is stored, even "Accept: text/plain"
	keys, _ := h.readKeys()    // whoever needs one reports a damaged file
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		name, value := path.Base(key), keys[key]
		if strings.HasPrefix(key, signInPrefix) {
			continue
		}
		secrets = append(secrets, redact.InVariable(name, value)...)
		if isBackend := name == key; isBackend || len(value) >= longerThanAWord {
			secrets = append(secrets, redact.Credential(name, value)...)
		}
	}
	return append(secrets, signInSecrets(keys)...)
}

// SaveMCPServer adds a server, or replaces the one of its name. Its token, its
// headers, and the variables and injected arguments that look like secrets are
// kept with the API keys. A value of [StoredSecret], also as the token, stays as it is.
func (h Folder) SaveMCPServer(server MCPServer) error {
	checked := server
	if checked.Token = strings.TrimSpace(server.Token); checked.Token == StoredSecret {
		checked.Token = ""
	}
	if _, err := checked.check(); err != nil {
		return err
	}
	secrets := map[string]string{}
	if server.Token != "" {
		secrets[mcpKey(server.Name, "token")] = strings.TrimSpace(server.Token)
	}
	public := server.withValues(func(section, name, value string) string {
		if isBareReference(value) || section != "headers" && value != StoredSecret && !looksSecret(name, value) {
			return value
		}
		secrets[mcpKey(server.Name, section, name)] = value
		return StoredSecret
	})
	if checked.Token+server.AuthEnv != "" {
		public.AuthType = "bearer"
	}
	return h.Update(func(c *Config) error {
		moved := false
		if i := c.mcpIndex(server.Name); i >= 0 {
			moved = c.MCPServers[i].URL != public.URL
			c.MCPServers[i] = public
		} else {
			c.MCPServers = append(c.MCPServers, public)
		}
		if problems := c.problems(); len(problems) > 0 {
			return problems[0].err
		}
		return h.replaceMCPSecrets(server.Name, secrets, moved)
	})
}

// RemoveMCPServer removes a server and its stored secrets.
func (h Folder) RemoveMCPServer(name string) error {
	return h.Update(func(c *Config) error {
		i := c.mcpIndex(name)
		if i < 0 {
			return fmt.Errorf("MCP server %q: %w", name, ErrNotFound)
		}
		c.MCPServers = slices.Delete(c.MCPServers, i, i+1)
		return h.replaceMCPSecrets(name, nil, true)
	})
}

// replaceMCPSecrets needs the home's lock.
func (h Folder) replaceMCPSecrets(server string, secrets map[string]string, signOut bool) error {
	before, err := h.readKeys()
	if err != nil {
		return err
	}
	keys := maps.Clone(before)
	maps.DeleteFunc(keys, func(key, _ string) bool {
		if strings.HasPrefix(key, signInPrefix+server+"/") {
			return signOut
		}
		return strings.HasPrefix(key, mcpKey(server)) && secrets[key] != StoredSecret
	})
	for key, value := range secrets {
		if value != StoredSecret {
			keys[key] = value
		}
	}
	if maps.Equal(keys, before) {
		return nil
	}
	data, err := json.MarshalIndent(keys, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(h.keysPath(), append(data, '\n'))
}

// UnlockMCPServer returns the server as it is to be used: checked, and with its token, stored secrets and variables filled in.
func (h Folder) UnlockMCPServer(s MCPServer) (_ MCPServer, err error) {
	var keys map[string]string
	if s.ofUser {
		if keys, err = h.readKeys(); err != nil {
			return s, err
		}
	}
	s = s.withValues(func(section, name, value string) string {
		if value != StoredSecret {
			return value
		}
		secret, ok := keys[mcpKey(s.Name, section, name)]
		if !ok {
			err = fmt.Errorf("no value is stored for %s in its %s; give it with `catena mcp update`", name, section)
		}
		return secret
	})
	s.Token = cmp.Or(s.Token, keys[mcpKey(s.Name, "token")])
	if err != nil {
		return s, err
	}
	s, err = s.expanded()
	s.Token = cmp.Or(strings.TrimSpace(os.Getenv(s.AuthEnv)), s.Token)
	switch {
	case err != nil:
	case s.Token == "" && s.AuthEnv != "":
		err = fmt.Errorf("it takes its token from %s, which is not set; set it where Catena starts", s.AuthEnv)
	case s.Token == "" && s.AuthType == "bearer" && !s.hasAuthorization():
		err = fmt.Errorf("it has no token; give one with `catena mcp update %s --auth-token TOKEN`", s.Name)
	default:
		_, err = s.check()
	}
	if err != nil {
		return s, err
	}
	return h.withSignIn(s)
}
