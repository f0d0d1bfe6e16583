package sheet

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CSV gives the header and the rows, with commas unless the table has a separator. No cell of it is a formula.
//
// It does its own quoting, since encoding/csv quotes only for the separator in use. A spreadsheet may split
// at the others too, which would make a formula of the end of "a;=1+1".
func (t *Table) CSV() string {
	if len(t.Columns) == 0 {
		return ""
	}
	var text strings.Builder
	writeRow := func(cells []string) {
		for i, cell := range cells {
			if i > 0 {
				text.WriteRune(cmp.Or(t.Separator, ','))
			}
			cell = inert(cell)
			if strings.ContainsAny(cell, separators+"\"\r\n") || cell != strings.TrimSpace(cell) || cell == "" && len(cells) == 1 {
				cell = quoted(cell)
			}
			text.WriteString(cell)
		}
		text.WriteByte('\n')
	}
	writeRow(t.Columns)
	for _, cells := range t.Rows {
		writeRow(cells)
	}
	return text.String()
}

func quoted(cell string) string { return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"` }

// inert puts an apostrophe before a cell that a spreadsheet would compute.
func inert(cell string) string {
	shown := strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	first, size := utf8.DecodeRuneInString(shown)
	if !strings.ContainsRune("=+-@＝＋－＠", first) || size == len(shown) || isNumber(shown) {
		return cell
	}
	return "'" + cell
}
