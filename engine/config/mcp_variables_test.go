package config

import (
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine/redact"
)

func TestReferencesAreFilledInFromTheEnvironment(t *testing.T) {
	t.Setenv("TEAM", "orchard")
	t.Setenv("EMPTY", "")
	t.Setenv("TRICKY", "${TEAM}")
	for written, want := range map[string]string{
		"a-${TEAM}-${env:TEAM}":                           "a-orchard-orchard",
		"${TEAM:-x} ${EMPTY:-y} ${NO_SUCH:-http://h:1/z}": "orchard y http://h:1/z",
		"<${EMPTY}${NO_SUCH:-}>":                          "<>",
		`${NO_SUCH:-{"a":{"b":1}}}`:                       `{"a":{"b":1}}`,
		"${NO_SUCH:-${TEAM}/bin}":                         "orchard/bin",
		"${TRICKY}":                                       "${TEAM}",
		"$TEAM $${TEAM} ${1} ${TEAM%d} ${ pa$$":           "$TEAM ${TEAM} ${1} ${TEAM%d} ${ pa$$",
	} {
		got, err := Folder{Dir: t.TempDir()}.UnlockMCPServer(MCPServer{Name: "s", Command: "c", Args: []string{written}, ofUser: true})
		if err != nil || got.Args[0] != want {
			t.Errorf("%s became %q, %v; want %q", written, got.Args[0], err, want)
		}
	}
}

func TestAReferenceThatCannotBeFilledInIsNamed(t *testing.T) {
	t.Setenv("TEAM", "orchard")
	for address, want := range map[string]string{
		"${NO_B}/${NO_A}/${NO_B}": "not set: NO_A, NO_B;",
		"http://h/${input:token}": "only an editor",
		"${TEAM}/mcp":             "whole address",
	} {
		_, err := Folder{Dir: t.TempDir()}.UnlockMCPServer(MCPServer{Name: "s", URL: address, ofUser: true})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %s", address, err, want)
		}
	}
}

func TestAnEditorsServerIsTakenAsItIs(t *testing.T) {
	got, err := Folder{Dir: t.TempDir()}.UnlockMCPServer(MCPServer{Name: "s", Command: "c", Args: []string{"${NO_SUCH}"}})
	if err != nil || got.Args[0] != "${NO_SUCH}" {
		t.Errorf("got %q, %v", got.Args, err)
	}
}

func TestAReferenceIsSavedInSightAndItsValueIsHidden(t *testing.T) {
	const value = "4f9Zq81LmXw0pR7t"
	t.Setenv("PLAIN", value)
	home := Folder{Dir: t.TempDir()}
	must(t, home.SaveMCPServer(MCPServer{Name: "s", URL: "${BASE:-http://h}/mcp?token=Zq81LmXw0pR7t4f9", Headers: map[string]string{
		"Authorization": "Bearer ${PLAIN}", "Cookie": "id=kept-apart; v=${PLAIN}",
	}}))
	saved, err := os.ReadFile(home.Path())
	must(t, err)
	if !strings.Contains(string(saved), "Bearer ${PLAIN}") || strings.Contains(string(saved), "kept-apart") {
		t.Errorf("config.json is %s", saved)
	}
	config, err := home.Load()
	must(t, err)
	server := config.MCPServers[0]
	if shown := server.Redacted().URL; !strings.HasPrefix(shown, "${BASE:-http://h}/mcp") || strings.Contains(shown, "Zq81") {
		t.Errorf("the address is shown as %s", shown)
	}
	if text := redact.Only(server.Secrets()...).Text(value); text == value {
		t.Error("the variable's value is not hidden")
	}
	server, err = home.UnlockMCPServer(server)
	if err != nil || server.Headers["Authorization"] != "Bearer "+value || server.Headers["Cookie"] != "id=kept-apart; v="+value {
		t.Errorf("the headers are %v, %v", server.Headers, err)
	}
}
