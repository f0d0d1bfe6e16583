package markdown

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const (
	minWidth = 8
	tabWidth = 4
)

// A glyph is what a reader takes for one character.
type glyph struct {
	text    string
	columns int
	style   style
}

// glyphsOf takes one line apart, and turns its tabs into spaces.
func glyphsOf(line []span) []glyph {
	size, column := 0, 0
	for _, s := range line {
		size += len(s.text)
	}
	glyphs := make([]glyph, 0, size)
	for _, s := range line {
		for rest := s.text; rest != ""; {
			g := glyph{rest[:1], 1, s.style}
			isASCII := rest[0] < utf8.RuneSelf && (len(rest) == 1 || rest[1] < utf8.RuneSelf)
			if !isASCII {
				g.text, _, g.columns, _ = uniseg.FirstGraphemeClusterInString(rest, -1)
			}
			rest = rest[len(g.text):]
			repeats := 1
			if g.text == "\t" {
				g.text, g.columns, repeats = " ", 1, tabWidth-column%tabWidth
			}
			for range repeats {
				glyphs, column = append(glyphs, g), column+g.columns
			}
		}
	}
	return glyphs
}

func spansOf(glyphs []glyph) (spans []span) {
	var run strings.Builder
	for i, g := range glyphs {
		run.WriteString(g.text)
		if i+1 == len(glyphs) || glyphs[i+1].style != g.style {
			spans = append(spans, span{text: run.String(), style: g.style})
			run.Reset()
		}
	}
	return spans
}

func widthOf(line []span) (columns int) {
	for _, g := range glyphsOf(line) {
		columns += g.columns
	}
	return columns
}

// fitting gives how many glyphs fit in a row, and at least one if there is any.
func fitting(glyphs []glyph, width int) int {
	for i, g := range glyphs {
		if width -= g.columns; width < 0 {
			return max(i, 1)
		}
	}
	return len(glyphs)
}

// fold breaks a line of code at the edge. Its rest is marked, so that it cannot pass for a line of its own.
func fold(line []span, width int) [][]span {
	glyphs := glyphsOf(line)
	end := fitting(glyphs, width)
	rows := [][]span{spansOf(glyphs[:end])}
	for glyphs = glyphs[end:]; len(glyphs) > 0; glyphs = glyphs[end:] {
		end = fitting(glyphs, width-1)
		rows = append(rows, append(styled(faint, "↪"), spansOf(glyphs[:end])...))
	}
	return rows
}

// wrap breaks prose between words, and inside one only if no row could hold it.
func wrap(prose []span, width int) (rows [][]span) {
	for _, line := range splitLines(prose) {
		glyphs := glyphsOf(line)
		for more := true; more; more = len(glyphs) > 0 {
			end := fitting(glyphs, width)
			for at := end; at > 0 && end < len(glyphs); at-- {
				if canBreak(glyphs[at-1], glyphs[at]) {
					end = at
					break
				}
			}
			row := glyphs[:end]
			for len(row) > 0 && row[len(row)-1].text == " " {
				row = row[:len(row)-1]
			}
			for end < len(glyphs) && glyphs[end].text == " " {
				end++
			}
			rows, glyphs = append(rows, spansOf(row)), glyphs[end:]
		}
	}
	return rows
}

// canBreak allows a break at a space, and anywhere in a wide script but before its closing punctuation.
func canBreak(before, after glyph) bool {
	return before.text == " " || after.text == " " ||
		(before.columns > 1 || after.columns > 1) && !strings.Contains("、。，．：；！？）」』.,:;!?)", after.text)
}
