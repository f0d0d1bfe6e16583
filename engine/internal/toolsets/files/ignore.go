package files

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An ignoreList is the rules of one ignore file, which outrank those of its parent.
type ignoreList struct {
	parent *ignoreList
	dir    string
	rules  []ignoreRule
}

type ignoreRule struct {
	glob
	negated, dirOnly bool
}

// A glob matches a path from some folder or, if it has no slash, a name at any depth.
type glob struct {
	pattern  string
	anchored bool
	// prefix and suffix are the literal ends, which turn most names away cheaply.
	prefix, suffix string
}

func newGlob(pattern string) (g glob, valid bool) {
	g = glob{pattern: strings.TrimPrefix(pattern, "/"), anchored: strings.Contains(pattern, "/")}
	const special = `*?[]{}\`
	g.prefix = g.pattern
	if i := strings.IndexAny(g.pattern, special); i >= 0 {
		// A slash beside "**" may match nothing.
		g.prefix = strings.TrimSuffix(g.pattern[:i], "/")
		g.suffix = strings.TrimPrefix(g.pattern[strings.LastIndexAny(g.pattern, special)+1:], "/")
	}
	return g, doublestar.ValidatePattern(g.pattern)
}

func (g *glob) matches(rel, name string) bool {
	if g.anchored {
		name = rel
	}
	return strings.HasPrefix(name, g.prefix) && strings.HasSuffix(name, g.suffix) && doublestar.MatchUnvalidated(g.pattern, name)
}

// with returns the list extended by an ignore file whose patterns start at dir.
func (l *ignoreList) with(dir, file string) *ignoreList {
	source, _ := readDisk(file) // like git, go on without a file that cannot be read
	var rules []ignoreRule
	for line := range strings.Lines(source.text()) {
		if rule, ok := parseIgnoreRule(line); ok {
			rules = append(rules, rule)
		}
	}
	if len(rules) == 0 {
		return l
	}
	return &ignoreList{parent: l, dir: dir, rules: rules}
}

func parseIgnoreRule(line string) (rule ignoreRule, ok bool) {
	line = strings.TrimRight(line, "\r\n")
	for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
		line = line[:len(line)-1]
	}
	if line == "" || line[0] == '#' {
		return rule, false
	}
	line, rule.negated = strings.CutPrefix(line, "!")
	line, rule.dirOnly = strings.CutSuffix(line, "/")
	// To git, braces are plain characters, and "a/**" is what is inside a but not a itself.
	line = strings.ReplaceAll(strings.ReplaceAll(line, "{", `\{`), "}", `\}`)
	if strings.HasSuffix(line, "/**") {
		line += "/*"
	}
	rule.glob, ok = newGlob(line)
	return rule, ok
}

func (l *ignoreList) ignores(path, name string, isDir bool) bool {
	for ; l != nil; l = l.parent {
		rel := filepath.ToSlash(strings.TrimPrefix(path[len(l.dir):], string(filepath.Separator)))
		for i := len(l.rules) - 1; i >= 0; i-- {
			if rule := &l.rules[i]; (isDir || !rule.dirOnly) && rule.matches(rel, name) {
				return !rule.negated
			}
		}
	}
	return false
}

// inheritedIgnores returns the rules that reach dir from above: from the top of
// its repository, or outside one from root.
func inheritedIgnores(ctx context.Context, root, dir string) *ignoreList {
	folders := []string{dir}
	for !isRepository(dir) && filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	inRepository := isRepository(dir)
	if !inRepository {
		folders = folders[:slices.Index(folders, root)+1]
	}
	var list *ignoreList
	for i := len(folders) - 1; i > 0; i-- {
		if inRepository && folders[i] == dir {
			list = repositoryIgnores(ctx, dir)
		}
		list = list.with(folders[i], filepath.Join(folders[i], ignoreFile))
		if list.ignores(folders[i-1], filepath.Base(folders[i-1]), true) {
			list = nil // an ignored folder that was asked for by name is searched
		}
	}
	return list
}

const (
	gitDir      = ".git"
	ignoreFile  = ".gitignore"
	excludeFile = ".git/info/exclude"
)

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, gitDir))
	return err == nil
}
