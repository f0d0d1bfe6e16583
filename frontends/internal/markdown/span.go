package markdown

import (
	"strings"

	"github.com/catena/catena/frontends/internal/escape"
)

// A span is text of one style, which is safe to show.
type span struct {
	text  string
	style style
	// href is the destination of the link that the text is in, as the model wrote it.
	href string
}

// A style is a set of traits. Of those that are colours in a terminal, the last wins.
type style uint16

const (
	strong style = 1 << iota
	emphasized
	struck
	faint
	linked
	heading
	monospace
	keyword
	quoted
	constant
	function
	comment
	added
	removed
	hunk

	plain style = 0
)

// traits says how each shows: the parameter of a terminal's "select graphic
// rendition", and an element of a page. The terminal's own sixteen colours suit
// its background, and red and green are kept for diffs.
var traits = [...]struct {
	style           style
	sgr, tag, class string
}{
	{strong, "1", "strong", ""},
	{emphasized, "3", "em", ""},
	{struck, "2;9", "del", ""}, // some terminals cannot strike
	{faint, "2", "span", "faint"},
	{linked, "4", "", ""},
	{heading, "35", "", ""},
	{monospace, "36", "code", ""},
	{keyword, "35", "span", "keyword"},
	{quoted, "33", "span", "quoted"},
	{constant, "36", "span", "constant"},
	{function, "34", "span", "function"},
	{comment, "2", "span", "comment"},
	{added, "32", "ins", ""},
	{removed, "31", "del", ""},
	{hunk, "36", "span", "hunk"},
}

func printable(text string) string { return escape.Text(text, escape.Deceptive, escape.Spell) }

func styled(s style, text string) []span { return []span{{text: text, style: s}} }

// with adds a style to spans, in place.
func with(s style, spans []span) []span {
	for i := range spans {
		spans[i].style |= s
	}
	return spans
}

func textOf(spans []span) string {
	var text strings.Builder
	for _, s := range spans {
		text.WriteString(s.text)
	}
	return text.String()
}

// splitLines cuts spans at their newlines. A final newline starts no line.
func splitLines(spans []span) (lines [][]span) {
	ended := true
	for _, s := range spans {
		for part := range strings.Lines(s.text) {
			if ended {
				lines = append(lines, nil)
			}
			if s.text, ended = strings.CutSuffix(part, "\n"); s.text != "" {
				lines[len(lines)-1] = append(lines[len(lines)-1], s)
			}
		}
	}
	return lines
}

// paint gives a row with its codes, and leaves the terminal unstyled.
func paint(row []span) string {
	var out strings.Builder
	current := plain
	for _, s := range row {
		if s.style != current && s.text != "" {
			if current != plain {
				out.WriteString("\x1b[0m")
			}
			current = s.style
			out.WriteString(current.sgr())
		}
		out.WriteString(s.text)
	}
	if current != plain {
		out.WriteString("\x1b[0m")
	}
	return out.String()
}

func (s style) sgr() string {
	if s == plain {
		return ""
	}
	var parameters []string
	for _, trait := range traits {
		if s&trait.style != 0 {
			parameters = append(parameters, trait.sgr)
		}
	}
	return "\x1b[" + strings.Join(parameters, ";") + "m"
}
