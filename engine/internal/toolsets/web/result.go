package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

const (
	errorBodyBytes = 2 << 10
	cutNotice      = "\n[Truncated: the response is longer. Ask for less, or save it to a file with a command.]"
)

func (r *request) result(got *response) (tools.Result, error) {
	text, exact, err := got.text()
	if got.failed() && !r.full {
		problem := got.status
		if after := got.header.Get("Retry-After"); after != "" {
			problem += " (Retry-After: " + after + ")"
		}
		if text = strings.TrimSpace(text); text != "" {
			problem += ": " + tools.Truncate(text, min(errorBodyBytes, r.room))
		}
		return tools.Result{}, fmt.Errorf("%s %s: HTTP %s", r.method, r.url.Redacted(), problem)
	}
	if r.method == http.MethodHead && !r.full {
		text, err = got.summary()
	}
	switch {
	case err != nil:
		return tools.Result{}, fmt.Errorf("%s answered %s, but %w", r.url.Redacted(), got.status, err)
	case got.cut || len(text) > r.room:
		if r.fromTask {
			return tools.Result{}, fmt.Errorf("%s answered %s with more than the limit of %d bytes; ask for less, or raise _max_response_bytes",
				r.url.Redacted(), got.status, min(r.responseBytes, r.room))
		}
		return tools.Result{Text: toolkit.Head(text, r.room-len(cutNotice)) + cutNotice}, nil
	case r.fromTask && !exact && !got.failed(): // an error page is no data, and must not hide its status
		return tools.Result{}, fmt.Errorf("%s answered %s, but the body has bytes that are not text in its declared charset, or in UTF-8 if it declares none; "+
			"fetch it with a command, and convert it with iconv", r.url.Redacted(), got.status)
	case r.full:
		return got.whole(text)
	case json.Valid([]byte(text)):
		return tools.Result{Text: strings.TrimSpace(text), Format: tools.JSON}, nil
	case text == "" && !r.fromTask:
		text = "HTTP " + got.status + ", with no body."
	}
	return tools.Result{Text: text}, nil
}

func (got *response) failed() bool { return got.code < 200 || got.code > 299 }

// whole gives header names in lower case, the one spelling that a chain can foresee.
func (got *response) whole(text string) (tools.Result, error) {
	headers := make(map[string]string, len(got.header))
	for name, values := range got.header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	var body any = text
	if json.Valid([]byte(text)) {
		body = json.RawMessage(text)
	}
	return toolkit.JSON(struct {
		Status  int               `json:"status"`
		Headers map[string]string `json:"headers"`
		Body    any               `json:"body"`
	}{got.code, headers, body})
}

// text returns the body as UTF-8, and a page as Markdown. It is exact if no byte was guessed at or replaced.
func (got *response) text() (_ string, exact bool, _ error) {
	kind := strings.ToLower(cmp.Or(got.header.Get("Content-Type"), http.DetectContentType(got.body)))
	decoding, _, declared := charset.DetermineEncoding(got.body, got.header.Get("Content-Type"))
	text, exact := string(got.body), utf8.Valid(got.body)
	// An undeclared encoding is a guess from the first kilobyte, which must not spoil UTF-8.
	if declared || len(strings.ToValidUTF8(text, "")) < len(text)-got.splitBytes() {
		text, _ = decoding.NewDecoder().String(text) // bad bytes are replaced, not reported
		exact = (declared || got.namesCharset()) && !replaced(decoding, got.body, text)
	}
	text = strings.ToValidUTF8(strings.TrimPrefix(text, "\uFEFF"), "\uFFFD")
	switch {
	case strings.ContainsRune(text, 0):
		return "", false, fmt.Errorf("the body is binary (%s); save it to a file with a command", kind)
	case !strings.HasPrefix(kind, "text/html") && !strings.HasPrefix(kind, "application/xhtml"), json.Valid([]byte(text)):
		return text, exact, nil
	}
	base := *got.url
	base.User = nil
	text, err := htmltomarkdown.ConvertString(text, converter.WithDomain(base.String()))
	return text, exact, err
}

var metaCharset = regexp.MustCompile(`(?i)<meta\s[^>]*charset\s*=`)

// namesCharset reports whether a page declares its charset itself, where the decoder looks for that.
func (got *response) namesCharset() bool {
	const prescanBytes = 1024
	return metaCharset.Match(got.body[:min(len(got.body), prescanBytes)])
}

// replaced reports whether a decoded text has a replacement character that the body did not spell.
func replaced(from encoding.Encoding, body []byte, text string) bool {
	if !strings.Contains(text, "\uFFFD") {
		return !utf8.ValidString(text)
	}
	again, err := from.NewEncoder().String(text)
	return err != nil || again != string(body)
}

// splitBytes is how much of a character the limit may have left at the body's end.
func (got *response) splitBytes() int {
	if got.cut {
		return 3
	}
	return 0
}

func (got *response) summary() (string, error) {
	headers := make(map[string]string, len(got.header))
	for name, values := range got.header {
		headers[name] = strings.Join(values, ", ")
	}
	result, err := toolkit.JSON(struct {
		Status  int               `json:"status"`
		Headers map[string]string `json:"headers"`
	}{got.code, headers})
	return result.Text, err
}
