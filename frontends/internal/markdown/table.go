package markdown

import (
	"fmt"
	"slices"
	"strings"

	gfm "github.com/yuin/goldmark/extension/ast"
)

const (
	// A column is not squeezed below narrowColumn, nor below its longest word up to longWord.
	narrowColumn = 8
	longWord     = 24
	// longLabel is the most bytes of a header that every record repeats.
	longLabel = 80
)

// A table holds the cells of each row, as many as it has alignments.
type table struct {
	alignments []gfm.Alignment
	header     [][]span
	body       [][][]span
}

// rows gives a grid if one fits the width, and otherwise a record for each row.
func (t table) rows(width int) [][]span {
	for _, cell := range t.header {
		with(strong, cell)
	}
	borders := len("| ")*len(t.header) + len(" ")*len(t.header) + len("|")
	if widths, fits := t.share(width - borders); fits {
		return t.grid(widths)
	}
	return t.records(width)
}

// share gives each column the least that it needs, and what is left to the narrowest of those that want more.
func (t table) share(room int) (widths []int, fits bool) {
	wanted := make([]int, len(t.header))
	for column := range t.header {
		word := narrowColumn
		for _, row := range append([][][]span{t.header}, t.body...) {
			line, longest := measure(row[column])
			wanted[column], word = max(wanted[column], line), max(word, longest)
		}
		widths = append(widths, min(wanted[column], word, longWord))
		room -= widths[column]
	}
	for ; room > 0; room-- {
		narrowest := -1
		for column, width := range widths {
			if width < wanted[column] && (narrowest < 0 || width < widths[narrowest]) {
				narrowest = column
			}
		}
		if narrowest < 0 {
			break
		}
		widths[narrowest]++
	}
	return widths, room >= 0
}

// measure gives the width of a cell's longest line, and of its longest word.
func measure(cell []span) (longestLine, longestWord int) {
	for _, spans := range splitLines(cell) {
		glyphs, line, word := glyphsOf(spans), 0, 0
		for i, g := range glyphs {
			if i > 0 && canBreak(glyphs[i-1], g) {
				word = 0
			}
			line, word = line+g.columns, word+g.columns
			longestLine, longestWord = max(longestLine, line), max(longestWord, word)
		}
	}
	return longestLine, longestWord
}

func (t table) grid(widths []int) [][]span {
	rule := func(left, middle, right string) []span {
		var parts []string
		for _, width := range widths {
			parts = append(parts, strings.Repeat("─", width+2))
		}
		return styled(faint, left+strings.Join(parts, middle)+right)
	}
	var body [][][]span
	for _, cells := range t.body {
		body = append(body, t.gridRow(cells, widths))
	}
	anyWraps := slices.ContainsFunc(body, func(rows [][]span) bool { return len(rows) > 1 })
	rows := append([][]span{rule("┌", "┬", "┐")}, t.gridRow(t.header, widths)...)
	for i, row := range body {
		if i == 0 || anyWraps {
			rows = append(rows, rule("├", "┼", "┤"))
		}
		rows = append(rows, row...)
	}
	return append(rows, rule("└", "┴", "┘"))
}

func (t table) gridRow(cells [][]span, widths []int) [][]span {
	wrapped, height := make([][][]span, len(cells)), 1
	for column, cell := range cells {
		wrapped[column] = wrap(cell, widths[column])
		height = max(height, len(wrapped[column]))
	}
	bar := span{text: "│", style: faint}
	rows := make([][]span, height)
	for i := range rows {
		for column, cell := range wrapped {
			var words []span
			if i < len(cell) {
				words = cell[i]
			}
			spare, left := max(widths[column]-widthOf(words), 0), 0
			switch t.alignments[column] {
			case gfm.AlignRight:
				left = spare
			case gfm.AlignCenter:
				left = spare / 2
			case gfm.AlignLeft, gfm.AlignNone:
			}
			rows[i] = append(rows[i], bar, span{text: strings.Repeat(" ", 1+left)})
			rows[i] = append(append(rows[i], words...), span{text: strings.Repeat(" ", 1+spare-left)})
		}
		rows[i] = append(rows[i], bar)
	}
	return rows
}

// records puts each cell on a line, after its header. The first record names
// every column; the others leave out empty cells, and give a long header's number.
func (t table) records(width int) (rows [][]span) {
	const hang = "  "
	body, labels := t.body, slices.Clone(t.header)
	if len(body) == 0 {
		body = [][][]span{make([][]span, len(t.header))}
	}
	for i, cells := range body {
		if i > 0 {
			rows = append(rows, styled(faint, strings.Repeat("─", width/2)))
		}
		for column, cell := range cells {
			label := labels[column]
			if len(textOf(label)) > longLabel {
				labels[column] = styled(strong, fmt.Sprintf("(%d)", column+1))
				label = slices.Concat(labels[column], styled(plain, " "), label)
			}
			if i > 0 && len(cell) == 0 {
				continue
			}
			if len(label) > 0 {
				cell = slices.Concat(label, styled(plain, ": "), cell)
			}
			for j, row := range wrap(cell, width-len(hang)) {
				if j > 0 {
					row = append(styled(plain, hang), row...)
				}
				rows = append(rows, row)
			}
		}
	}
	return rows
}
