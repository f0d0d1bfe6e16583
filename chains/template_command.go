package chains

import (
	"errors"
	"fmt"
	"strings"
)

// A word is a value's place in the text of a command line.
type word struct {
	start, end int
	quoting    quoting
	unquoted   string // the value, if the text there is its quoted form
}

const wordBytes = 40

// quoting says which function a value went through.
type quoting uint8

const (
	notQuoted    quoting = iota
	shellQuoted          // shellquote
	sprigQuoted          // quote or squote, whose text a shell would misread
	partlyQuoted         // text of an earlier task, with shellquote's among it
)

// shellText is what raw and the quoting functions give in a command line: text
// in which only the words are still values. Joining it to others keeps that
// knowledge, and any other function takes it as plain text.
type shellText struct {
	text  string
	words []word
}

func (s shellText) String() string               { return s.text }
func (s shellText) MarshalText() ([]byte, error) { return []byte(s.text), nil }

func keepsQuoting(name string) bool {
	switch name {
	case "text", "print", "println", "printf", "cat", "join", "list", "append", "prepend", "dict", "set":
		return true
	}
	return false
}

func (r *renderer) raw(value any) (any, error) {
	text, err := r.text(value)
	if !r.source.isCommand {
		return text, err
	}
	return shellText{text: text}, err
}

func (r *renderer) quote(value any, how quoting, quote func(string) string) (any, error) {
	text, err := r.text(value)
	if err != nil {
		return nil, err
	}
	if err := r.reserve(escapedSize(text)); err != nil {
		return nil, err
	}
	quoted := quote(text)
	if !r.source.isCommand {
		return quoted, nil
	}
	return shellText{quoted, []word{{end: len(quoted), quoting: how, unquoted: text}}}, nil
}

// quoteEach gives Sprig's quote or squote.
func (r *renderer) quoteEach(quote func(string) string) any {
	return func(values ...any) (any, error) {
		for i, value := range values {
			if value == nil {
				continue
			}
			var err error
			if values[i], err = r.quote(value, sprigQuoted, quote); err != nil {
				return nil, err
			}
			r.push("", values[i])
		}
		return r.join(" ", values)
	}
}

// maxCommandBytes bounds the shell parser's time and stack. Linux runs no line of half the size.
const maxCommandBytes = 256 << 10

// commandLine quotes each word of a text for the place where it stands.
//
// The places are found by parsing a skeleton: the text with a marker for each
// value. So no value has a say in how the line is read.
func commandLine(text string, words []word) (string, error) {
	if len(text)+len(words) > maxCommandBytes {
		return "", errors.New("the command line is longer than the limit of 256 KiB; give long text to a command as its input")
	}
	var b strings.Builder
	at := 0
	for i, w := range words {
		b.WriteString(text[at:w.start])
		b.WriteString(marker(i))
		at = w.end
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

func fillPlaces(text string, words []word, places map[int]*place) (string, error) {
	var line strings.Builder
	var documents []*hereDocument
	at := 0
	for i, w := range words {
		p, value := places[i], text[w.start:w.end]
		quoted, err := p.fill(w, value)
		if err != nil {
			return "", fmt.Errorf("the value %.40q cannot stay one word of the command line: %w", value, err)
		}
		if isPlainInteger(value) && p.inner == nil && p.context == inBareWord && isInBraceRange(text[at:w.start], text[w.end:]) {
			quoted = value
		}
		line.WriteString(p.settle(text[at:w.start]))
		for _, document := range p.documents {
			if document.end == 0 {
				document.start, documents = line.Len(), append(documents, document)
			}
			document.end = line.Len() + len(quoted)
		}
		line.WriteString(quoted)
		at = w.end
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
