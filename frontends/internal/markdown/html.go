package markdown

import (
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// HTML gives a text as elements for the body of a page. They load nothing and have
// no style attribute, and they link only to web and mail addresses.
func HTML(text string) string {
	w := htmlWriter{document: parse([]byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) + "\n"))}
	w.children(w.root)
	return w.out.String()
}

// DiffHTML gives a unified diff as an element for the body of a page.
func DiffHTML(diff string) string {
	var w htmlWriter
	w.code("diff", strings.ReplaceAll(diff, "\r\n", "\n"))
	return w.out.String()
}

type htmlWriter struct {
	document
	colors highlighter
	out    strings.Builder
}

func (w *htmlWriter) element(tag, attributes string, content func()) {
	w.out.WriteString("<" + tag + attributes + ">")
	content()
	w.out.WriteString("</" + tag + ">")
}

func (w *htmlWriter) children(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.block(n)
	}
}

func (w *htmlWriter) block(node ast.Node) {
	children := func() { w.children(node) }
	prose := func() { w.spans(w.prose(node, linesOf(node))) }
	switch n := node.(type) {
	case *ast.List:
		if n.IsOrdered() {
			w.element("ol", "", children)
		} else {
			w.element("ul", "", children)
		}
	case *ast.ListItem:
		if marker := w.marker(n); len(marker) > 1 {
			w.element("li", ` value="`+marker[:len(marker)-1]+`"`, children)
		} else {
			w.element("li", "", children)
		}
	case *ast.Blockquote:
		w.element("blockquote", "", children)
	case *ast.ThematicBreak:
		w.out.WriteString("<hr>")
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		if info := w.info(n); info != "" {
			w.element("p", ` class="language"`, func() { w.spans(styled(plain, printable(info))) })
		}
		w.code(w.info(n), w.text(linesOf(n)))
	case *gfm.Table:
		w.element("div", ` class="table"`, func() { w.element("table", "", func() { w.rows(n) }) })
	case *ast.Heading:
		w.element(fmt.Sprint("h", min(n.Level+1, 6)), "", prose) // the page has its own h1
	case *ast.TextBlock:
		w.element("div", "", prose)
	default:
		w.element("p", "", prose)
	}
}

func (w *htmlWriter) code(info, code string) {
	w.element("pre", "", func() {
		w.out.WriteString("\n") // a browser drops the first
		for _, line := range w.colors.lines(info, code) {
			w.spans(line)
			w.out.WriteString("\n")
		}
	})
}

func (w *htmlWriter) rows(table *gfm.Table) {
	tag := "th"
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		w.element("tr", "", func() {
			for column, cell := range w.cells(row) {
				class := ""
				if alignment := table.Alignments[column]; alignment != gfm.AlignNone {
					class = ` class="` + alignment.String() + `"`
				}
				w.element(tag, class, func() { w.spans(cell) })
			}
		})
		tag = "td"
	}
}

// spans writes neighbours that look alike as one, and neighbours of one link in one anchor.
func (w *htmlWriter) spans(spans []span) {
	for len(spans) > 0 {
		href := spans[0].href
		link := leading(spans, func(s span) bool { return s.href == href })
		content := func() {
			for rest := link; len(rest) > 0; {
				alike := leading(rest, func(s span) bool { return s.style == rest[0].style })
				w.styled(rest[0].style, textOf(alike))
				rest = rest[len(alike):]
			}
		}
		if isFollowable(href) {
			w.element("a", ` href="`+html.EscapeString(href)+`" rel="noreferrer nofollow"`, content)
		} else {
			content()
		}
		spans = spans[len(link):]
	}
}

func leading(spans []span, belongs func(span) bool) []span {
	if end := slices.IndexFunc(spans, func(s span) bool { return !belongs(s) }); end >= 0 {
		return spans[:end]
	}
	return spans
}

func (w *htmlWriter) styled(s style, text string) {
	closing := ""
	for _, trait := range traits {
		if s&trait.style == 0 || trait.tag == "" {
			continue
		}
		w.out.WriteString("<" + trait.tag)
		if trait.class != "" {
			w.out.WriteString(` class="` + trait.class + `"`)
		}
		w.out.WriteString(">")
		closing = "</" + trait.tag + ">" + closing
	}
	w.out.WriteString(strings.ReplaceAll(html.EscapeString(text), "\n", "<br>") + closing)
}

// isFollowable admits only an address that the reader is shown exactly, and that runs nothing.
func isFollowable(href string) bool {
	if href == "" || printable(href) != href {
		return false
	}
	address, err := url.Parse(href)
	return err == nil && (address.Scheme == "mailto" || address.Host != "" && (address.Scheme == "https" || address.Scheme == "http"))
}
