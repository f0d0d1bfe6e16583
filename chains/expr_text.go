package chains

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr"

	"github.com/catena/catena/chains/internal/unidiff"
)

// bytesPerToken is the engine's rule of thumb for the size of a prompt.
const bytesPerToken = 4

// The functions that take a long text apart.
var (
	chunksFunction = expr.Function("chunks", func(args ...any) (any, error) {
		tokens, whole := approximate(args[1]).(int)
		if !whole || tokens < 1 {
			return nil, fmt.Errorf("chunks takes a whole number of tokens above 0, not %s", Text(args[1]))
		}
		text := Text(addressed(args[0]))
		return chunks(text, min(tokens, len(text))*bytesPerToken), nil
	}, new(func(text, tokens any) []any))

	parseDiffFunction = expr.Function("parseDiff", func(args ...any) (any, error) {
		return parseDiff(Text(addressed(args[0])))
	}, new(func(any) map[string]any))
)

// chunks cuts a text into parts of at most size bytes, between lines where it
// can. Joined, the parts are the text.
func chunks(text string, size int) []any {
	parts := []any{}
	for text != "" {
		end := len(text)
		if end > size {
			end = strings.LastIndexByte(text[:size], '\n') + 1
		}
		if end == 0 {
			end = unidiff.RowEnd(text, size)
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return parts
}

// parseDiff gives a diff as the values of a [Scope].
func parseDiff(text string) (map[string]any, error) {
	diff, err := unidiff.Parse(text)
	if err != nil {
		return nil, err
	}
	files := make([]any, len(diff.Files))
	for i, file := range diff.Files {
		names := make([]any, len(file.Names))
		for j, name := range file.Names {
			names[j] = name
		}
		files[i] = map[string]any{
			"path": file.Path, "names": names, "status": string(file.Status), "binary": file.Binary, "submodule": file.Submodule,
			"commit": file.Commit, "message": file.Message, "added": file.Added, "removed": file.Removed, "text": file.Text, "cut": file.Cut,
		}
	}
	return map[string]any{"words": diff.Words, "files": files}, nil
}
