package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"strings"
	"unicode"

	"github.com/catena/catena/frontends/internal/escape"
)

//go:embed page.css
var styleSheet string

// A page is the frame, the style and the common parts of every document here.
type page struct{ out *bufio.Writer }

// markup is HTML that may be written as it is.
type markup string

// writePage puts a body in the frame. Its policy allows the one style sheet and
// what allow adds: no script, no request, and no style attribute.
func writePage(w io.Writer, title string, allow markup, body func(page)) error {
	// A browser hashes the sheet after it has turned CRLF into LF.
	style := strings.ReplaceAll(styleSheet, "\r", "")
	hash := sha256.Sum256([]byte(style))
	p := page{bufio.NewWriter(w)}
	p.printf(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>%s</style></head><body><main>`, base64.StdEncoding.EncodeToString(hash[:]), allow, title, markup(style))
	body(p)
	p.printf("</main></body></html>\n")
	return p.out.Flush()
}

// printf escapes every argument but numbers and markup, for use as text or in a quoted attribute.
func (p page) printf(format markup, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case markup, int, float64:
			safe[i] = arg
		default:
			safe[i] = html.EscapeString(visible(fmt.Sprint(arg)))
		}
	}
	fmt.Fprintf(p.out, string(format), safe...)
}

// visible spells out the characters that would hide or reorder text.
func visible(text string) string {
	unsafe := func(r rune) bool { return escape.Deceptive(r) && !unicode.In(r, unicode.Zl, unicode.Zp) }
	return escape.Text(strings.ReplaceAll(text, "\r\n", "\n"), unsafe, escape.Spell)
}

// value writes a labelled block of about limit bytes at most, or nothing for an empty value.
func (p page) value(label string, value any, limit int) {
	text, whole := excerpt(value, limit)
	if text == "" {
		return
	}
	p.printf(`<div class="value"><h4>%s</h4><pre>`+"\n"+`%s</pre>`, label, text)
	if whole != "" {
		p.note("Cut short: the whole is " + whole + ".")
	}
	p.printf("</div>")
}

func (p page) error(text string, limit int) {
	if text != "" {
		p.printf(`<div class="error">`)
		p.value("Error", text, limit)
		p.printf("</div>")
	}
}

// openIf is the attribute that unfolds a details element.
func openIf(unfolded bool) markup {
	if unfolded {
		return " open"
	}
	return ""
}

func (p page) note(text string) { p.printf(`<p class="note">%s</p>`, text) }

func (p page) total(label, figure, detail string) {
	p.printf(`<div><dt>%s</dt><dd><b>%s</b> %s</dd></div>`, label, figure, detail)
}
