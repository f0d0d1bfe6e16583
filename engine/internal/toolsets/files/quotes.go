package files

import (
	"slices"
	"strings"
)

// A quoteStyle is how the file's quotes differ from the old text's.
type quoteStyle struct {
	swapped  bool            // single for double, or the reverse
	differs  map[string]bool // by plain form
	hasPlain map[string]bool // the file has the plain form somewhere
}

func (e *looseEdit) quoteStyle() quoteStyle {
	style := quoteStyle{differs: map[string]bool{}, hasPlain: map[string]bool{}}
	for i, t := range e.old {
		if t.isQuote() && t.text != e.actual[i].text {
			style.swapped = style.swapped || t.plain() != e.actual[i].plain()
			style.differs[t.plain()] = true
		}
	}
	for plain := range style.differs {
		style.hasPlain[plain] = strings.Contains(e.text, plain)
	}
	return style
}

func (e *looseEdit) changesQuotes() bool {
	unkept := 0
	for _, t := range e.old {
		if t.isQuote() {
			unkept++
		}
	}
	for i, t := range e.new {
		if !t.isQuote() {
			continue
		}
		if e.kept[i] < 0 {
			return true
		}
		unkept--
	}
	return unkept > 0
}

// addsExpansion reports a new escape or variable between quotes. Shells, PHP and Ruby read one only between double ones.
func (e *looseEdit) addsExpansion() bool {
	quoted := false
	for i, t := range e.new {
		switch {
		case t.isQuote():
			quoted = !quoted
		case quoted && e.kept[i] < 0 && (strings.ContainsAny(t.text, "$\\`") || t.text == "{" && e.new[i-1].text == "#"):
			return true
		}
	}
	return false
}

// token returns the text to write for a new token.
func (e *looseEdit) token(i int, quotes quoteStyle) (string, error) {
	t := e.new[i]
	plain := t.plain()
	switch {
	case e.kept[i] >= 0:
		return e.actual[e.kept[i]].text, nil
	case !quotes.differs[plain]:
		return t.text, nil
	case !slices.ContainsFunc(e.actual, func(a token) bool { return a.plain() == plain && a.text != plain }):
		return plain, nil
	case quotes.hasPlain[plain]: // the file has both kinds, as code with prose in its strings does
		return "", errQuotes
	}
	pair := []rune("“”")
	if plain == "'" {
		pair = []rune("‘’")
	}
	if i == 0 || t.gap != "" || strings.Contains("([{", e.new[i-1].text) {
		return string(pair[0]), nil
	}
	return string(pair[1]), nil
}
