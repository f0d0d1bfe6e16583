package chat

import (
	"io"
	"os"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/catena/catena/frontends/internal/markdown"
)

// A style is the parameter of a terminal's "select graphic rendition".
type style string

const (
	plain   style = ""
	bold    style = "1"
	dim     style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	cyan    style = "36"
	chosen  style = "1;36"
)

// A pane is one place that text goes to.
type pane struct {
	file *os.File
	// to is the file, or the transcript that the live terminal prints from.
	to io.Writer
	// terminal says that a person reads it as it comes; live, that it takes cursor codes.
	terminal, live, color bool
	// cursor is shared by panes that write to the same place.
	*cursor
	err error
}

type cursor struct {
	// midLine is the pane whose last line is unfinished, if any.
	midLine *pane
	// status is the pane that shows a status line, if any.
	status *pane
	// statusRows is how many rows it has.
	statusRows int
}

func newPane(file *os.File) *pane {
	p := &pane{file: file, to: file, terminal: isTerminal(file), cursor: &cursor{}}
	p.live = p.terminal && os.Getenv("TERM") != "dumb"
	p.color = p.live && os.Getenv("NO_COLOR") == ""
	return p
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// join makes p keep to its own lines if it writes to the same place as other.
func (p *pane) join(other *pane) {
	mine, err := p.file.Stat()
	theirs, otherErr := other.file.Stat()
	if p.terminal && other.terminal || err == nil && otherErr == nil && os.SameFile(mine, theirs) {
		p.cursor = other.cursor
	}
}

func (p *pane) width() int {
	if width, _, err := term.GetSize(int(p.file.Fd())); err == nil && width > 0 {
		return max(width, 20)
	}
	return 120
}

func (p *pane) height() int {
	if _, height, err := term.GetSize(int(p.file.Fd())); err == nil && height > 0 {
		return height
	}
	return 24
}

// styled gives a whole text, which the caller has made safe, as the pane shows Markdown.
func (p *pane) styled(text string) string {
	if !p.color {
		return text
	}
	return strings.Join(markdown.Render(text, p.width()), "\n")
}

func (p *pane) paint(s style, text string) string {
	if !p.color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// fold breaks a line that will follow indent between its words, on a terminal.
func (p *pane) fold(line, indent string) string {
	if !p.terminal {
		return line
	}
	words, room := strings.Split(line, " "), p.width()-len(indent)
	var b strings.Builder
	for i, used := 0, 0; i < len(words); i++ {
		columns := uniseg.StringWidth(words[i])
		if i > 0 && used+1+columns > room {
			b.WriteString("\n" + indent)
			used = 0
		} else if i > 0 {
			b.WriteByte(' ')
			used++
		}
		b.WriteString(words[i])
		used += columns
	}
	return b.String()
}

// write adds text, which the caller has made safe, to the pane's current line.
func (p *pane) write(s style, text string) {
	if text == "" {
		return
	}
	p.clearStatus()
	if p.midLine != p {
		p.endLine()
	}
	p.put(p.paint(s, text))
	if p.midLine = p; strings.HasSuffix(text, "\n") {
		p.midLine = nil
	}
}

// line writes text on lines of its own.
func (p *pane) line(s style, text string) {
	p.endLine()
	const longestJoined = 1 << 20
	text = p.paint(s, strings.TrimSuffix(text, "\n"))
	if len(text) > longestJoined { // joining would copy it
		p.write(plain, text)
		text = ""
	}
	p.write(plain, text+"\n")
}

// rows writes rows that are painted already.
func (p *pane) rows(rows []string) {
	if len(rows) > 0 {
		p.endLine()
		p.write(plain, strings.Join(rows, "\n")+"\n")
	}
}

func (p *pane) put(text string) {
	if _, err := io.WriteString(p.to, text); err != nil && p.err == nil {
		p.err = err
	}
}

func (c *cursor) endLine() {
	if c.midLine != nil {
		c.midLine.put("\n")
		c.midLine = nil
	}
}

const eraseLine = "\r\x1b[K"

// setStatus shows painted rows that the next write takes away. A row that has scrolled off could not be erased.
func (p *pane) setStatus(rows []string) {
	if p.midLine == nil {
		rows = lastRows(rows, p.height()-1)
		p.put(p.eraseStatus() + strings.Join(rows, "\n"))
		p.status, p.statusRows = p, len(rows)
	}
}

func (c *cursor) eraseStatus() string {
	return eraseLine + strings.Repeat("\x1b[A\x1b[K", max(c.statusRows-1, 0))
}

func (c *cursor) clearStatus() {
	if c.status != nil {
		c.status.put(c.eraseStatus())
		c.status, c.statusRows = nil, 0
	}
}
