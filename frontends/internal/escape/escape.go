// Package escape spells out the characters that a reader could be misled by.
package escape

import (
	"strconv"
	"strings"
	"unicode"
)

// Deceptive reports whether r could act on a terminal, or hide or reorder text:
// a direction mark, a line or paragraph separator, or a control other than newline and tab.
func Deceptive(r rune) bool {
	if r < '\u2000' && r != '\u061c' {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Spell writes r as in a Go string, such as \r or \u202e.
func Spell(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

// Text replaces each unsafe character by its spelling.
func Text(text string, unsafe func(rune) bool, spell func(rune) string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
