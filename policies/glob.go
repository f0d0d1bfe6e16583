package policies

import (
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// foldsCase is true where file systems usually take ".ENV" for ".env".
const foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// A glob is a valid pattern, or plain text. Globs are compared with ==.
type glob struct {
	spelling
	folded spelling // as foldName spells it
}

// A spelling is one way to write a glob.
type spelling struct {
	text      string
	start     string // what every match begins with
	isPattern bool
}

func newGlob(text string, isPattern bool) glob {
	written := newSpelling(text, isPattern)
	return glob{written, newSpelling(foldName(text), written.isPattern)}
}

func newSpelling(text string, isPattern bool) spelling {
	g := spelling{text: text, start: text}
	if i := strings.IndexAny(text, `*?[{\`); isPattern && i >= 0 {
		g.start, g.isPattern = strings.TrimSuffix(text[:i], "/"), true
	}
	return g
}

func (g *spelling) matches(text string) bool {
	return g.text == text || g.isPattern && strings.HasPrefix(text, g.start) && doublestar.MatchUnvalidated(g.text, text)
}

// matchesAcrossSlashes lets "rm *" stop "rm /tmp/x".
func (g *spelling) matchesAcrossSlashes(text string) bool {
	return g.text == text || g.isPattern && strings.HasPrefix(text, g.start) && doublestar.MatchUnvalidated(withoutSlashes(g.text), withoutSlashes(text))
}

func (g *glob) matchesPath(name string, restricts bool) bool {
	if name == "" {
		return false
	}
	if g.matches(name) {
		return true
	}
	if !restricts {
		return false
	}
	foldedName := foldName(name)
	if g.folded.text == g.text && foldedName == name {
		return false
	}
	return g.folded.matches(foldedName)
}

// foldName gives one spelling for names that look the same: an accent may be stored apart from its letter.
func foldName(name string) string {
	if foldsCase {
		name = strings.ToLower(name)
	}
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf { // norm's own check takes longer than the match
			return norm.NFC.String(name)
		}
	}
	return name
}
