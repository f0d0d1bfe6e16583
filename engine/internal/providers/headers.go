package providers

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"unicode"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// findHeaders lays a backend's own headers over those of its type's variable.
func (b *backend) findHeaders(given Backend) (http.Header, error) {
	header := http.Header{}
	if b.takesVariables() {
		for i, line := range strings.Split(os.Getenv(b.kind.headersVariable), "\n") {
			if line = strings.TrimSpace(line); line == "" {
				continue
			}
			name, value, found := strings.Cut(line, ":")
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			if !found || len(strings.Fields(name)) != 1 || strings.ContainsFunc(name+value, unicode.IsControl) {
				return nil, fmt.Errorf("line %d of %s is not a header; write each as `Name: value`", i+1, b.kind.headersVariable)
			}
			header.Set(name, value)
		}
	}
	if given.Headers == nil {
		return header, nil
	}
	own, err := given.Headers()
	for name, value := range own {
		header.Set(name, value)
	}
	return header, err
}

// signsInByHeader reports whether a header stands in for the key.
func (b *backend) signsInByHeader() bool {
	header, _ := b.endpoint.Header() // the request reports it
	return header.Get("Authorization") != "" || header.Get(b.kind.keyHeader) != ""
}

// headerFlags keeps a backend's other headers in a command that replaces it.
func (b *backend) headerFlags(given string) (flags string) {
	for _, name := range b.headerNames {
		if !strings.Contains(given, "'"+strings.ToLower(name)+":") {
			flags += fmt.Sprintf(" --header '%s: VALUE'", name)
		}
	}
	return flags
}

// Anthropic refuses every request without this header, if the key is not tied to one workspace.
const workspaceHeader = "anthropic-workspace-id"

func lacksWorkspace(cause *wire.Error) bool {
	return cause.Status == http.StatusBadRequest && strings.Contains(cause.Reason, workspaceHeader)
}

func (b *backend) workspaceFix() string {
	const header = "'" + workspaceHeader + ": ID'"
	flags := b.placeFlags()
	key, _ := b.endpoint.APIKey()
	_, usualKey := b.kind.usualKey()
	switch {
	case b.keyVariable != "":
		flags += " --api-key-env " + b.keyVariable
	case key != "" && (key != usualKey || !b.takesVariables()):
		flags += " --api-key -"
	}
	fix := "Name the workspace, whose ID is in the Claude Console's settings. " + b.redo(flags+" --header "+header)
	if b.takesVariables() && b.kind.headersVariable != "" {
		fix += fmt.Sprintf(" Or set %s=%s.", b.kind.headersVariable, header)
	}
	return fix
}
