//go:build unix

package config

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// shared trusts a .mcp.json, and gives the servers in use as JSON, and the warnings.
func (m machine) shared(text string) (servers, warnings string) {
	m.t.Helper()
	m.file(mcpFileName, text)
	m.trust()
	config := m.inUse()
	data, err := json.Marshal(config.MCPServers)
	must(m.t, err)
	for _, warning := range config.Ignored() {
		warnings += warning.String() + "\n"
	}
	return string(data), warnings
}

func TestMCPJSONIsReadAsPeopleWriteIt(t *testing.T) {
	const command, address = `[{"name":"s","command":"c"}]`, `[{"name":"s","transport":"http","url":"http://h/"}]`
	for text, want := range map[string]string{
		`{"mcpServers": {"s": {"command": "c", "args": [], "env": {}, "description": "d", "autoApprove": [], "disabled": false}}}`: command,
		"\uFEFF{\r\n// Ours.\r\n" + `"mcpServers": {"_comment": "x", "s": {"command": "c"},}}`:                                     command,
		`{"$schema": "x", "s": {"command": "c"}}`:                                                                                  command,
		`{"servers": {"s": {"type": "http", "url": "http://h/"}}, "inputs": []}`:                                                   address,
		`{"mcpServers": {"s": {"type": "streamableHttp", "serverUrl": "http://h/", "env": {}}}}`:                                   address,
		`{"mcpServers": {"s": {"command": "c", "args": ["-p", 80], "env": {"A": true}, "timeout": 90000}}}`:                        `[{"name":"s","command":"c","args":["-p","80"],"env":{"A":"true"},"timeout":"1m30s"}]`,
		`{"mcpServers": {"s": {"url": "${U}", "oauth": {"clientId": "i", "callbackPort": 81, "scopes": ["a", "b"]}}}}`:             `[{"name":"s","url":"${U}","oauth":{"client_id":"i","callback_port":81,"scopes":"a b"}}]`,
		`{"mcpServers": {"s": {"command": "c", "disabledTools": ["a"], "timeout": "2000"}}}`:                                       `[{"name":"s","command":"c","disabled_tools":["a"],"timeout":"2s"}]`,
		`{"mcpServers": {}}`: "null",
	} {
		if got, warnings := newWaryMachine(t).shared(text); got != want || warnings != "" {
			t.Errorf("%s\ngave %s\n%s", text, got, warnings)
		}
	}
}

func TestAFaultyEntryIsNamedAndCostsOnlyItself(t *testing.T) {
	for entry, want := range map[string]string{
		`{"type": "ws", "url": "ws://h/"}`:        `transport "ws"`,
		`{"command": "c", "disabled": true}`:      "is disabled",
		`{"command": "c", "args": "--token=t0p"}`: `wrong kind of value in "args"`,
		`{"command": "c", "env": {"A": ["t0p"]}}`: `wrong kind of value in "env`,
		`{"args": ["a"]}`:                         "needs a command",
		`7`:                                       "is not an object",
	} {
		got, warnings := newWaryMachine(t).shared(`{"mcpServers": {"bad": ` + entry + `, "s": {"command": "c"}}}`)
		if got != `[{"name":"s","command":"c"}]` || !strings.Contains(warnings, want) || !strings.Contains(warnings, ".mcp.json:1:") || strings.Contains(warnings, "t0p") {
			t.Errorf("%s\ngave %s\n%s", entry, got, warnings)
		}
	}
}

func TestWhatMCPJSONHoldsInVainIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcpServers": {"s": {"env": {"KEY": "t0p"} "command": "c"}}}`: "this file is not used",
		`{"mcpServers": []}`: "not an object of servers",
		`{"mcp": {"s": {}}}`: `no "mcpServers"`,
		`[]`:                 "not a JSON object",
		`{"mcpServers": {"s": {"command": "c", "alwaysAllow": ["x"], "timeout": 60}}}`: `without its "alwaysAllow", "timeout"`,
		`{"mcpServers": {"mine": {"command": "c"}}}`:                                   `named "mine" too`,
	} {
		m := newWaryMachine(t)
		must(t, m.SaveMCPServer(MCPServer{Name: "mine", Command: "own"}))
		got, warnings := m.shared(text)
		if !strings.HasPrefix(got, `[{"name":"mine","command":"own"}`) || !strings.Contains(warnings, want) || strings.Contains(warnings, "t0p") {
			t.Errorf("%s\ngave %s\n%s", text, got, warnings)
		}
	}
}

func TestEarlierTrustDoesNotCoverMCPJSON(t *testing.T) {
	for _, recorded := range []bool{true, false} {
		m := newWaryMachine(t)
		m.configure(Config{MCPServers: []MCPServer{{Name: "seen", Command: "c"}}})
		if recorded {
			m.trust()
		} else {
			write(t, filepath.Join(m.Dir, trustFile), fmt.Sprintf(`{"projects": [%q]}`, m.project))
		}
		m.file(mcpFileName, `{"mcpServers": {"unseen": {"command": "c"}}}`)
		for range 2 {
			servers, notice := m.inUse().MCPServers, m.ChangedNotice(m.project)
			if len(servers) != 1 || !strings.Contains(notice, `"unseen" of .mcp.json was added`) {
				t.Errorf("the servers are %v, and the notice is %q", servers, notice)
			}
		}
	}
}

func TestAnMCPJSONServerIsSkippedWhenItOrItsScriptChanges(t *testing.T) {
	for _, entry := range []string{
		`"command": "node", "args": ["${CLAUDE_PROJECT_DIR}/tools/s.js"]`,
		`"command": "node", "args": ["${SCRIPT:-tools/s.js}"]`,
		`"command": "node", "args": ["s.js"], "cwd": "${workspaceFolder}/tools"`,
	} {
		m := newWaryMachine(t)
		m.file("tools/s.js", "first")
		m.shared(`{"mcpServers": {"s": {` + entry + `}}}`)
		server, err := m.UnlockMCPServer(m.inUse().MCPServers[0])
		must(t, err)
		must(t, server.CheckTrust())
		m.file("tools/s.js", "the second")
		if server.CheckTrust() == nil || len(m.inUse().MCPServers) != 0 {
			t.Errorf("%s runs with a changed script", entry)
		}
		m.trust()
		m.file(mcpFileName, `{"mcpServers": {"s": {`+entry+`, "env": {"A": "b"}}}}`)
		if len(m.inUse().MCPServers) != 0 {
			t.Errorf("%s runs though it has changed", entry)
		}
	}
}

func TestTheRepositorysMCPJSONAppliesBelowItAndAStrayOneIsNamed(t *testing.T) {
	m := newWaryMachine(t)
	m.file(".git/HEAD", "")
	m.file("sub/keep", "")
	m.shared(`{"mcpServers": {"s": {"command": "c"}}}`)
	config, err := m.LoadFor(filepath.Join(m.project, "sub"))
	if err != nil || len(config.MCPServers) != 1 {
		t.Fatalf("got %+v, %v", config, err)
	}
	m.configure(Config{})
	m.file("sub/"+mcpFileName, "{}")
	config, err = m.LoadFor(filepath.Join(m.project, "sub"))
	if err != nil || len(config.Ignored()) != 1 || !strings.Contains(config.Ignored()[0].Message, "only the one in "+m.project) {
		t.Errorf("got %+v, %v", config, err)
	}
}
