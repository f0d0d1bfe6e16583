package jail

import (
	"path"
	"slices"
	"strings"
)

// A position is how many parts of a glob a path has matched.
type position struct{ glob, part int }

// follow gives the positions that a path reaches, in order, or that it is covered.
func (g *Guard) follow(name string) (reached []position, covered bool) {
	if g.parts == nil {
		for _, glob := range g.Globs {
			g.parts = append(g.parts, partsOf(strings.TrimSuffix(glob, "/**")))
		}
	}
	names := partsOf(name)
	for glob, parts := range g.parts {
		at, next := make([]bool, len(parts)+1), make([]bool, len(parts)+1)
		at[0] = true
		for i := 0; ; i++ {
			for part := range parts {
				at[part+1] = at[part+1] || at[part] && parts[part] == "**"
			}
			if at[len(parts)] {
				return nil, true
			}
			if i == len(names) {
				break
			}
			clear(next)
			for part, pattern := range parts {
				if at[part] && pattern == "**" {
					next[part] = true
				} else if at[part] {
					matches, _ := path.Match(pattern, names[i])
					next[part+1] = matches
				}
			}
			at, next = next, at
		}
		for part, is := range at {
			if is {
				reached = append(reached, position{glob, part})
			}
		}
	}
	return reached, false
}

func partsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '/' })
}

// inGit gives the parts of a path below the git folder that it lies in.
func (g *Guard) inGit(name string) (below []string, in bool) {
	rest, inProject := name, Within(g.Project, name)
	if inProject {
		rest = name[len(g.Project):] // a worktree may itself lie in a git folder
	}
	for _, dir := range g.GitDirs {
		if Within(dir, name) && (!inProject || Within(g.Project, dir)) {
			return partsOf(name[len(dir):]), true
		}
	}
	parts := partsOf(rest)
	i := slices.Index(parts, ".git")
	return parts[i+1:], i >= 0
}

// Protects reports whether nothing may be made, changed or removed at a path.
func (g *Guard) Protects(name string) bool {
	if _, covered := g.follow(name); covered {
		return true
	}
	below, inGit := g.inGit(name)
	switch {
	case !inGit:
		// With a HEAD, git would take any folder for a repository, and obey the config in it.
		return path.Base(name) == "HEAD" && Within(g.Project, name)
	case len(below) == 0:
		return true
	case below[0] == "refs" || below[0] == "logs": // a branch may have any name
		return false
	}
	switch strings.TrimSuffix(below[len(below)-1], ".lock") {
	case "config", "config.worktree", "commondir", "gitdir":
		return true
	}
	return slices.Contains(below, "hooks")
}

// leadsOn reports whether a link at a path would decide what a protected name below it means.
func (g *Guard) leadsOn(name string) bool {
	if _, inGit := g.inGit(name); inGit {
		return true
	}
	reached, _ := g.follow(name)
	ordinary, _ := g.follow(path.Dir(name) + "/\x00")
	return !slices.Equal(reached, ordinary)
}

// sameBelow reports whether the same names are protected below two folders, so that one may become the other.
func (g *Guard) sameBelow(a, b string) bool {
	_, aInGit := g.inGit(a)
	_, bInGit := g.inGit(b)
	belowA, _ := g.follow(a)
	belowB, _ := g.follow(b)
	return !aInGit && !bInGit && slices.Equal(belowA, belowB)
}
