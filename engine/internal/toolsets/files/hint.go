package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/catena/catena/schemas"
)

// Hints are for a model whose call nearly worked. Each comes from a search
// like the model's own, so it names nothing that a search would hide.

const (
	hintTime       = time.Second // for the searches behind one hint
	maxHintedPaths = 3
)

func (l *listing) wantsHint() bool { return !l.fromTask && len(l.lines) == 0 && l.full == "" }

// withPathHint adds, to the error for a missing path, the paths that may have been meant.
func (r *request) withPathHint(ctx context.Context, err error) error {
	if r.fromTask || !errors.Is(err, fs.ErrNotExist) || !isMissing(r.path) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hintTime)
	defer cancel()
	top := *r
	top.path = r.root
	name, folder := filepath.Base(r.path), filepath.Dir(r.path)
	var best []string
	bestRank := 1
	_, _ = top.walk(ctx, anyDepth, func(e entry) bool {
		rank := likeness(name, e.Name())
		if rank > 0 && filepath.Dir(e.path) == folder {
			rank += 2
		}
		if rank < bestRank || !r.mayReveal(e.path) {
			return true
		}
		if rank > bestRank {
			best, bestRank = nil, rank
		}
		if len(best) < maxHintedPaths {
			best = append(best, oneLine(relative(r.dir, e.path)))
		}
		return true
	})
	if len(best) == 0 {
		return err
	}
	return fmt.Errorf("%w. Did you mean %s?", err, strings.Join(best, " or "))
}

// likeness is 2 for the same name in any case, 1 for a slip or another extension, and else 0.
func likeness(wanted, name string) int {
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	if strings.EqualFold(wanted, name) {
		return 2
	}
	if _, near := schemas.Nearest(stem(wanted), []string{stem(name)}); near || stem(name) != "" && stem(wanted) == stem(name) {
		return 1
	}
	return 0
}

// nearGlobs returns the globs that may have been meant, the likeliest first.
func nearGlobs(g glob) (near []glob) {
	var patterns []string
	if strings.Contains(g.pattern, "[") {
		escaped := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(g.pattern)
		patterns = append(patterns, escaped)
	}
	if strings.ContainsAny(g.pattern, ",|") && !strings.Contains(g.pattern, "{") {
		patterns = append(patterns, "{"+strings.NewReplacer("|", ",", " ", "").Replace(g.pattern)+"}")
	}
	if g.anchored {
		folder, name := path.Split(g.pattern)
		patterns = append(patterns, "**/"+g.pattern, folder+"**/"+name, name)
	} else if !strings.Contains(g.pattern, "*") {
		patterns = append(patterns, "*"+g.pattern+"*")
	}
	if lower := strings.ToLower(g.pattern); lower != g.pattern {
		patterns = append(patterns, lower)
	}
	for _, pattern := range patterns {
		if other, valid := newGlob(pattern); valid {
			near = append(near, other)
		}
	}
	return near
}

// globHint names a glob near one that selects no file, and a file that it selects. It is "" if there is none.
func (r *request) globHint(ctx context.Context, g glob) string {
	ctx, cancel := context.WithTimeout(ctx, hintTime)
	defer cancel()
	firstOf := func(g glob) (name string) {
		_, _ = finder{g}.each(ctx, r, func(e entry) bool {
			name = oneLine(relative(r.dir, e.path))
			return false
		})
		return name
	}
	near := nearGlobs(g)
	if len(near) == 0 || firstOf(g) != "" {
		return ""
	}
	for _, other := range near {
		name := firstOf(other)
		switch {
		case name == "":
		case strings.Contains(other.pattern, `\[`):
			return fmt.Sprintf(" Brackets in a name need an escape: the glob %s finds %s.", other.pattern, name)
		default:
			return fmt.Sprintf(" The glob %s finds %s.", other.pattern, name)
		}
	}
	return ""
}

// hint says which other arguments would have found something, or is "".
func (s search) hint(ctx context.Context, r *request) string {
	ctx, cancel := context.WithTimeout(ctx, hintTime)
	defer cancel()
	if hint := r.globHint(ctx, s.glob); hint != "" {
		return hint
	}
	finds := func(text string, isRegexp, ignoreCase bool) bool {
		pattern, err := compilePattern(text, isRegexp, ignoreCase)
		if err != nil || pattern.MatchString("") { // it would match every line
			return false
		}
		other := search{pattern: pattern, glob: s.glob, lines: s.lines}
		first := *r
		first.grepMatches = 1
		out, err := other.gather(ctx, &first)
		return err == nil && len(out.lines) > 0
	}
	special := regexp.QuoteMeta(s.text) != s.text
	switch {
	case special && !s.isRegexp && finds(s.text, true, s.ignoreCase):
		return ` The pattern was taken as literal text. With "regex": true it has matches.`
	case special && s.isRegexp && finds(s.text, false, s.ignoreCase):
		return ` As literal text, with "regex": false, it has matches.`
	case strings.Contains(s.text, `\|`) && finds(strings.ReplaceAll(s.text, `\|`, "|"), true, s.ignoreCase):
		return ` With | in place of \| and "regex": true it has matches.`
	case !s.ignoreCase && finds(s.text, s.isRegexp, true):
		return ` With "ignore_case": true it has matches.`
	}
	return ""
}
