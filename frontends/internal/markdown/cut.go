package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

const (
	// maxOpen is the size at which any block is cut. A table goes on under a new header.
	maxOpen = 16 << 10
	// maxOpenCode is the size at which code, which is slow to colour, is cut if it has a good place.
	maxOpenCode = 1 << 10
)

// A cut is the start of a line, before which nothing will change its look.
type cut struct {
	offset int
	// last is the document's last and innermost block.
	last ast.Node
	// inside says that the line is a later one of that block.
	inside bool
}

// findCut gives the latest cut. That is before the last block, unless the block is long.
func (d document) findCut(from int, colors *highlighter) cut {
	last := d.root
	for last.HasChildren() && last.LastChild().Type() == ast.TypeBlock && last.Kind() != gfm.KindTable {
		last = last.LastChild()
	}
	if last == d.root {
		return cut{offset: len(d.source), last: last}
	}
	start, open := d.start(last), len(d.source)-from
	switch {
	case last.Kind() == gfm.KindTable && last.PreviousSibling() != nil && !d.followsBlank(start) && open <= maxOpen:
		return cut{} // it may be in its container only because it continues a paragraph there
	case start > from:
		return cut{offset: start, last: last}
	case open > maxOpen:
		if line := d.lastLine(last); line > from {
			return cut{line, last, true}
		}
		if d.followsBlank(len(d.source)) { // the block is over, and what is long is the gap after it
			return cut{offset: d.lineStart(len(d.source) - 1), last: last}
		}
	case open > maxOpenCode && last.Kind() == ast.KindFencedCodeBlock:
		return d.cutCode(last, colors)
	}
	return cut{}
}

// cutCode tries the least indented line in the third quarter of a block.
func (d document) cutCode(code ast.Node, colors *highlighter) cut {
	lines := linesOf(code)
	at, least := 0, maxLine
	for i := len(lines) / 2; i < len(lines)*3/4; i++ {
		line := lines[i].Value(d.source)
		if indent := util.TrimLeftSpaceLength(line); indent < least && !util.IsBlank(line) {
			at, least = i, indent
		}
	}
	if at == 0 || !colors.canRestart(d.info(code), d.text(lines[:at]), d.text(lines[at:])) {
		return cut{}
	}
	return cut{d.lineStart(lines[at].Start), code, true}
}

func (d document) lastLine(n ast.Node) int {
	if n.Kind() == gfm.KindTable {
		return d.start(n.LastChild())
	}
	if lines := linesOf(n); len(lines) > 0 {
		return d.lineStart(lines[len(lines)-1].Start)
	}
	return d.start(n)
}

// reopening gives lines after which the text from a cut on parses as it did in place.
// Each container holds an empty heading, which no later line can continue.
func (d document) reopening(c cut) []byte {
	var path []ast.Node
	for n := c.last; n != d.root; n = n.Parent() {
		if d.start(n) < c.offset {
			path = append(path, n)
		}
	}
	var lines []byte
	margin := ""
	add := func(line string) { lines = append(lines, margin+line+"\n"...) }
	for _, node := range slices.Backward(path) {
		switch n := node.(type) {
		case *ast.Blockquote:
			add("> #")
			margin += "> "
		case *ast.ListItem:
			marker := strings.Repeat(" ", openingOf(n).indent) + d.marker(n)
			add(marker + strings.Repeat(" ", max(n.Offset-len(marker), 1)) + "#")
			margin += strings.Repeat(" ", n.Offset)
		}
	}
	if c.inside {
		for _, line := range d.firstLines(c.last) {
			add(line)
		}
	}
	return lines
}

// firstLines gives lines that open a block like n.
func (d document) firstLines(n ast.Node) []string {
	switch n.Kind() {
	case ast.KindFencedCodeBlock:
		at := openingOf(n)
		rest := d.source[at.offset:]
		fence := rest[:len(rest)-len(bytes.TrimLeft(rest, string(rest[:1])))]
		return []string{strings.Repeat(" ", at.indent) + string(fence) + " " + languageOf(d.info(n))}
	case ast.KindCodeBlock:
		return []string{"    code"}
	case gfm.KindTable:
		header, delimiter := "|", "|"
		for cell := n.FirstChild().FirstChild(); cell != nil; cell = cell.NextSibling() {
			header += d.text(linesOf(cell)) + " |"
		}
		for _, alignment := range n.(*gfm.Table).Alignments {
			delimiter += [...]string{gfm.AlignLeft: ":-|", gfm.AlignRight: "-:|", gfm.AlignCenter: ":-:|", gfm.AlignNone: "-|"}[alignment]
		}
		return []string{header, delimiter}
	}
	return []string{"text"}
}
