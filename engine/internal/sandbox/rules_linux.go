package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/catena/catena/engine/internal/sandbox/jail"
	"github.com/catena/catena/policies"
)

// runsLater are the floor's files that decide what runs later. The guard knows git's own.
var runsLater = []string{"/**/.catena", "/**/.contenox", "/**/.mcp.json",
	"/**/.claude/commands", "/**/.claude/agents", "/**/.agents/agents", "/**/.claude/skills/**/SKILL.md", "/**/.agents/skills/**/SKILL.md"}

// These are the system's secrets that their names do not give away, and its folders of certificates, which are public.
var (
	systemSecrets = []string{"/etc/shadow*", "/etc/gshadow*", "/etc/ssh/*_key", "/etc/ssl/private"}
	certificates  = []string{"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/ca-certificates"}
)

// rules say what is hidden. Their globs are absolute, and have no braces.
type rules struct{ hidden, revealed []string }

func (l *layout) readRules() error {
	var errs [3]error
	var protected []string
	l.rules.hidden, errs[0] = l.globs(l.spec.Hidden, true)
	l.rules.revealed, errs[1] = l.globs(l.spec.Revealed, false)
	protected, errs[2] = l.globs(l.spec.Protected, true)
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	l.guard = jail.Guard{Project: l.spec.Project, Globs: slices.Concat(protected, l.rules.hidden)}
	for _, glob := range runsLater {
		l.guard.Globs = append(l.guard.Globs, l.besidesProject(glob)...)
	}
	if l.repository.common != "" {
		l.guard.GitDirs = []string{l.repository.common}
	}
	l.rules.hidden = append(l.rules.hidden, systemSecrets...)
	l.rules.revealed = append(l.rules.revealed, certificates...)
	for _, name := range certificateVariables {
		if real, err := filepath.EvalSymlinks(os.Getenv(name)); err == nil && filepath.IsAbs(real) && !l.mayBePlanted(os.Getenv(name)) {
			l.rules.revealed = append(l.rules.revealed, literal(real))
		}
	}
	return nil
}

// besidesProject anchors a glob at each writable folder. The project may itself lie below a match, as a worktree in ~/.catena does.
func (l *layout) besidesProject(glob string) (anchored []string) {
	for _, folder := range l.changeable {
		anchored = append(anchored, literal(folder)+glob)
	}
	return anchored
}

// globs also gives each glob as it reads once the links in its fixed start are followed.
func (l *layout) globs(written []string, restrict bool) (globs []string, err error) {
	for _, glob := range written {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("%q is not a glob", glob)
		}
		for _, glob := range withoutBraces(glob) {
			if !filepath.IsAbs(glob) {
				glob = literal(l.spec.Project) + "/" + glob
			}
			glob = strings.ReplaceAll(strings.TrimSuffix(filepath.Clean(glob), "/**"), "[!", "[^")
			globs = append(globs, glob)
			start, rest := fixedStart(glob)
			if real, err := filepath.EvalSymlinks(start); err == nil && real != start && (restrict || !l.mayBePlanted(start)) {
				globs = append(globs, literal(real)+rest)
			}
		}
	}
	return globs, nil
}

// fixedStart splits a glob into the path that all its matches lie in, and the rest.
func fixedStart(glob string) (path, rest string) {
	var start []byte
	path, rest = "/", glob
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '*', '?', '[':
			return path, rest
		case '\\':
			i = min(i+1, len(glob)-1)
		case '/':
			if i > 0 {
				path, rest = string(start), glob[i:]
			}
		}
		start = append(start, glob[i])
	}
	return string(start), ""
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`, `}`, `\}`)

func literal(path string) string { return globEscaper.Replace(path) }

// withoutBraces spells out the alternatives of a valid glob.
func withoutBraces(glob string) (globs []string) {
	var cuts []int
	for i, depth, inClass := 0, 0, false; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '[' || inClass:
			inClass = c != ']'
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			cuts = append(cuts, i)
			for n, cut := range cuts[1:] {
				globs = append(globs, withoutBraces(glob[:cuts[0]]+glob[cuts[n]+1:cut]+glob[i+1:])...)
			}
			return globs
		}
	}
	return []string{glob}
}

func covers(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

func (r rules) denies(path string) bool { return covers(r.hidden, path) }

// hides judges a folder by the files that it may hold: one named .env is often Python's.
func (r rules) hides(path string, isDir bool) bool {
	name := path
	if isDir {
		name += "/x"
	}
	return r.denies(path) || policies.NamedLikeSecret(name) && !covers(r.revealed, path)
}
