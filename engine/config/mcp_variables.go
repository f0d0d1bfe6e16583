package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

var (
	// reference matches ${VAR}, ${VAR:-default}, and VS Code's ${env:VAR} and ${input:NAME}. A doubled $ escapes it.
	reference = lazyRegexp(`\$?\$\{(?:env:)?([A-Za-z_]\w*|input:[^{}]+)(:-(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)?\}`)
	// bareReference matches a value such as "Bearer ${TOKEN}", which holds no secret itself.
	bareReference = lazyRegexp(`^(?:[A-Za-z]{1,10} )?\$\{(?:env:)?[A-Za-z_]\w*(?::-)?\}$`)
)

// isFolderVariable holds for the names by which other agents' files speak of the project's folder.
func isFolderVariable(name string) bool {
	return isAmong(name, "CLAUDE_PROJECT_DIR CLAUDE_PLUGIN_ROOT workspaceFolder workspaceRoot")
}

func hasReference(text string) bool {
	return strings.Contains(text, "${") && reference().MatchString(text)
}

func isBareReference(text string) bool {
	return strings.Contains(text, "${") && bareReference().MatchString(text)
}

// A resolver gives what stands in the place of one reference. The fallback is its default, if it has one.
type resolver func(name, fallback string, hasFallback bool) string

func (resolve resolver) expand(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		groups := reference().FindStringSubmatch(match)
		fallback, hasFallback := strings.CutPrefix(groups[2], ":-")
		return resolve(groups[1], fallback, hasFallback)
	})
}

// resolved returns a copy with its references replaced.
func (s MCPServer) resolved(resolve resolver) MCPServer {
	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = resolve.expand(arg)
	}
	for _, text := range []*string{&s.Command, &s.Cwd, &s.URL, &s.Token, &s.OAuth.ClientID} {
		*text = resolve.expand(*text)
	}
	return s.withValues(func(_, _, value string) string { return resolve.expand(value) })
}

// asWritten returns the server with its references in place.
func (s MCPServer) asWritten() MCPServer {
	if s.written != nil {
		return *s.written
	}
	return s
}

// Variables lists, in order, the environment variables that the server's values refer to.
func (s MCPServer) Variables() (names []string) {
	var note resolver
	note = func(name, fallback string, _ bool) string {
		if s.ofUser || !isFolderVariable(name) {
			names = append(names, name)
		}
		return note.expand(fallback)
	}
	s.asWritten().resolved(note)
	slices.Sort(names)
	return slices.Compact(names)
}

// expanded fills in references from the environment. An editor's server has had that done by the editor.
func (s MCPServer) expanded() (MCPServer, error) {
	if s.written != nil || !s.ofUser && s.origin.root == "" {
		return s, nil
	}
	var unset []string
	var lookUp resolver
	lookUp = func(name, fallback string, hasFallback bool) string {
		value, isSet := os.LookupEnv(name)
		switch {
		case s.origin.root != "" && isFolderVariable(name):
			return s.origin.root
		case value == "" && hasFallback:
			return lookUp.expand(fallback)
		case !isSet:
			unset = append(unset, name)
		}
		return value
	}
	filled := s.resolved(lookUp)
	filled.written = &s
	if len(unset) == 0 {
		return filled, nil
	}
	slices.Sort(unset)
	if i := slices.IndexFunc(unset, func(name string) bool { return strings.HasPrefix(name, "input:") }); i >= 0 {
		return filled, fmt.Errorf("it uses ${%s}, which only an editor can ask for; write ${VARIABLE} in its place", unset[i])
	}
	return filled, fmt.Errorf("it uses variables that are not set: %s; set them where Catena starts, or give a default, as in ${%s:-value}",
		strings.Join(slices.Compact(unset), ", "), unset[0])
}

// readings gives the server as trust looks at it for the files that it names. They do not depend on the
// environment, which differs between a terminal and an editor: a variable is the project's folder, or else its default.
func (s MCPServer) readings() []MCPServer {
	var asFolder, asDefault resolver
	asFolder = func(name, _ string, _ bool) string {
		if user, err := os.UserHomeDir(); err == nil && name == "HOME" {
			return user
		}
		return "."
	}
	asDefault = func(name, fallback string, _ bool) string {
		return cmp.Or(asDefault.expand(fallback), asFolder(name, "", false))
	}
	return []MCPServer{s.resolved(asFolder), s.resolved(asDefault)}
}
