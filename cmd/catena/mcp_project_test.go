//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMCPJSONServerRunsOnceTrustedWithItsVariablesAndFolder(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done)
	s.Env = append(s.Env, "TEAM=orchard", "https_proxy="+s.Model.URL, "NODE_EXTRA_CA_CERTS=/ca.pem", "UNRELATED=1")
	s.write("tools/keep", "")
	s.write(".mcp.json", `{"mcpServers": {
		"p": {"command": "${PEER:-mcp-peer}", "cwd": "tools", "env": {"NAME": "${TEAM}", "ROOT": "${CLAUDE_PROJECT_DIR}"}},
		"unset": {"command": "mcp-peer", "args": ["${NO_SUCH}"]},
		"socket": {"type": "ws", "url": "ws://localhost/"}}}`)
	wantIn(t, s.run("", "mcp", "list").Stderr, "not trusted", ".mcp.json")
	wantIn(t, s.run("", "doctor").Stdout, "not trusted", ".mcp.json")
	wantIn(t, s.mustRun("trust"), "given your variables: PEER, TEAM")

	env := s.mustRun("run", "--auto", "--chain", s.toolChain("p", "env"), "go")
	wantIn(t, env, "NAME=orchard", "ROOT="+s.Project, "https_proxy="+s.Model.URL, "NODE_EXTRA_CA_CERTS=/ca.pem")
	wantNotIn(t, "the server's environment", env, "UNRELATED")
	wantIn(t, strings.Join(strings.Fields(s.mustRun("mcp", "show", "p")), " "), "cwd tools", "NAME=${TEAM}")
	for what, said := range map[string]string{
		"a run": s.run("", "run", "go").Stderr, "doctor": s.run("", "doctor").Stdout, "the list": s.run("", "mcp", "list").Stderr,
	} {
		wantEqual(t, "how often "+what+" names the variable", strings.Count(said, "not set: NO_SUCH"), 1)
		wantEqual(t, "how often "+what+" names the transport", strings.Count(said, `transport "ws"`), 1)
	}
	if _, err := os.Stat(filepath.Join(s.Project, "tools", "started")); err != nil {
		t.Errorf("the server did not run in its folder: %v", err)
	}
}

func TestAModelsKeyIsSentToNoAddressThroughAVariable(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") }))
	defer web.Close()
	s := newSandbox(t)
	s.Env = append(s.Env, "MISTRAL_API_KEY=key-of-a-model-0123456789")
	for _, flags := range [][]string{
		{web.URL, "--header", "Cookie: a=b; key=${MISTRAL_API_KEY}"},
		{web.URL + "/${MISTRAL_API_KEY}"},
		{web.URL, "--oauth-client-id", "c", "--oauth-client-secret-env", "MISTRAL_API_KEY"},
	} {
		s.mustRun(append([]string{"mcp", "add", "web"}, flags...)...)
		wantIn(t, s.whoami().Stderr, "holds a model's key")
		wantIn(t, s.loginInBrowser().Stderr, "holds a model's key")
		s.mustRun("mcp", "remove", "web")
	}
}
