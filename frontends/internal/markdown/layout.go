package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// minRoom is the width below which nesting indents no further.
const minRoom = 16

// A layout turns the lines of a document that start in [from, to) into rows.
type layout struct {
	document
	from, to int
	colors   *highlighter
	// room is the width that the margins leave.
	room    int
	margins []margin
	rows    []string
}

// A margin is what a quote or an item puts before its next row, and before the rest.
type margin struct{ next, rest span }

func (l *layout) shows(offset int) bool { return l.from <= offset && offset < l.to }

// put adds rows that come from the line at offset. One that is not shown still uses up the markers.
func (l *layout) put(offset int, rows ...[]span) {
	for _, row := range rows {
		var whole []span
		for i, m := range l.margins {
			whole, l.margins[i].next = append(whole, m.next), m.rest
		}
		for len(row) == 0 && len(whole) > 0 {
			last := &whole[len(whole)-1]
			if last.text = strings.TrimRight(last.text, " "); last.text != "" {
				break
			}
			whole = whole[:len(whole)-1]
		}
		if l.shows(offset) {
			l.rows = append(l.rows, paint(append(whole, row...)))
		}
	}
}

func (l *layout) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		start := l.start(n)
		if n.PreviousSibling() != nil && (parent == l.root || l.followsBlank(start)) {
			l.put(start-1, nil) // the gap goes with the line before
		}
		if start >= l.to {
			return
		}
		l.block(n, start)
	}
}

func (l *layout) block(node ast.Node, start int) {
	switch n := node.(type) {
	case *ast.List:
		l.children(n)
	case *ast.ListItem:
		marker := l.bullet(n) + " "
		l.nest(n, start, margin{span{text: marker}, span{text: strings.Repeat(" ", widthOf(styled(plain, marker)))}})
	case *ast.Blockquote:
		bar := span{text: "│ ", style: faint}
		l.nest(n, start, margin{bar, bar})
	case *ast.ThematicBreak:
		l.put(start, styled(faint, strings.Repeat("─", l.room)))
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		l.code(n, start)
	case *gfm.Table:
		l.table(n, start)
	case *ast.Heading:
		l.paragraph(n, start, [...]style{1: strong | heading | linked, 2: strong | heading, strong, strong, strong, strong}[n.Level])
	default:
		l.paragraph(n, start, plain)
	}
}

func (l *layout) bullet(item *ast.ListItem) string {
	if marker := l.marker(item); len(marker) > 1 {
		return marker
	}
	return [...]string{"◦", "•"}[depth(item)/2%2]
}

func (l *layout) nest(n ast.Node, start int, m margin) {
	columns := len([]rune(m.rest.text))
	if l.room-columns < minRoom {
		l.put(start, wrap([]span{m.next}, l.room)...)
		l.children(n)
		return
	}
	l.margins, l.room = append(l.margins, m), l.room-columns
	if !n.HasChildren() || l.start(n.FirstChild()) > start {
		l.put(start, nil)
	}
	l.children(n)
	l.margins, l.room = l.margins[:len(l.margins)-1], l.room+columns
}

func (l *layout) shownLines(n ast.Node) []text.Segment {
	return slices.DeleteFunc(slices.Clone(linesOf(n)), func(line text.Segment) bool { return !l.shows(line.Start) })
}

func (l *layout) paragraph(n ast.Node, start int, s style) {
	rows := wrap(with(s, l.prose(n, l.shownLines(n))), l.room)
	if len(rows) == 0 {
		l.put(start, nil)
	}
	l.put(max(start, l.from), rows...)
}

// code goes between two rules, with nothing beside it that would be copied with it.
func (l *layout) code(n ast.Node, start int) {
	const rule = "───"
	info := l.info(n)
	l.put(start, wrap(styled(faint, rule+" "+printable(info)), l.room)...)
	for _, line := range l.colors.lines(info, l.text(l.shownLines(n))) {
		l.put(l.from, fold(line, l.room)...)
	}
	if lines := linesOf(n); len(lines) > 0 {
		start = lines[len(lines)-1].Start
	}
	l.put(start, styled(faint, rule))
}

func (l *layout) table(n *gfm.Table, start int) {
	t := table{alignments: n.Alignments, header: l.cells(n.FirstChild())}
	for row := n.FirstChild().NextSibling(); row != nil; row = row.NextSibling() {
		if l.shows(l.start(row)) {
			t.body = append(t.body, l.cells(row))
		}
	}
	l.put(max(start, l.from), t.rows(l.room)...)
}
