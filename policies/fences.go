package policies

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// Fences are a policy's rules about files, in the terms of a sandbox. Their globs are absolute.
type Fences struct {
	// Hidden is what may not be read unasked, and Protected what may not be written at all.
	Hidden, Protected []string
	// Revealed is named like a secret, and allowed by that name.
	Revealed []string
	// Partial says that a rule has a condition or an exception, which no glob
	// can express. [Policy.Fence] must then be asked about the project's files.
	Partial bool
}

// Fences gives what a sandbox must keep from the commands that run in a project.
func (p *Policy) Fences(root string) Fences {
	var fences Fences
	p.addFences(root, &fences)
	// A rule may name the checkout's files by their whole paths, and then holds for their copies.
	if tree := p.context.Worktree; tree.Copy != "" {
		elsewhere := func(glob string) bool { return !strings.HasPrefix(glob, FenceGlob(tree.Copy)+"/") }
		fences.Partial = fences.Partial || slices.ContainsFunc(slices.Concat(fences.Hidden, fences.Protected), elsewhere)
	}
	// A glob is among its own matches, so this asks all that binds the policy.
	fences.Revealed = slices.DeleteFunc(fences.Revealed, func(glob string) bool { return !p.MayReveal(root, strings.ReplaceAll(glob, `\`, "")) })
	return fences
}

// Fence says what the rules that single out a file keep a sandboxed command from. The floor is left to the sandbox.
func (p *Policy) Fence(root, name string) (hidden, protected bool) {
	call := p.anchored(Call{Root: root})
	ruling := func(tool string) Action {
		if f := p.byRules(fileSubject(call, tool, name, "")); f.narrow {
			return f.Action
		}
		return Allow
	}
	hidden, protected = ruling("read_file") != Allow, ruling("write_file") == Deny
	for _, bound := range p.bounds {
		alsoHidden, alsoProtected := bound.Fence(root, name)
		hidden, protected = hidden || alsoHidden, protected || alsoProtected
	}
	return hidden, protected
}

// FenceGlob gives the glob that matches one path.
func FenceGlob(name string) string { return escapeGlob(filepath.ToSlash(name)) }

func (p *Policy) addFences(root string, fences *Fences) {
	call := p.anchored(Call{Root: root})
	roots := append([]string{call.Root}, call.folders...)
	for _, rules := range [][]rule{p.rules, p.restrictions, p.savedRules()} {
		fences.Hidden = append(fences.Hidden, fences.globsOf(rules, "read_file", roots, Approve)...)
		fences.Protected = append(fences.Protected, fences.globsOf(rules, "write_file", roots, Deny)...)
	}
	for _, r := range slices.Concat(p.rules, p.savedRules()) {
		if patterns, alone := r.paths(); alone && !r.restricts() && r.covers(schemas.FilesToolset, "read_file") {
			patterns = slices.DeleteFunc(patterns, func(pattern string) bool { return secretMark(pattern) == "" })
			fences.Revealed = append(fences.Revealed, r.from(roots, patterns)...)
		}
	}
	for _, bound := range p.bounds {
		bound.addFences(root, fences)
	}
}

// globsOf lists the paths for which the rules answer a tool with at least the given action.
func (f *Fences) globsOf(rules []rule, tool string, roots []string, least Action) (globs []string) {
	hasException := false
	for _, r := range rules {
		if !r.covers(schemas.FilesToolset, tool) || r.onCommand {
			continue
		}
		patterns, alone := r.paths()
		switch {
		case !r.singlesOut():
			return globs // it decides all that is left
		case strictness(r.decision.Action) < strictness(least):
			hasException = true
		case alone && !hasException:
			globs = append(globs, r.from(roots, patterns)...)
		default:
			f.Partial = true
			for _, pattern := range patterns { // nobody will ask about the files outside the project
				if path.IsAbs(pattern) && new(Call).placeFrom(roots[0], pattern).rel == "" {
					globs = append(globs, pattern)
				}
			}
		}
	}
	return globs
}

// paths gives the globs of a rule's tests on a path, and whether the rule demands nothing else.
func (r *rule) paths() (patterns []string, alone bool) {
	for _, t := range r.tests {
		switch t := t.(type) {
		case pathTest:
			for _, g := range t {
				patterns = append(patterns, g.text)
			}
		case *comparison:
			if t.key == "path" && t.cleaned.isPattern {
				patterns = append(patterns, t.cleaned.text)
			} else if t.key == "path" {
				patterns = append(patterns, escapeGlob(t.cleaned.text))
			}
		}
	}
	return patterns, patterns != nil && len(r.tests) == 1 && r.expr == nil
}

// from makes a rule's globs absolute, once for each of the project's folders.
func (r *rule) from(roots, patterns []string) (globs []string) {
	if r.folder != "" && !slices.Contains(roots, r.folder) {
		roots = append(slices.Clip(roots), r.folder)
	}
	for _, pattern := range patterns {
		if path.IsAbs(pattern) {
			globs = append(globs, pattern)
			continue
		}
		for _, root := range roots {
			globs = append(globs, path.Join(FenceGlob(root), pattern))
		}
	}
	return globs
}
