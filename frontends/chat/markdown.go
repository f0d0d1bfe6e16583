package chat

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxMarkers bounds how much may wait to be told apart from text.
const maxMarkers = 100

// A markdown styles text as it streams. It holds back only markers, until the
// next character says what they mean; words go out at once.
type markdown struct {
	page typesetter
	held string
	// fence opened the code block that the text is in, if any.
	fence string
	markdownLine
}

// A markdownLine is what lasts until the end of a line.
type markdownLine struct {
	begun, verbatim bool
	base            style
	strong, slanted bool
	// ticks opened the code span that the text is in, if any.
	ticks string
	last  rune
}

func newMarkdown(width int) *markdown { return &markdown{page: typesetter{width: width}} }

// styled gives a whole text, which the caller has made safe, as the pane shows Markdown.
func (p *pane) styled(text string) string {
	if !p.color {
		return text
	}
	m := newMarkdown(p.width())
	return m.feed(text) + m.flush()
}

// feed takes the next piece of safe text and gives what to write for it.
func (m *markdown) feed(text string) string {
	for _, r := range text {
		m.take(r)
	}
	return m.page.take()
}

// flush gives what was held back, at the end of the text.
func (m *markdown) flush() string {
	m.settle('\n')
	return m.page.take()
}

func (m *markdown) take(r rune) {
	if !m.begun && strings.ContainsRune(" \t#>-*+_`~", r) && len(m.held) < maxMarkers {
		m.held += string(r)
		return
	}
	if !m.begun {
		m.begin(r)
	}
	if r == '\n' {
		m.settle(r)
		m.page.newLine()
		m.markdownLine = markdownLine{}
		return
	}
	m.inline(r)
}

// begin reads the markers that open a line, given the character after them.
func (m *markdown) begin(next rune) {
	opening := m.held
	m.begun, m.held = true, ""
	rest := strings.TrimLeft(opening, " \t")
	margin, bare := opening[:len(opening)-len(rest)], strings.TrimSpace(rest)
	marker, after, spaced := strings.Cut(rest, " ")
	switch {
	case m.fence != "":
		m.verbatim, m.base, rest = true, cyan, opening
		if next == '\n' && strings.HasPrefix(bare, m.fence) && strings.Trim(bare, m.fence[:1]) == "" {
			m.fence, m.base = "", dim
		}
		margin = ""
	case strings.HasPrefix(rest, "```"), strings.HasPrefix(rest, "~~~"):
		m.fence = rest[:len(rest)-len(strings.TrimLeft(rest, rest[:1]))]
		m.verbatim, m.base = true, dim
	case next == '\n' && len(bare) >= 3 && strings.Contains("-*_", bare[:1]) && strings.Trim(bare, bare[:1]+" ") == "":
		m.base, rest = dim, strings.Repeat("─", m.page.width/2)
	case spaced && len(marker) <= 6 && strings.Trim(marker, "#") == "":
		m.base, rest = heading, after
	case spaced && (marker == "-" || marker == "*" || marker == "+"):
		margin, rest = margin+"• ", after
	case spaced && marker == ">":
		m.base, margin, rest = italic, margin+"│ ", after
	}
	m.page.flowing = !m.verbatim && next != '|' // a table's row is better unbroken
	m.page.margin(margin)
	for _, r := range rest {
		m.inline(r)
	}
}

func (m *markdown) inline(r rune) {
	if m.held != "" && (rune(m.held[0]) != r || len(m.held) >= maxMarkers) {
		m.settle(r)
	}
	if !m.verbatim && (r == '`' || r == '*' && m.ticks == "") {
		m.held += string(r)
		return
	}
	m.put(string(r))
}

// settle decides whether the held run of backticks or stars is a marker or text.
func (m *markdown) settle(next rune) {
	if !m.begun && m.held != "" {
		m.begin(next)
	}
	run := m.held
	m.held = ""
	opens := !isWordy(m.last) && m.last != '/' && (isWordy(next) || strings.ContainsRune("`\"'[(", next))
	closes := m.last != 0 && !unicode.IsSpace(m.last)
	switch {
	case run == "":
	case run == m.ticks:
		m.ticks = ""
	case run[0] == '`' && m.ticks == "" && next != '\n':
		m.ticks = run
	case (run == "**" || run == "***") && (m.strong && closes || !m.strong && opens):
		m.strong = !m.strong
	case run == "*" && (m.slanted && closes || !m.slanted && opens):
		m.slanted = !m.slanted
		m.page.put(dim, '*') // it stays, since it may be a pointer's or a pattern's
	default:
		m.put(run)
	}
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (m *markdown) put(text string) {
	s := m.base
	if m.strong {
		s = s.and(bold)
	}
	if m.slanted {
		s = s.and(italic)
	}
	if m.ticks != "" {
		s = s.and(cyan)
	}
	for _, r := range text {
		m.page.put(s, r)
	}
	m.last, _ = utf8.DecodeLastRuneInString(text)
}
