package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Source code, styles and translations put all kinds of things after a name such
// as "csrf-token". What is hidden there a model cannot read or edit.

// inWords matches words and short numbers with marks between them: a path, an identifier, a message's key.
var inWords = sync.OnceValue(func() *regexp.Regexp {
	const word = `(?:[A-Z]?[a-z]{1,14}(?:[A-Z][a-z]{2,14})*|[A-Z]{2,5}|[a-z]?\d{1,4})`
	return regexp.MustCompile(`^[-./*&]*` + word + `(?:[-_./:]+` + word + `)*[:!?]?$`)
})

var (
	// tokenHeaders are the words before "-token" that make a name a header's.
	tokenHeaders = vocabulary(strings.Fields("private job deploy auth access api security session"))
	fixtureWords = vocabulary(strings.Fields("test testing fake mock example sample invalid expired valid bad wrong some foo bar"))
)

// isOrdinary holds for a header's value that is rather part of a text about such headers. rest follows it.
func isOrdinary(header, value, rest string, hasScheme bool) bool {
	if !inWords().MatchString(value) {
		return false
	}
	words, name := wordsOf(value), wordsOf(header)
	isFixture := fixtureWords.hasAny(words) && !slices.ContainsFunc(words, func(word string) bool { return !fixtureWords.has(word) && !fillerWords.has(word) })
	if hasScheme || isFixture {
		return isFixture
	}
	isSurelyAHeader := !strings.HasPrefix(header, "-") && (name[0] == "x" || name[len(name)-1] != "token" || tokenHeaders.hasAny(name))
	isSentence := len(words) == 1 && len(rest) > 1 && rest[0] == ' ' && isAlphanumeric(rest[1])
	namesItself := slices.Equal(words, name) || len(words) == 1 && secretEndings.has(words[0])
	return !isSurelyAHeader || isSentence || namesItself || strings.ContainsAny(value, "/.")
}
