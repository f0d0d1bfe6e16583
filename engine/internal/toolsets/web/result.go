package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html/charset"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

const (
	errorBodyBytes = 2 << 10
	cutNotice      = "\n[Truncated: the response is longer. Ask for less, or save it to a file with a command.]"
)

func (r *request) result(got *response) (tools.Result, error) {
	text, err := got.text()
	if got.code < 200 || got.code > 299 {
		problem := got.status
		if after := got.header.Get("Retry-After"); after != "" {
			problem += " (Retry-After: " + after + ")"
		}
		if text = strings.TrimSpace(text); text != "" {
			problem += ": " + tools.Truncate(text, min(errorBodyBytes, r.room))
		}
		return tools.Result{}, fmt.Errorf("%s %s: HTTP %s", r.method, r.url.Redacted(), problem)
	}
	if r.method == http.MethodHead {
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
	case json.Valid([]byte(text)):
		return tools.Result{Text: strings.TrimSpace(text), Format: tools.JSON}, nil
	case text == "" && !r.fromTask:
		text = "HTTP " + got.status + ", with no body."
	}
	return tools.Result{Text: text}, nil
}

// text returns the body as UTF-8, and a page as Markdown.
func (got *response) text() (string, error) {
	kind := strings.ToLower(cmp.Or(got.header.Get("Content-Type"), http.DetectContentType(got.body)))
	encoding, _, declared := charset.DetermineEncoding(got.body, kind)
	text := string(got.body)
	// An undeclared encoding is a guess from the first kilobyte, which must not spoil UTF-8.
	if declared || len(strings.ToValidUTF8(text, "")) < len(text)-got.splitBytes() {
		text, _ = encoding.NewDecoder().String(text) // bad bytes are replaced, not reported
	}
	text = strings.ToValidUTF8(strings.TrimPrefix(text, "\uFEFF"), "\uFFFD")
	switch {
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("the body is binary (%s); save it to a file with a command", kind)
	case !strings.HasPrefix(kind, "text/html") && !strings.HasPrefix(kind, "application/xhtml"), json.Valid([]byte(text)):
		return text, nil
	}
	base := *got.url
	base.User = nil
	return htmltomarkdown.ConvertString(text, converter.WithDomain(base.String()))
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
