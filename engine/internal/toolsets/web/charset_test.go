package web

import (
	"net/http"
	"testing"
)

func TestATaskGetsABodysTrueTextOrAnError(t *testing.T) {
	for _, c := range []struct{ kind, body, want string }{
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{"text/html", "<meta charset=\"iso-8859-1\"><p>caf\xe9", "café"},
		{"text/plain; charset=utf-8", "a real \uFFFD", "a real \uFFFD"},
		{"text/plain; charset=utf-8", "caf\xe9", ""},
		{"text/plain; charset=shift_jis", "a\x81", ""},
		{"text/plain", "caf\xe9", ""},
		{"", "caf\xe9", ""},
		{"application/json", "{\"a\": \"é caf\xe9\"}", ""},
	} {
		call := callTo(reply(t, c.kind, c.body), "")
		if _, err := send(t, http.MethodGet, call); err != nil {
			t.Errorf("%q for a model: %v", c.body, err)
		}
		if call.ID = ""; c.want == "" {
			wantError(t, http.MethodGet, call, "not text in its declared charset")
		} else if got, err := send(t, http.MethodGet, call); err != nil || got.Text != c.want {
			t.Errorf("%q as %s: got %q, %v", c.body, c.kind, got.Text, err)
		}
	}
}
