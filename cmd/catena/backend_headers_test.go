package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestABackendsHeadersAreKeptAndHiddenLikeKeys(t *testing.T) {
	const secret = "h7Kq2Lx9Pw4Z"
	s := newSandbox(t, mockmodel.Reply{Text: []string{"ok"}})
	model, err := url.Parse(s.Model.URL)
	must(t, err)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Helicone-Auth") != secret || r.Header.Get("X-Team") != "a: b" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		httputil.NewSingleHostReverseProxy(model).ServeHTTP(w, r)
	}))
	defer gateway.Close()
	inHome := func(name string) string {
		data, err := os.ReadFile(filepath.Join(s.Home, name))
		must(t, err)
		return string(data)
	}
	add := []string{"backend", "add", "mock", "--replace", "--type", "openai", "--url", gateway.URL}
	wantEqual(t, "adding", s.run(secret+"\n", append(add, "--header", "Helicone-Auth: -", "--header", "X-Team: a: b")...).Code, 0)
	s.mustRun("run", "Is "+secret+" mine?")
	shown := s.mustRun("backend", "show", "mock")
	wantIn(t, shown, "Helicone-Auth, X-Team")
	for what, text := range map[string]string{"the model": s.told(1), "config.json": inHome("config.json"), "show": shown, "list": s.mustRun("backend", "list", "--json")} {
		wantEqual(t, what+" has the secret", strings.Contains(text, secret), false)
	}

	for _, bad := range []string{secret, "two words " + secret + ": v", "A:", "A: b\nC: " + secret} {
		got := s.run("", append(add, "--header", bad)...)
		wantEqual(t, "exit code for "+bad, got.Code, 2)
		wantEqual(t, "the error has the secret", strings.Contains(got.Stderr, secret), false)
	}
	wantIn(t, inHome("credentials.json"), secret)

	s.mustRun(append(add, "--header", "X-Team: other")...)
	wantEqual(t, "a replaced header is kept", strings.Contains(inHome("credentials.json"), secret), false)
	wantIn(t, s.run("", "run", "hi").Stderr, "who are you?", "--header 'X-Team: VALUE'")
	s.mustRun("backend", "remove", "mock")
	wantEqual(t, "credentials", strings.TrimSpace(inHome("credentials.json")), "{}")
}
