package markdown

import (
	"bufio"
	"bytes"
	"cmp"
	"html"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxInline is the most that the inline parsers see at once: unclosed brackets and
// stars take them quadratic time. A style that spans a cut shows its markers.
const maxInline = 4 << 10

var inlineParser = sync.OnceValue(func() parser.Parser {
	var parsers []util.PrioritizedValue
	for rank, p := range []parser.InlineParser{
		parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(),
		waryDelimiters{parser.NewEmphasisParser()}, waryDelimiters{extension.NewStrikethroughParser()}, extension.NewLinkifyParser(),
	} {
		parsers = append(parsers, util.Prioritized(p, rank))
	}
	return parser.NewParser(parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)), parser.WithInlineParsers(parsers...))
})

// waryDelimiters leaves the marks in what is more likely code than style:
// 2*3*4, src/**/*.go, __init__ and ~5~10.
type waryDelimiters struct{ parser.InlineParser }

func (w waryDelimiters) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := w.InlineParser.Parse(parent, block, pc)
	run, ok := node.(*parser.Delimiter)
	if !ok {
		return node
	}
	after, _ := block.PeekLine()
	word := after[:len(after)-len(bytes.TrimLeftFunc(after, isWordy))]
	isStar, isSingle := run.Char == '*', run.Length == 1
	switch {
	case run.Char == '~' && isSingle,
		isStar && isSingle && isWordy(before) && len(word) > 0,
		isStar && isSingle && len(after) > 1 && after[0] == '.' && isWordy(rune(after[1])),
		isStar && before == '/' && bytes.HasPrefix(after, []byte("/")):
		run.CanOpen, run.CanClose = false, false
	case isStar && isWordy(before),
		isStar && before == '/' && len(word) == 0,
		run.Char == '_' && run.Length == 2 && bytes.HasSuffix(word, []byte("__")):
		run.CanOpen = false
	}
	return run
}

// isWordy is for ASCII alone, since scripts without spaces do start a style inside a run of letters.
func isWordy(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_')
}

// inlines reads the text of one block.
func inlines(words string) []span {
	var r inlineReader
	for words = strings.Trim(words, " \t\n"); words != ""; {
		end := len(words)
		if end > maxInline {
			end = breakBefore(words, maxInline)
		}
		r.source = []byte(words[:end])
		r.children(inlineParser().Parse(text.NewReader(r.source)), span{})
		rest := strings.TrimLeft(words[end:], " \t")
		if last := words[end-1]; last == '\n' || last == ' ' { // the parser trimmed it
			r.add(span{}, string(last))
		}
		words = rest
	}
	return r.spans
}

// breakBefore gives the best place to cut a text that is longer than limit:
// after a line, or a sentence, or a word, or at least between characters.
func breakBefore(words string, limit int) int {
	for _, end := range []string{"\n", ". ", " "} {
		if i := strings.LastIndex(words[limit/2:limit], end); i >= 0 {
			return limit/2 + i + len(end)
		}
	}
	at := limit
	for at > limit-utf8.UTFMax && !utf8.RuneStart(words[at]) {
		at--
	}
	return at
}

type inlineReader struct {
	source []byte
	spans  []span
}

func (r *inlineReader) add(like span, words string) {
	if words != "" {
		like.text = printable(words)
		r.spans = append(r.spans, like)
	}
}

func (r *inlineReader) children(parent ast.Node, like span) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		r.node(n, like)
	}
}

func (r *inlineReader) node(node ast.Node, like span) {
	switch n := node.(type) {
	case *ast.Text:
		r.text(n, like)
	case *ast.CodeSpan:
		like.style |= monospace
		r.children(n, like)
	case *ast.Emphasis:
		like.style |= [...]style{1: emphasized, 2: strong}[n.Level]
		r.children(n, like)
	case *gfm.Strikethrough:
		like.style |= struck
		r.children(n, like)
	case *ast.AutoLink:
		href := string(n.URL(r.source))
		if n.AutoLinkType == ast.AutoLinkEmail {
			href = "mailto:" + href
		}
		r.add(span{style: like.style | linked, href: cmp.Or(like.href, href)}, string(n.Label(r.source)))
	case *ast.Link:
		r.link(n, like, unescape(n.Destination), unescape(n.Title))
	case *ast.Image:
		r.add(span{style: like.style | faint}, "image: ")
		r.link(n, like, unescape(n.Destination), unescape(n.Title))
	default:
		r.children(n, like)
	}
}

func (r *inlineReader) text(n *ast.Text, like span) {
	if words := n.Segment.Value(r.source); n.IsRaw() {
		r.add(like, strings.ReplaceAll(string(words), "\n", " "))
	} else {
		r.add(like, unescape(words))
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		r.add(like, "\n")
	}
}

// link gives the label and then the destination, unless the label is just that.
func (r *inlineReader) link(n ast.Node, like span, destination, title string) {
	first, aside := len(r.spans), span{style: like.style | faint}
	r.children(n, span{style: like.style | linked, href: destination})
	if destination != "" && textOf(r.spans[first:]) != destination {
		r.add(aside, " (")
		r.add(span{style: aside.style, href: destination}, destination)
		r.add(aside, ")")
	}
	if title != "" {
		r.add(aside, ` "`+title+`"`)
	}
}

// unescape resolves backslashes and entities in one pass, which only goldmark's writer of HTML does.
func unescape(words []byte) string {
	if !bytes.ContainsAny(words, `\&`) {
		return string(words)
	}
	var escaped strings.Builder
	out := bufio.NewWriterSize(&escaped, len(words))
	goldhtml.DefaultWriter.Write(out, words)
	_ = out.Flush() // a Builder does not fail
	return html.UnescapeString(escaped.String())
}
