package chat

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/catena/catena/frontends/internal/escape"
)

// Printable spells out whatever in text could act on a terminal or reorder what
// it shows: control characters and direction marks. Newlines and tabs stay.
func Printable(text string) string {
	return escape.Text(text, escape.Deceptive, escape.Spell)
}

// PrintableLine is [Printable] for text that must stay on one line.
func PrintableLine(text string) string {
	return escape.Text(text, func(r rune) bool { return r == '\n' || r == '\t' || escape.Deceptive(r) }, escape.Spell)
}

// PrintableJSON is [Printable] for JSON, whose value it leaves the same.
func PrintableJSON(text string) string {
	return escape.Text(text, escape.Deceptive, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

// Exact is for what a person approves, where no character may be invisible.
func Exact(text string) string {
	return escape.Text(text, func(r rune) bool { return escape.Deceptive(r) || unicode.Is(unicode.Cf, r) }, escape.Spell)
}

// prose is for text that is only read, where a carriage return is just noise.
func prose(text string) string { return Printable(strings.ReplaceAll(text, "\r", "")) }

var colorCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]") })

// glimpse gives as much of one line of output as fits in width columns.
func glimpse(line string, width int) string {
	const bytesPerColumn = 16 // room for colour codes and combining marks
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar's last state
	line = line[:min(len(line), width*bytesPerColumn)]
	if strings.Contains(line, "\x1b") {
		line = colorCodes().ReplaceAllString(line, "")
	}
	return clip(PrintableLine(strings.ReplaceAll(line, "\t", "  ")), width)
}

func clip(line string, width int) string {
	if uniseg.StringWidth(line) <= width {
		return line
	}
	rest, state := line, -1
	for used := 0; ; {
		_, after, columns, next := uniseg.FirstGraphemeClusterInString(rest, state)
		if used += columns; used >= width || after == "" {
			return line[:len(line)-len(rest)] + "…"
		}
		rest, state = after, next
	}
}
