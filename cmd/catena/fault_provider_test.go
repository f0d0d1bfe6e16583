//go:build unix

package main

import (
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/catena/catena/cmd/internal/stress"
)

// pour sends text until the client leaves.
func pour(w http.ResponseWriter, text string) {
	for {
		if _, err := io.WriteString(w, text); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func stallAfter(status int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if status != 0 {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, text)
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	}
}

// providerFaults are ways to fail a chat request in any protocol.
var providerFaults = []struct {
	name string
	// stalls says that only a time limit can end it.
	stalls bool
	serve  http.HandlerFunc
}{
	{"no headers", true, stallAfter(0, "")},
	{"half an event", true, stallAfter(http.StatusOK, `data: {"`)},
	{"half an error", true, stallAfter(http.StatusInternalServerError, `{"error":`)},
	{"noise", false, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, noise(1<<20)) }},
	{"noise in an event", false, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "data: "+strings.NewReplacer("\n", "", "\r", "").Replace(noise(1<<20))+"\n\n")
	}},
	{"noise as an error", false, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, noise(1<<20), http.StatusBadGateway) }},
	{"false gzip", false, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = io.WriteString(w, noise(1000))
	}},
	{"endless line", false, func(w http.ResponseWriter, _ *http.Request) { pour(w, strings.Repeat("x", 1<<16)) }},
	{"endless pings", true, func(w http.ResponseWriter, _ *http.Request) { pour(w, ": ping\n\n") }},
	{"endless redirects", false, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
	}},
	{"reset", false, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\ndata: {")
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}},
	{"not HTTP", false, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, noise(1000))
		_ = conn.Close()
	}},
}

// serveFault gives a server that fails chat requests in one way, and says little about its models.
func serveFault(t *testing.T, fault http.HandlerFunc) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then is the client's leaving noticed
		if r.Method == http.MethodGet || r.URL.Path == "/api/show" {
			_, _ = io.WriteString(w, "{}")
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fault(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestFaultProviderFailsTheRunInAFewPlainLines(t *testing.T) {
	t.Parallel()
	const askOnce = `{"tasks": [{"id": "ask", "handler": "chat_completion", "execute_config": {"retry_policy": {"max_attempts": 1}}}]}`
	protocols := []string{"openai", "ollama", "openai-responses", "anthropic", "gemini"}
	for i, fault := range providerFaults {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			s, url := newEmptySandbox(t).watchingLeaks(), serveFault(t, fault.serve)
			if fault.stalls {
				s.mustRun("config", "set", "first-token-timeout", "200ms")
			}
			for n := range stress.Size(1, len(protocols)) {
				protocol := protocols[(i+n)%len(protocols)]
				s.mustRun("backend", "add", "my-"+protocol, "--type", protocol, "--url", url)
				got := s.run("", "run", "--chain", s.write("ask.json", askOnce), "-m", "my-"+protocol+"/m", "hi")
				got.expect(t, 1, "my-"+protocol, "catena resume")
				isControl := func(r rune) bool { return r != '\n' && r != '\t' && unicode.IsControl(r) }
				if got.Stdout != "" || len(got.Stderr) > 2000 || !utf8.ValidString(got.Stderr) || strings.ContainsFunc(got.Stderr, isControl) {
					t.Errorf("%s: the output is %.100q, and the error has %d bytes: %.300q", protocol, got.Stdout, len(got.Stderr), got.Stderr)
				}
			}
		})
	}
}
