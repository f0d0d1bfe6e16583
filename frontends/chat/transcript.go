package chat

import (
	"bytes"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A transcript holds what the panes have written until the live terminal prints it above its input area.
// The console's lock guards it.
type transcript struct {
	// rows are the rest of a line that had to be broken. They come before lines.
	rows, lines []string
	// width is what rows were broken for.
	width int
	// partial is the line that has not ended.
	partial []byte
	last    block
	// pages are the latest things that were cut, oldest first.
	pages []page
}

func (t *transcript) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		line, ended := bytes.CutSuffix(line, []byte("\n"))
		if t.partial = append(t.partial, line...); ended {
			t.lines, t.partial = append(t.lines, withoutTabs(string(t.partial))), t.partial[:0]
		}
	}
	return len(text), nil
}

func (t *transcript) hasLines() bool { return len(t.rows)+len(t.lines) > 0 }

// take gives as many lines as fill at most room rows, and at least one row.
//
// Bubble Tea opens a gap for the lines above the input area, so together they must fit
// the screen, and it must count their rows rightly. It does so for narrow characters. Such
// a line is left for the terminal to wrap, and so is copied as one.
func (t *transcript) take(room, width int) (taken []string) {
	room = max(room, 1)
	if width != t.width { // rows that were broken for another width are measured again
		t.rows, t.lines, t.width = nil, slices.Concat(t.rows, t.lines), width
	}
	for t.hasLines() && room > 0 {
		if len(t.rows) > 0 {
			taken, t.rows, room = append(taken, t.rows[0]), t.rows[1:], room-1
			continue
		}
		line := t.lines[0]
		columns := ansi.StringWidth(line)
		rows := max(columns-1, 0)/width + 1
		if rows > room && taken != nil {
			break
		}
		if t.lines = t.lines[1:]; rows > room || rows > 1 && columns != len(ansi.Strip(line)) {
			t.rows = wrapped([]string{line}, width)
		} else {
			taken, room = append(taken, line), room-rows
		}
	}
	return taken
}

// unfinished gives the last rows of the partial line.
func (t *transcript) unfinished(rows, width int) []string {
	if len(t.partial) == 0 {
		return nil
	}
	const bytesPerColumn = 16 // room for colour codes
	end := t.partial[max(len(t.partial)-rows*width*bytesPerColumn, 0):]
	return lastRows(wrapped([]string{strings.ToValidUTF8(string(end), "")}, width), rows)
}

func (t *transcript) keep(p page) {
	const maxPages = 100
	if t.pages = append(t.pages, p); len(t.pages) > maxPages {
		t.pages = slices.Delete(t.pages, 0, 1)
	}
}
