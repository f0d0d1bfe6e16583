package markdown

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/chroma/v3"

	"github.com/catena/catena/frontends/internal/escape"
)

// Diff gives the rows of a unified diff of the file at path, which may be "".
// A person may approve what it shows, so it spells out every invisible character.
func Diff(path, diff string, width int) (rows []string) {
	diff = escape.Text(diff, func(r rune) bool { return escape.Deceptive(r) || unicode.Is(unicode.Cf, r) }, escape.Spell)
	var h highlighter
	for _, line := range h.diff(lexerFor(filepath.ToSlash(path)), diff) {
		for _, row := range fold(line, max(width, minWidth)) {
			rows = append(rows, paint(row))
		}
	}
	return rows
}

// diff colours each line by its sign. With a lexer, keywords are strong too.
func (h *highlighter) diff(lexer chroma.Lexer, diff string) [][]span {
	lines := slices.Collect(strings.Lines(diff))
	isHeader := func(i int) bool {
		return i >= 0 && i+2 < len(lines) &&
			strings.HasPrefix(lines[i], "--- ") && strings.HasPrefix(lines[i+1], "+++ ") && strings.HasPrefix(lines[i+2], "@@")
	}
	var spans []span
	for i := 0; i < len(lines); {
		end := i + 1
		switch sign := lines[i][0]; {
		case isHeader(i), isHeader(i - 1):
			spans = append(spans, span{text: lines[i], style: strong})
		case sign == '@':
			spans = append(spans, span{text: lines[i], style: hunk})
		case sign == '+', sign == '-', sign == ' ':
			for end < len(lines) && lines[end][0] == sign && !isHeader(end) {
				end++
			}
			spans = append(spans, h.signed(lexer, lines[i:end])...)
		default:
			spans = append(spans, span{text: lines[i]})
		}
		i = end
	}
	return splitLines(spans)
}

// signed colours a run of lines with one sign.
func (h *highlighter) signed(lexer chroma.Lexer, lines []string) (spans []span) {
	sign := span{text: lines[0][:1]}
	switch sign.text {
	case "+":
		sign.style = added
	case "-":
		sign.style = removed
	}
	var code strings.Builder
	for _, line := range lines {
		code.WriteString(strings.TrimSuffix(line[1:], "\n") + "\n")
	}
	for _, line := range splitLines(h.spans(lexer, code.String())) {
		spans = append(spans, sign)
		for _, token := range line {
			if sign.style != plain && token.style == keyword {
				token.style = sign.style | strong
			} else if sign.style != plain {
				token.style = sign.style
			}
			spans = append(spans, token)
		}
		spans = append(spans, span{text: "\n"})
	}
	return spans
}
