package openai

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

type countingSink struct{ signs, chunks int }

func (s *countingSink) Alive()            { s.signs++ }
func (s *countingSink) Chunk(_, _ string) { s.chunks++ }
func (s *countingSink) Notice(string)     {}

func TestKeepalivesAreSignsOfLifeButNoOutput(t *testing.T) {
	for name, read := range map[string]func(*http.Response, *countingSink){
		"completions": func(resp *http.Response, sink *countingSink) { _, _ = readReply(resp, "", sink) },
		"responses":   func(resp *http.Response, sink *countingSink) { _, _ = readResponse(resp, origin{}, sink) },
	} {
		body := io.MultiReader(strings.NewReader(": PROCESSING\n\n"), strings.NewReader("event: keepalive\ndata: {\"type\":\"keepalive\"}\n\n"))
		var got countingSink
		read(&http.Response{Body: io.NopCloser(body)}, &got)
		if want := (countingSink{signs: 2}); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
