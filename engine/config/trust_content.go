package config

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// The kinds of part, as messages name them.
const (
	hookPart   = "hook"
	serverPart = "MCP server"
	// sharedServerPart is a server of .mcp.json.
	sharedServerPart = "shared MCP server"
	policyPart       = "policy"
	settingPart      = "setting"
)

// A part is one thing that a project is trusted for, and that is skipped alone if it changes.
type part struct {
	Kind string `json:"kind"`
	// Name is a server's name, a policy's path, a setting's key, or what a hook runs.
	Name string `json:"name"`
	// Digest is of what the part means, so that layout and comments do not count.
	Digest string `json:"digest"`
	// Text is what a person is shown, with secrets masked. Of a policy or a setting it is the whole.
	Text  string `json:"text"`
	On    string `json:"on,omitempty"`
	Match string `json:"match,omitempty"`
	// Command is the digest of the words that name Files.
	Command string      `json:"command,omitempty"`
	Files   []namedFile `json:"files,omitempty"`
}

func (p part) equals(other part) bool {
	return p.Kind == other.Kind && p.Name == other.Name && p.Digest == other.Digest && pinOf(p.Files) == pinOf(other.Files)
}

func (p part) String() string {
	switch p.Kind {
	case hookPart:
		return fmt.Sprintf("the %s hook %q", p.On, p.Name)
	case serverPart:
		return fmt.Sprintf("the MCP server %q", p.Name)
	case luaPart:
		return "the Lua code in " + p.Name
	case sharedServerPart:
		return fmt.Sprintf("the MCP server %q of %s", p.Name, mcpFileName)
	}
	return "the " + p.Kind + " " + p.Name
}

// grantsOnly holds for the kinds of part that guard nothing, so that their loss needs no review.
func (p part) grantsOnly() bool { return p.isCommand() || p.isLua() }

// content is all of a project that runs unasked, or decides what does.
type content []part

func (c content) holds(p part) bool { return slices.ContainsFunc(c, p.equals) }

func (c content) find(is func(part) bool) *part {
	if i := slices.IndexFunc(c, is); i >= 0 {
		return &c[i]
	}
	return nil
}

// defining finds the part with the same definition, whatever its files hold.
func (c content) defining(p part) *part {
	return c.find(func(other part) bool { return other.Kind == p.Kind && other.Digest == p.Digest })
}

func (c content) running(command string) *part {
	return c.find(func(p part) bool { return p.Command == command })
}

// policyName returns the project's choice of policy, or "".
func (c content) policyName() string {
	if setting := c.find(func(p part) bool { return p.Kind == settingPart }); setting != nil {
		return setting.Text
	}
	return ""
}

// survey finds what the project holds.
func (s *standing) survey() {
	if s.file, s.fileErr = s.home.readProjectFile(s.root); s.fileErr != nil {
		// Nothing can be told of these, and a guard must outlast a typing error.
		s.now = slices.DeleteFunc(slices.Clone(s.was), func(p part) bool { return p.Kind == policyPart || p.grantsOnly() })
	} else {
		s.surveyConfig()
		s.surveyShared()
	}
	for _, path := range s.policyFiles() {
		s.now = append(s.now, s.partOfPolicy(path))
	}
	s.surveyCommands()
	s.surveyLua()
}

func (s *standing) surveyConfig() {
	for _, hook := range s.file.Hooks {
		if hook.Problem == nil {
			s.now = append(s.now, s.partOfHook(hook))
		}
	}
	for _, server := range s.file.MCPServers {
		s.now = append(s.now, s.partOfServer(serverPart, server))
	}
	if name := s.file.Settings[PolicyName]; name != "" {
		s.now = append(s.now, part{Kind: settingPart, Name: PolicyName, Digest: digestOf(name), Text: name})
	}
}

func (s *standing) surveyShared() {
	s.shared = readMCPFile(s.root)
	for _, server := range s.shared.servers {
		s.now = append(s.now, s.partOfServer(sharedServerPart, server))
	}
	for _, p := range s.was {
		if s.shared.unread && p.Kind == sharedServerPart { // its warning says all that is known
			s.now = append(s.now, p)
		}
	}
}

func digestOfValue(value any) string {
	data, _ := json.Marshal(value) // it was decoded from JSON
	return digestOf(string(data))
}

func (s *standing) partOfHook(hook Hook) part {
	p := part{Kind: hookPart, Digest: digestOfValue(hook), On: hook.On, Match: hook.Match}
	if hook.Command != "" {
		p.Command = digestOf(hook.Command)
		p.Files = s.filesOf(p, namedByLine(hook.Command))
	}
	if known := s.was.defining(p); known != nil {
		p.Name, p.Text = known.Name, known.Text
		return p
	}
	const longestName = 60
	p.Name = masked(hook.Command + hook.Chain)
	if name := []rune(p.Name); len(name) > longestName {
		p.Name = string(name[:longestName-1]) + "…"
	}
	p.Text = masked(fieldLines("on", hook.On, "match", hook.Match, "command", hook.Command, "chain", hook.Chain, "timeout", hook.Timeout))
	return p
}

func (s *standing) filesOf(p part, n *naming) []namedFile {
	return fileSurvey{root: s.realRoot, dir: s.realRoot, trusted: s.was.running(p.Command)}.files(n)
}

func (s *standing) partOfServer(kind string, server MCPServer) part {
	p := part{Kind: kind, Name: server.Name, Digest: digestOfValue(server), Command: server.commandDigest()}
	variables := server.Variables()
	if len(variables) > 0 { // a record that does not cover them is of a review that did not show them
		p.Digest = digestOfValue([]any{server, variables})
	}
	p.Files = s.filesOf(p, namedByServer(server))
	if known := s.was.defining(p); known != nil {
		p.Text = known.Text
		return p
	}
	shown := server.Redacted()
	words := append([]string{shown.Command}, shown.Args...)
	for i, word := range words {
		if strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r == '"' }) || word == "" && i > 0 {
			words[i] = strconv.Quote(word)
		}
	}
	p.Text = masked(fieldLines("transport", shown.Transport, "command", strings.Join(words, " "), "cwd", shown.Cwd, "url", shown.URL, "timeout", shown.Timeout)) +
		fieldLines("auth_type", shown.AuthType, "auth_env", shown.AuthEnv, "given your variables", strings.Join(variables, ", ")) +
		fieldLines("client_id", shown.OAuth.ClientID, "client_secret_env", shown.OAuth.ClientSecretEnv,
			"client_metadata_url", shown.OAuth.ClientMetadataURL, "scopes", shown.OAuth.Scopes, "disabled_tools", strings.Join(shown.DisabledTools, ", ")) +
		entryLines("env", shown.Env) + entryLines("header", shown.Headers) + entryLines("inject", shown.Inject)
	return p
}

func (s MCPServer) commandDigest() string {
	words := []any{s.Command, s.Args, s.Env}
	if s.Cwd != "" {
		words = append(words, s.Cwd)
	}
	return digestOfValue(words)
}

// fieldLines takes names and values in turn, and leaves out the empty values.
func fieldLines(pairs ...string) string {
	var lines strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			fmt.Fprintf(&lines, "%s: %s\n", pair[0], strings.ReplaceAll(pair[1], "\n", "\n  "))
		}
	}
	return lines.String()
}

func entryLines(field string, entries map[string]string) string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		lines.WriteString(fieldLines(field, name+"="+masked(entries[name])))
	}
	return lines.String()
}

// policyFiles lists the files that the project could supply as a policy.
func (s *standing) policyFiles() (paths []string) {
	for _, folder := range s.home.ownFolders(s.root) {
		for _, pattern := range []string{"*.json", "*.jsonc", "*/*.json", "*/*.jsonc"} {
			names, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are valid
			for _, name := range names {
				if path := filepath.Join(folder, name); isPolicy(path, name) {
					paths = append(paths, path)
				}
			}
		}
	}
	if name := s.now.policyName(); name != "" {
		search := s.home.policySearch(s.root, s.home.ownFolders(s.root)).forSetting()
		search.wary = true
		file, err := search.findGiven(name)
		if err == nil && !file.Builtin && !s.home.IsUsers(file.Name) && !slices.Contains(paths, file.Name) {
			paths = append(paths, file.Name)
		}
	}
	return paths
}

func isPolicy(path, name string) bool {
	if strings.HasPrefix(name, "hitl-policy-") {
		return true
	}
	if isOwnFile(name) || strings.HasPrefix(name, "chains/") || strings.HasPrefix(name, "schemas/") {
		return false
	}
	data, err := readRegular(path)
	return err == nil && mentions(data, keysOf(schemas.Policy)...) && !Resembles(schemas.Chain, data)
}

func (s *standing) partOfPolicy(path string) part {
	p := part{Kind: policyPart, Name: relativeTo(s.root, path)}
	data, err := readRegular(path)
	if err != nil {
		return p
	}
	p.Digest = digestOf(string(data))
	if !Resembles(schemas.Policy, data) || policies.NamedLikeSecret(realPath(path)) {
		return p // a link may lead to anything
	}
	text, _ := schemas.DecodeText(data) // what cannot be decoded resembles nothing
	p.Text = string(text)
	var value any
	if doc, found := schemas.Parse(path, data); doc != nil && len(found) == 0 && doc.Decode(&value) == nil {
		p.Digest = digestOfValue(value)
	}
	return p
}
