package files

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A token is a word or one other character, with the white space before it.
// The last token of a text has only white space.
type token struct{ gap, text string }

func tokensOf(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for rest := text; ; {
			start := len(rest) - len(strings.TrimLeftFunc(rest, isBlank))
			end := start + tokenLength(rest[start:])
			if !yield(token{rest[:start], rest[start:end]}) || start == end {
				return
			}
			rest = rest[end:]
		}
	}
}

func tokenLength(text string) int {
	if strings.HasPrefix(text, "...") { // one token, as an ellipsis is
		return len("...")
	}
	_, first := utf8.DecodeRuneInString(text)
	return max(first, len(text)-len(strings.TrimLeftFunc(text, inWord)))
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

// inWord leaves out the scripts that put no space between words.
func inWord(r rune) bool {
	const firstIdeograph = '\u2e80'
	return r == '_' || r < firstIdeograph && unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || unicode.Is(unicode.Hangul, r)
}

func (t token) isWord() bool {
	first, _ := utf8.DecodeRuneInString(t.text)
	return inWord(first)
}

func (t token) startsLine() bool { return strings.Contains(t.gap, "\n") }

// indent returns the white space before the token on its own line.
func (t token) indent() string { return t.gap[strings.LastIndexByte(t.gap, '\n')+1:] }

// plain returns the token's text with ASCII for each character that looks like it.
func (t token) plain() string {
	if isASCII(t.text) {
		return t.text
	}
	if t.text == "…" {
		return "..."
	}
	return strings.Map(plainRune, norm.NFC.String(t.text))
}

func plainRune(r rune) rune {
	const cyrillic, latin = "\u0430\u0435\u043e\u0440\u0441\u0445", "aeopcx"
	switch {
	case strings.ContainsRune("‘’‚‛′", r):
		return '\''
	case strings.ContainsRune("“”„‟″", r):
		return '"'
	case strings.ContainsRune("‐‑‒–—−", r):
		return '-'
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case strings.ContainsRune(cyrillic, r):
		return rune(latin[strings.IndexRune(cyrillic, r)/2])
	}
	return r
}

func (t token) isQuote() bool { return t.plain() == `"` || t.plain() == "'" }

// outline returns what a loose match compares: a text's tokens in plain form,
// each between two spaces, and the breaks between its lines.
func outline(text string) string {
	var out strings.Builder
	for t := range tokensOf(text) {
		if t.text == "" {
			break
		}
		if t.startsLine() && out.Len() > 0 {
			out.WriteByte('\n')
		}
		out.WriteByte(' ')
		out.WriteString(strings.ReplaceAll(t.plain(), "'", `"`))
		out.WriteByte(' ')
	}
	return out.String()
}
