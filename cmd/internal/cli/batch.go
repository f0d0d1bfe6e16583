package cli

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"

	"github.com/catena/catena/chains"
)

func toLines(text string) (any, error) {
	return readBatch(text, func(line string) (any, error) { return line, nil })
}

func toJSONLines(text string) (any, error) {
	return readBatch(text, func(line string) (any, error) {
		value, err := chains.DecodeJSON([]byte(line))
		if errors.Is(err, chains.ErrUnfitValue) {
			return nil, fmt.Errorf("is refused: %w", err)
		}
		if err != nil {
			return nil, fmt.Errorf("is not JSON: %w\n  %.70s\nEach line holds one whole value. For plain text use --input-type lines, and for one document json", err, line)
		}
		return value, nil
	})
}

// readBatch makes an item of each line that is not blank.
func readBatch(text string, read func(line string) (any, error)) ([]any, error) {
	items := []any{}
	for number, line := range filledLines(text) {
		item, err := read(line)
		if err != nil {
			return nil, fmt.Errorf("line %d %w", number, err)
		}
		items = append(items, item)
	}
	return items, nil
}

func hasMoreItems(text string, limit int) bool {
	for range filledLines(text) {
		if limit--; limit < 0 {
			return true
		}
	}
	return false
}

func filledLines(text string) iter.Seq2[int, string] {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			// Files that were joined with cat each keep their byte order mark.
			line = strings.TrimRightFunc(strings.TrimPrefix(line, "\ufeff"), unicode.IsSpace)
			if line != "" && !yield(number, line) {
				return
			}
		}
	}
}
