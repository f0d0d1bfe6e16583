package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/catena/catena/chains"
)

var (
	errCut         = errors.New("it was cut off at the token limit")
	errNoJSON      = errors.New("it holds no JSON")
	errSeveralJSON = errors.New("it holds more than one JSON value, so it is unclear which is the answer")
)

var (
	// proseBrackets are a task list's box and a citation, which happen to be JSON.
	proseBrackets = regexp.MustCompile(`^\[( |\d{1,3})\]$`)
	// jsonOpening tells JSON that is broken from brackets in a sentence.
	jsonOpening = regexp.MustCompile(`^(\{\s*(["'{]|\w+\s*:)|\[\s*["'{[\d-])`)
)

// readJSON takes the whole reply, or else the one value among its prose and fences.
// A second value makes it unclear even if only one of them fits the schema, since
// that one may be an example beside an answer with a mistake.
func (s *step) readJSON(text string, schema *chains.Schema) (any, error) {
	value, err := decodeAnswer(text)
	if err != nil && !json.Valid([]byte(text)) {
		value, err = soleJSON(text)
	}
	if err != nil {
		return nil, err
	}
	return value, schema.CheckIn(&s.scope, value)
}

func soleJSON(text string) (any, error) {
	var values []any
	var broken error
	fenced := len(fencedBlocks(text))
	for i, candidate := range embeddedJSON(text) {
		value, err := decodeAnswer(candidate)
		switch {
		case i >= fenced && proseBrackets.MatchString(candidate):
		case errors.Is(err, chains.ErrUnfitValue) && (i < fenced || jsonOpening.MatchString(candidate)):
			return nil, err
		case i < fenced && err != nil: // its brackets follow, and are whole even if a string in them holds a fence
		case err != nil && jsonOpening.MatchString(strings.TrimSpace(candidate)):
			broken = err
		case err != nil:
		case len(values) == 0 || chains.Text(value) != chains.Text(values[0]):
			values = append(values, value)
		}
	}
	switch {
	case len(values) > 1, len(values) == 1 && broken != nil:
		return nil, errSeveralJSON
	case broken != nil:
		return nil, fmt.Errorf("its JSON is not valid: %w", broken)
	case len(values) == 0:
		return nil, errNoJSON
	}
	return values[0], nil
}

// decodeAnswer refuses an object that gives a key twice, of which a decoder would keep the last.
func decodeAnswer(text string) (any, error) {
	value, err := chains.DecodeJSON([]byte(text))
	if err == nil && keysIn(value) != strings.Count(jsonString.ReplaceAllString(text, ""), ":") {
		return nil, errors.New("an object in it gives a key twice")
	}
	return value, err
}

var jsonString = regexp.MustCompile(`"([^"\\]|\\.)*"`)

func keysIn(value any) (count int) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			count += keysIn(item)
		}
	case map[string]any:
		for _, item := range v {
			count += 1 + keysIn(item)
		}
	}
	return count
}

func fencedBlocks(text string) (blocks []string) {
	for i, block := range strings.Split(text, "```") {
		if i%2 == 1 {
			blocks = append(blocks, strings.TrimPrefix(block, "json"))
		}
	}
	return blocks
}

// embeddedJSON finds what a text's fences hold, and then its outermost brackets. The
// inside of a broken value is not searched, so that a part never passes for the whole.
func embeddedJSON(text string) []string {
	found := fencedBlocks(text)
	for {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			return found
		}
		text = text[start:]
		length := closingBracket(text)
		found, text = append(found, text[:length]), text[length:]
	}
}

// closingBracket returns the length of the bracketed part that a text starts with.
func closingBracket(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
