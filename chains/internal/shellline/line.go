// Package shellline keeps each value in a command line one word, by quoting it for
// the place where it stands. It refuses a line in which that cannot be done.
package shellline

import (
	"errors"
	"fmt"
	"strings"
)

// A Word is a value's place in the text of a command line.
type Word struct {
	Start, End int
	Quoting    Quoting
	Unquoted   string // the value, if the text there is its quoted form
}

// Quoting says which template function a value went through.
type Quoting uint8

// The ways of quoting.
const (
	NotQuoted    Quoting = iota
	ShellQuoted          // shellquote
	SprigQuoted          // quote or squote, whose text a shell would misread
	PartlyQuoted         // text of an earlier task, with shellquote's among it
)

// MaxBytes bounds the shell parser's time and stack. Linux runs no line of half the size.
const MaxBytes = 256 << 10

// Quote quotes each word of a text for the place where it stands.
//
// The places are found by parsing a skeleton: the text with a marker for each
// value. So no value has a say in how the line is read.
func Quote(text string, words []Word) (string, error) {
	if len(text)+len(words) > MaxBytes {
		return "", errors.New("the command line is longer than the limit of 256 KiB; give long text to a command as its input")
	}
	var b strings.Builder
	at := 0
	for i, w := range words {
		b.WriteString(text[at:w.Start])
		b.WriteString(marker(i))
		at = w.End
	}
	skeleton := b.String() + text[at:]
	if strings.Count(skeleton, markerStart) != len(words) {
		return "", fmt.Errorf("the command line holds the character %U outside a value", []rune(markerStart)[0])
	}
	places, err := findPlaces(skeleton, 0)
	if err != nil {
		return "", err
	}
	return fillPlaces(text, words, places)
}

func fillPlaces(text string, words []Word, places map[int]*place) (string, error) {
	var line strings.Builder
	var documents []*hereDocument
	at := 0
	for i, w := range words {
		p, value := places[i], text[w.Start:w.End]
		quoted, err := p.fill(w, value)
		if err != nil {
			return "", fmt.Errorf("the value %.40q cannot stay one word of the command line: %w", value, err)
		}
		if isPlainInteger(value) && p.inner == nil && p.context == inBareWord && isInBraceRange(text[at:w.Start], text[w.End:]) {
			quoted = value
		}
		line.WriteString(p.settle(text[at:w.Start]))
		for _, document := range p.documents {
			if document.end == 0 {
				document.start, documents = line.Len(), append(documents, document)
			}
			document.end = line.Len() + len(quoted)
		}
		line.WriteString(quoted)
		at = w.End
	}
	line.WriteString(text[at:])
	for _, document := range documents {
		if err := document.check(line.String()); err != nil {
			return "", err
		}
	}
	return line.String(), nil
}

// isInBraceRange reports whether a value is an end of {1..9}, which quotes would make plain text.
func isInBraceRange(before, after string) bool {
	return strings.HasSuffix(before, "..") && strings.HasPrefix(after, "}") || strings.HasSuffix(before, "{") && strings.HasPrefix(after, "..")
}
