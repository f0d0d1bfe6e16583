package policies

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// hiddenBy returns an earlier rule that surely matches whatever a later one would, or nil.
func hiddenBy(earlier []rule, later *rule) *rule {
	const mostCompared = 500 // which keeps a huge file's check linear
	for i := range earlier[:min(len(earlier), mostCompared)] {
		r := &earlier[i]
		if !r.includes(&later.scope) || r.expr != nil && (later.expr == nil || later.expr.source != r.expr.source) {
			continue
		}
		if all(r.tests, func(wide test) bool {
			return slices.ContainsFunc(later.tests, func(narrow test) bool { return implies(narrow, wide) })
		}) {
			return r
		}
	}
	return nil
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func (s *scope) includes(other *scope) bool {
	switch {
	case *s == *other, *s == scope{}:
		return true
	case other.glob != "":
		toolset, _, _ := strings.Cut(other.glob, ".")
		return s.glob == "" && s.tool == "" && s.toolset == toolset
	case other.toolset == "":
		return false
	case other.tool == "" && other.canonical == schemas.ShellToolset:
		return s.covers(other.canonical, schemas.ShellToolset)
	case other.tool == "":
		return s.glob == "" && s.tool == "" && s.toolset == other.canonical
	}
	return s.covers(other.canonical, other.tool)
}

func implies(narrow, wide test) bool {
	switch w := wide.(type) {
	case *commandTest:
		n, ok := narrow.(*commandTest)
		return ok && all(n.patterns, func(p commandPattern) bool { return slices.ContainsFunc(w.patterns, p.within) })
	case pathTest:
		n, ok := narrow.(pathTest)
		return ok && all(n, func(g glob) bool { return slices.ContainsFunc(w, g.within) })
	case *comparison:
		n, ok := narrow.(*comparison)
		return ok && n.key == w.key && (n.value == w.value || n.key == "path" && n.cleaned.within(w.cleaned))
	}
	return reflect.DeepEqual(narrow, wide)
}

func (p commandPattern) within(wide commandPattern) bool {
	if len(p.words) < len(wide.words) || !wide.open && (p.open || len(p.words) > len(wide.words)) {
		return false
	}
	for i, word := range wide.words {
		if own := p.words[i]; own != word && (own.isPattern || !word.matchesAcrossSlashes(own.text)) {
			return false
		}
	}
	return true
}

func (g glob) within(wide glob) bool {
	folder, isTree := strings.CutSuffix(wide.text, "**")
	if strings.HasPrefix(g.text, "/") != strings.HasPrefix(wide.text, "/") {
		return false
	}
	return g == wide || !g.isPattern && wide.matches(g.text) ||
		isTree && wide.isPattern && (folder == "" || strings.HasSuffix(folder, "/")) && strings.HasPrefix(g.text, folder)
}

// liftsFloor reports whether a pattern names something that the floor asks about.
func liftsFloor(pattern string) bool {
	return secretMark(strings.TrimRight(pattern, "*")) != "" || runsLaterMark(pattern) != "" ||
		path.IsAbs(pattern) && strings.Contains(pattern, "/.") // it may be a dot-file of the user's home
}

// repeats reports whether a rule says the same as another under a toolset's other name, as Contenox needs.
func (r *rule) repeats(other *rule) bool {
	return r.decision.Action == other.decision.Action && r.canonical == other.canonical && r.toolset != other.toolset
}

// mayLift reports whether a rule has work to do even behind a wider one that allows.
func (r *rule) mayLift(file ruleFile) bool {
	if len(file.Host) > 0 || file.Composed {
		return !r.restricts()
	}
	patterns := slices.Clone(file.Path)
	for _, command := range file.Command {
		patterns = append(patterns, strings.Fields(command)...)
	}
	for _, when := range file.When {
		if patterns = append(patterns, when.Value); when.Key == "url" {
			return !r.restricts()
		}
	}
	return !r.restricts() && (slices.ContainsFunc(patterns, liftsFloor) || strings.Contains(file.If, "url"))
}
