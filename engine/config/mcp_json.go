package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/schemas"
)

// mcpFileName is where other agents keep a project's MCP servers.
const mcpFileName = ".mcp.json"

func hasMCPFile(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, mcpFileName))
	return err == nil
}

// An mcpFile is a project's .mcp.json. Other programs share it, so a fault in it costs only the entry that has it.
type mcpFile struct {
	path    string
	doc     *schemas.Document
	servers []MCPServer
	places  map[string]schemas.Pos // by server
	// unread says that the file is there, and that nothing can be told of its servers.
	unread   bool
	warnings schemas.Diagnostics
}

func readMCPFile(root string) *mcpFile {
	f := &mcpFile{path: filepath.Join(root, mcpFileName), places: map[string]schemas.Pos{}}
	data, err := readRegular(f.path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) || hasMCPFile(root) {
			f.giveUp(schemas.Pos{File: f.path}, err.Error())
		}
		return f
	}
	var faults schemas.Diagnostics
	f.doc, faults = schemas.Parse(f.path, data)
	switch {
	case len(faults) == 0:
		f.readServers()
	case leadsAway(root, f.path):
		f.giveUp(schemas.Pos{File: f.path}, "it leads to a file that is not valid JSON")
	default:
		f.giveUp(faults[0].Pos, faults[0].Message)
	}
	return f
}

// warn quotes no line of the file, which often holds tokens.
func (f *mcpFile) warn(at schemas.Pos, hint, format string, args ...any) {
	f.warnings = append(f.warnings, schemas.Diagnostic{Pos: at, Severity: schemas.Warning, Hint: hint, Message: fmt.Sprintf(format, args...)})
}

func (f *mcpFile) giveUp(at schemas.Pos, reason string) {
	f.unread = true
	f.warn(at, `mend it, as in {"mcpServers": {"NAME": {"command": "PROGRAM"}}}, and run `+"`catena trust`", "this file is not used: %s", reason)
}

// readServers finds them under "mcpServers", under VS Code's "servers", or at the top, as a plugin has them.
func (f *mcpFile) readServers() {
	var entries map[string]json.RawMessage
	if f.doc.Decode(&entries) != nil {
		f.giveUp(f.doc.Pos(""), "it is not a JSON object")
		return
	}
	lists := slices.DeleteFunc([]string{"mcpServers", "servers"}, func(key string) bool { return entries[key] == nil })
	for _, key := range lists {
		var listed map[string]json.RawMessage
		if json.Unmarshal(entries[key], &listed) != nil {
			f.giveUp(f.doc.Pos("/"+key), fmt.Sprintf("%q is not an object of servers by name", key))
			f.servers = nil
			return
		}
		f.readList("/"+key, listed)
	}
	switch {
	case len(lists) > 0 || len(entries) == 0:
	case slices.ContainsFunc(f.doc.Keys(""), f.looksLikeServer):
		f.readList("", entries)
	default:
		f.giveUp(f.doc.Pos(""), `it has no "mcpServers"`)
	}
}

func (f *mcpFile) looksLikeServer(name string) bool {
	keys := f.doc.Keys(pointerTo([]string{name}))
	return slices.Contains(keys, "command") || slices.Contains(keys, "url")
}

func (f *mcpFile) readList(list string, entries map[string]json.RawMessage) {
	for _, name := range f.doc.Keys(list) {
		pointer := list + pointerTo([]string{name})
		if isRemark(name) && f.doc.Keys(pointer) == nil {
			continue
		}
		at := f.doc.Pos(pointer)
		server, ignored, err := readMCPEntry(name, entries[name], f.doc.Keys(pointer))
		if _, taken := f.places[name]; err == nil && taken {
			err = fmt.Errorf("MCP server %q is listed twice", name)
		}
		if err != nil {
			f.warn(at, "change the entry, or remove it", "this entry is not used: %v", err)
			continue
		}
		if len(ignored) > 0 {
			f.warn(at, `give variables in "env" and headers in "headers"; your policy decides which tools ask`, "MCP server %q is used without its %s", name, strings.Join(ignored, ", "))
		}
		f.servers, f.places[name] = append(f.servers, server), at
	}
}

// isRemark holds for a key that is there for people to read.
func isRemark(key string) bool {
	return isSkipped(key) || strings.HasPrefix(key, "_") || isAmong(key, "$comment comment description name title note notes")
}

// An mcpEntry is a server as Claude Code, Cursor, VS Code, Cline or Gemini CLI would have it.
type mcpEntry struct {
	Type, Transport             string
	Command, Cwd                string
	Args                        []scalar
	Env, Headers                map[string]scalar
	URL, ServerURL, HTTPURL     string
	Disabled                    bool
	Enabled                     *bool
	DisabledTools, ExcludeTools []string
	Timeout                     scalar
	OAuth                       struct {
		ClientID     string
		CallbackPort int
		Scopes       wordList
	}
}

// readMCPEntry also gives those of the entry's keys that have no effect.
func readMCPEntry(name string, text json.RawMessage, keys []string) (server MCPServer, ignored []string, err error) {
	var e mcpEntry
	if err := json.Unmarshal(text, &e); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return server, nil, fmt.Errorf("MCP server %q has the wrong kind of value in %q", name, strings.ToLower(wrong.Field))
		}
		return server, nil, fmt.Errorf("MCP server %q is not an object", name)
	}
	if e.Disabled || e.Enabled != nil && !*e.Enabled {
		return server, nil, fmt.Errorf("MCP server %q is disabled", name)
	}
	server = MCPServer{Name: name, Transport: transportNamed(cmp.Or(e.Type, e.Transport)), Command: e.Command, URL: cmp.Or(e.URL, e.ServerURL, e.HTTPURL)}
	server.DisabledTools = slices.Concat(e.DisabledTools, e.ExcludeTools)
	used := "type transport command url serverUrl httpUrl disabled enabled disabledTools excludeTools"
	if server.Protocol() == MCPStdio {
		used += " args env cwd"
		server.Env, server.Cwd = textsOf(e.Env), e.Cwd
		for _, arg := range e.Args {
			server.Args = append(server.Args, string(arg))
		}
	} else {
		used += " headers oauth"
		server.Headers = textsOf(e.Headers)
		server.OAuth = MCPOAuth{ClientID: e.OAuth.ClientID, CallbackPort: e.OAuth.CallbackPort, Scopes: string(e.OAuth.Scopes)}
	}
	// Most count in milliseconds. A smaller number is some other program's seconds.
	if limit, err := time.ParseDuration(string(e.Timeout) + "ms"); err == nil && limit >= time.Second {
		used += " timeout"
		server.Timeout = limit.String()
	}
	var values map[string]any
	_ = json.Unmarshal(text, &values) // it is an object
	for _, key := range keys {
		if isEmpty := isAmong(fmt.Sprint(values[key]), "[] map[] <nil>"); !isAmong(key, used) && !isRemark(key) && !isEmpty {
			ignored = append(ignored, fmt.Sprintf("%q", key))
		}
	}
	_, err = server.check()
	return server, ignored, err
}

func transportNamed(name string) string {
	switch strings.ToLower(name) {
	case "streamable-http", "streamable_http", "streamablehttp", "remote", "url":
		return MCPHTTP
	case "local":
		return MCPStdio
	}
	return strings.ToLower(name)
}

// A scalar is a text that may have been written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"{[n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func textsOf(values map[string]scalar) map[string]string {
	texts := map[string]string{}
	for name, value := range values {
		texts[name] = string(value)
	}
	return texts
}

// A wordList is words with spaces between them, which may have been written as an array.
type wordList string

func (w *wordList) UnmarshalJSON(data []byte) error {
	var words []string
	if json.Unmarshal(data, &words) != nil {
		return json.Unmarshal(data, (*string)(w))
	}
	*w = wordList(strings.Join(words, " "))
	return nil
}

// addShared adds the servers of .mcp.json that are as they were trusted, and warns of what else the file holds.
func (s *standing) addShared(config *Config) {
	remarks := mcpFile{warnings: slices.Clone(s.shared.warnings)}
	for _, server := range s.trustedOf(sharedServerPart, s.shared.servers) {
		if config.mcpIndex(server.Name) >= 0 {
			remarks.warn(s.shared.places[server.Name], "rename one of them to use both", "this entry is not used: a config.json has an MCP server named %q too", server.Name)
		}
		config.AddMCPServers([]MCPServer{server})
	}
	config.ignored = append(config.ignored, remarks.warnings...)
}
