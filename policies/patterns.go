package policies

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/catena/catena/policies/internal/shell"
	"github.com/catena/catena/schemas"
)

// A commandPattern matches a command word by word.
type commandPattern struct {
	text  string
	words []glob
	open  bool          // any number of words may follow
	loose *loosePattern // nil without words after the program
}

func (p commandPattern) withLooseForm() commandPattern {
	if len(p.words) > 1 {
		p.loose = newLoosePattern(p)
	}
	return p
}

func prefixPattern(text string) commandPattern {
	p := commandPattern{text: text, open: true}
	for word := range strings.FieldsSeq(text) {
		p.words = append(p.words, newGlob(word, false))
	}
	return p.withLooseForm()
}

// newCommandPattern splits at blanks. Quotes and backslashes make text plain, as in a shell.
func newCommandPattern(text string) (commandPattern, error) {
	p := commandPattern{text: text}
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimSpace(rest) {
		var word glob
		var err error
		if word, rest, err = cutPatternWord(rest); err != nil {
			return p, fmt.Errorf("%q %w", text, err)
		}
		p.words = append(p.words, word)
	}
	if len(p.words) == 0 {
		return p, errors.New("the pattern is empty")
	}
	if last := p.words[len(p.words)-1]; last.isPattern && last.text == "*" {
		p.words, p.open = p.words[:len(p.words)-1], true
	}
	return p.withLooseForm(), nil
}

func cutPatternWord(text string) (word glob, rest string, err error) {
	var plain, pattern strings.Builder
	var quote byte
	wild, i := false, 0
	for ; i < len(text) && (quote != 0 || strings.IndexByte(" \t\r\n", text[i]) < 0); i++ {
		b, bare := text[i], quote == 0
		switch {
		case b == '\\' && quote != '\'' && i+1 < len(text):
			i++
			b, bare = text[i], false
		case bare && (b == '\'' || b == '"'), !bare && b == quote:
			quote ^= b
			continue
		case bare && strings.HasPrefix(text[i:], "\u00a0"):
			return word, "", errors.New("holds a no-break space, which does not separate words")
		case bare && strings.IndexByte(";&|<>", b) >= 0:
			return word, "", fmt.Errorf("holds %c, so it never matches", b)
		}
		wild = wild || bare && (b == '*' || b == '?')
		if !bare && strings.IndexByte(globSigns, b) >= 0 {
			pattern.WriteByte('\\')
		}
		wild = wild || bare && b == ',' && strings.Contains(pattern.String(), "{")
		plain.WriteByte(b)
		pattern.WriteByte(b)
	}
	switch {
	case quote != 0:
		return word, "", errors.New("has a quote that is not closed")
	case !wild:
		return newGlob(plain.String(), false), text[i:], nil
	case !doublestar.ValidatePattern(pattern.String()):
		return word, "", errors.New("is not a valid glob")
	}
	return newGlob(pattern.String(), true), text[i:], nil
}

const globSigns = `*?[]{}\`

func escapeGlob(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if strings.IndexByte(globSigns, b) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(b)
	}
	return out.String()
}

func hasFolder(program string) bool { return strings.ContainsAny(program, `/\`) }

// matchesRest compares the words after the program's name.
func (p *commandPattern) matchesRest(words []shell.Word) answer {
	for i := 1; i < len(p.words); i++ {
		switch {
		case i >= len(words):
			return no
		case !words[i].Known():
			if words[i].Text == p.words[i].text {
				return max(maybe, answerOf(words[i].Form == shell.Glob && len(words) == len(p.words) && i == len(words)-1))
			}
			return maybe
		case !p.words[i].matchesAcrossSlashes(words[i].Text):
			return no
		}
	}
	switch extra := words[len(p.words):]; {
	case p.open || len(extra) == 0:
		return yes
	case slices.ContainsFunc(extra, shell.Word.Known):
		return no
	}
	return maybe
}

// A commandTest holds if any of its patterns matches.
type commandTest struct {
	patterns     []commandPattern
	isPrefixList bool // Contenox's, which vouches for no wrapper and no substitution
}

func (t *commandTest) holds(s *subject, restricts bool) answer {
	if !s.isCommand() || len(s.step.Words) == 0 {
		return no
	}
	held := no
	for i := range t.patterns {
		p := &t.patterns[i]
		var got answer
		switch {
		case len(p.words) == 0:
			got = yes
		case !s.step.Words[0].Known():
			got = maybe
		case t.matchesProgram(&p.words[0], s, restricts):
			got = p.matchesRest(s.step.Words)
			if got != yes && restricts && p.loose != nil {
				got = max(got, p.loose.matches(s))
			}
		}
		if got == yes && s.admits(p.text) {
			return yes
		}
		held = max(held, min(got, respelled))
	}
	return held
}

func (t *commandTest) matchesProgram(pattern *glob, s *subject, restricts bool) bool {
	program := s.step.Words[0].Text
	if restricts {
		base := s.line.base(s.step)
		return pattern.matchesAcrossSlashes(program) || pattern.matches(base) ||
			!pattern.isPattern && strings.EqualFold(pattern.text[strings.LastIndexByte(pattern.text, '/')+1:], base)
	}
	if t.isPrefixList && (s.step.Wrapped || s.line.Substitutes) {
		return false
	}
	if t.isPrefixList && !hasFolder(pattern.text) {
		program = shell.System(program)
	}
	return pattern.matches(program) && s.isPlain() && (!pattern.isPattern || !strings.Contains(program, ".."))
}

// A pathTest holds if any of its globs matches the file that a call acts on.
type pathTest []glob

func newPathPattern(text string) (glob, error) {
	if strings.HasSuffix(text, "/") {
		text += "**"
	}
	cleaned := path.Clean(text)
	switch {
	case text == "" || !doublestar.ValidatePattern(cleaned):
		return glob{}, fmt.Errorf("%q is not a valid glob", text)
	case strings.HasPrefix(cleaned, "~/") || strings.HasPrefix(cleaned, "../"):
		return glob{}, fmt.Errorf("%q would never match", text)
	}
	return newGlob(cleaned, true), nil
}

func (t pathTest) holds(s *subject, restricts bool) answer {
	switch {
	case s.toolset == schemas.ShellToolset:
		return no
	case s.anywhere:
		return maybe
	}
	for i := range t {
		g := &t[i]
		if (g.matchesPlace(s.real, restricts) || restricts && s.written != s.real && g.matchesPlace(s.written, true)) && s.admits(g.text) {
			return yes
		}
	}
	return no
}

// matchesPlace keeps a relative glob inside the project, unless it restricts and starts with **.
func (g *glob) matchesPlace(p place, restricts bool) bool {
	if path.IsAbs(g.text) || filepath.IsAbs(g.text) || p.rel == "" && restricts && strings.HasPrefix(g.text, "**/") {
		return g.matchesPath(p.abs, restricts)
	}
	return g.matchesPath(p.rel, restricts)
}
