package markdown

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxDepth bounds nesting, each level of which is work on every line. A list and
// its item count as two. What is deeper shows as it was typed.
const maxDepth = 32

// blockParser finds blocks alone; [inlines] reads what is in them. It knows
// neither HTML nor link definitions, which are therefore paragraphs.
var blockParser = sync.OnceValue(func() parser.Parser {
	var parsers []util.PrioritizedValue
	for rank, p := range []parser.BlockParser{
		underlines{parser.NewSetextHeadingParser()}, parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
		parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
		parser.NewBlockquoteParser(), parser.NewParagraphParser(),
	} {
		parsers = append(parsers, util.Prioritized(opener{p}, rank))
	}
	return parser.NewParser(parser.WithBlockParsers(parsers...), parser.WithParagraphTransformers(util.Prioritized(tableFinder{}, 0)))
})

// A document is a text and its blocks.
type document struct {
	source []byte
	root   ast.Node
}

func parse(source []byte) document {
	return document{source, blockParser().Parse(text.NewReader(source))}
}

// An opening is where a block's marker is, and how far it is indented in its container.
type opening struct{ offset, indent int }

const openingAttribute = "opening"

// An opener bounds nesting and notes each opening, since goldmark's own positions are off after a tab.
type opener struct{ parser.BlockParser }

func (o opener) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	isLastResort := o.Trigger() == nil
	if !isLastResort && parent.Kind() != ast.KindList && depth(parent) >= maxDepth {
		return nil, parser.NoChildren
	}
	_, rest := reader.Position()
	at := opening{rest.Start + util.TrimLeftSpaceLength(reader.Source()[rest.Start:rest.Stop]), max(pc.BlockIndent(), 0)}
	node, state := o.BlockParser.Open(parent, reader, pc)
	if node != nil {
		node.SetAttributeString(openingAttribute, at)
	}
	return node, state
}

func depth(n ast.Node) (levels int) {
	for ; n.Parent() != nil; n = n.Parent() {
		levels++
	}
	return levels
}

func openingOf(n ast.Node) opening {
	value, _ := n.AttributeString(openingAttribute)
	at, _ := value.(opening)
	return at
}

// underlines makes no heading of a paragraph that holds a table, which goldmark would move before the heading's words.
type underlines struct{ parser.BlockParser }

func (u underlines) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	const holdsTable = "table" // remembered, since every later row may ask
	node, state := u.BlockParser.Open(parent, reader, pc)
	if node == nil {
		return nil, state
	}
	paragraph := pc.LastOpenedBlock().Node
	if _, known := paragraph.AttributeString(holdsTable); known || delimiterPipes(paragraph, reader.Source()) > 0 {
		paragraph.SetAttributeString(holdsTable, true)
		return nil, parser.NoChildren
	}
	return node, state
}

// delimiterPipes gives the most pipes in a line that could end a table's header.
func delimiterPipes(paragraph ast.Node, source []byte) (most int) {
	for _, line := range linesOf(paragraph) {
		if row := line.Value(source); len(bytes.Trim(row, "|:- \t\n")) == 0 {
			most = max(most, bytes.Count(row, []byte("|")))
		}
	}
	return most
}

// maxPadding is how many more cells than bytes a table may have. Short rows are
// padded, so a wide header over many of them would make a quadratic number.
const maxPadding = 1000

// A tableFinder is goldmark's, but the last cell of a row also takes the cells beyond the header's.
type tableFinder struct{}

func (tableFinder) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	source, parent, next := reader.Source(), paragraph.Parent(), paragraph.NextSibling()
	lines, pipes := linesOf(paragraph), delimiterPipes(paragraph, source)
	if pipes == 0 || pipes*len(lines) > lines[len(lines)-1].Stop-lines[0].Start+maxPadding {
		return
	}
	extension.NewTableParagraphTransformer().Transform(paragraph, reader, pc)
	found := parent.LastChild()
	if next != nil {
		found = next.PreviousSibling()
	}
	if found.Kind() != gfm.KindTable {
		return
	}
	for row := found.FirstChild(); row != nil; row = row.NextSibling() {
		if lines := row.LastChild().Lines(); lines.Len() > 0 {
			cell := lines.At(0)
			rest, _, _ := bytes.Cut(source[cell.Stop:], []byte("\n"))
			lines.Set(0, cell.WithStop(cell.Stop+len(bytes.TrimRight(rest, "| \t"))))
		}
	}
}

func linesOf(n ast.Node) []text.Segment { return n.Lines().Sliced(0, n.Lines().Len()) }

// start gives the offset of the line on which a block starts.
func (d document) start(n ast.Node) int {
	switch {
	case n.Kind() == gfm.KindTable:
		return d.start(n.FirstChild())
	case n.Kind() == gfm.KindTableHeader, n.Kind() == gfm.KindTableRow:
		return d.lineStart(n.Pos())
	case n.Kind() != ast.KindFencedCodeBlock && n.Lines().Len() > 0:
		return d.lineStart(n.Lines().At(0).Start)
	}
	return d.lineStart(openingOf(n).offset)
}

func (d document) lineStart(offset int) int { return bytes.LastIndexByte(d.source[:offset], '\n') + 1 }

// followsBlank reports whether the line before the one at start is blank, but for the marks of quotes.
func (d document) followsBlank(start int) bool {
	return start > 0 && len(bytes.Trim(d.source[d.lineStart(start-1):start], "> \t\n")) == 0
}

func (d document) text(lines []text.Segment) string {
	var joined strings.Builder
	for _, line := range lines {
		// Value would append the newline that the last line lacks to the source itself.
		line.ForceNewline = false
		joined.Write(line.Value(d.source))
	}
	return joined.String()
}

// marker gives an item's marker as it was typed, such as "-" or "12.".
func (d document) marker(item ast.Node) string {
	rest := d.source[openingOf(item).offset:]
	return string(rest[:bytes.IndexAny(rest, "-+*.)")+1])
}

// info gives the words after a code block's opening fence.
func (d document) info(code ast.Node) string {
	if fenced, ok := code.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
		return string(fenced.Info.Segment.Value(d.source))
	}
	return ""
}

// prose reads some lines of a paragraph or a heading.
func (d document) prose(n ast.Node, lines []text.Segment) []span {
	words := d.text(lines)
	if item := n.Parent(); item.Kind() == ast.KindListItem && len(words) > 4 && d.start(item) == d.start(n) {
		switch words[:4] {
		case "[ ] ":
			words = "☐ " + words[4:]
		case "[x] ", "[X] ":
			words = "☑ " + words[4:]
		}
	}
	return inlines(words)
}

// cells reads a row of a table, where \| is a pipe even in code, and <br> is the only way to break a line.
func (d document) cells(row ast.Node) (cells [][]span) {
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		spans := inlines(strings.ReplaceAll(d.text(linesOf(cell)), `\|`, "|"))
		for i, s := range spans {
			if s.style&monospace == 0 && s.href == "" {
				for _, tag := range []string{"<br>", "<br/>", "<br />"} {
					spans[i].text = strings.ReplaceAll(spans[i].text, tag, "\n")
				}
			}
		}
		cells = append(cells, spans)
	}
	return cells
}
