package conformance

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func (s *server) giveHeaders(headers map[string]string) {
	s.opts.Backends[0].Headers = func() (map[string]string, error) { return headers, nil }
}

func TestABackendsHeadersAreSentAndNotQuoted(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		const secret = "gw-4fJ9sL2mQx7Zp0"
		s.giveHeaders(map[string]string{"x-gateway-auth": "Bearer " + secret})
		s.ask(says("ok"), llm.Request{})
		equal(t, "header", s.header.Get("X-Gateway-Auth"), "Bearer "+secret)
		quote := s.refuse("no such token: " + secret)
		for _, r := range []reply{{fail: failure{status: 401, body: quote}}, {raw: pick(s.kind == "ollama", quote+"\n", data("%s", quote))}} {
			_, err := s.try(r, llm.Request{})
			holds(t, fmt.Sprint(err), "no such token")
			equal(t, "the value is quoted", strings.Contains(fmt.Sprint(err), secret), false)
		}
	})
}

func TestHeadersDoNotFollowARedirectToAnotherServer(t *testing.T) {
	heard := make(chan string, 8)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Header.Get("X-Gateway-Auth")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer first.Close()
	s := newServer(t, anthropic())
	s.opts.Backends[0].URL = first.URL
	s.giveHeaders(map[string]string{"X-Gateway-Auth": "secret"})
	if _, err := s.try(says("ok"), llm.Request{}); err == nil || len(heard) == 0 {
		t.Fatal("the other server was not reached:", err)
	}
	equal(t, "header", <-heard, "")
}

// usualClaude is at the address that Anthropic's variables are for, with no key of its own.
func usualClaude(t *testing.T, d dialect, variables map[string]string) *server {
	s := newServer(t, d)
	s.opts.Backends, s.opts.DefaultModel = nil, "anthropic/"+d.model
	t.Setenv("ANTHROPIC_BASE_URL", s.URL)
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"} {
		t.Setenv(name, variables[name])
	}
	return s
}

func TestAKeyThatIsNotTiedToAWorkspaceIsToldToNameOne(t *testing.T) {
	d := anthropic()
	plain := d.check
	d.check = func(s *server, req node) string {
		return plain(s, req) + pick(s.header.Get("Anthropic-Workspace-Id") == "", "anthropic-workspace-id is required when authenticating with an identity-linked API key", "")
	}
	s := usualClaude(t, d, map[string]string{"ANTHROPIC_API_KEY": goodKey})
	_, err := s.try(says("ok"), llm.Request{})
	holds(t, fmt.Sprint(err), "`catena backend add anthropic --replace --type anthropic --header 'anthropic-workspace-id: ID'`", "ANTHROPIC_CUSTOM_HEADERS=")
	equal(t, "every request would fail alike", errors.Is(err, llm.ErrNoAccess), true)
	equal(t, "requests", len(s.refusals), 1)

	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "anthropic-workspace-id: wrkspc_1\r\n\r\nanthropic-beta: mine\r\n")
	s.opts.Fast = true
	s.ask(says("ok"), llm.Request{})
	equal(t, "betas", s.header.Get("Anthropic-Beta"), "fast-mode-2026-02-01,mine")

	elsewhere := newServer(t, d)
	_, err = elsewhere.try(says("ok"), llm.Request{})
	holds(t, fmt.Sprint(err), "--url "+elsewhere.URL+" --api-key - --header 'anthropic-workspace-id: ID'")

	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "A: b\nwrkspc_1")
	_, err = s.try(says("ok"), llm.Request{})
	holds(t, fmt.Sprint(err), "line 2 of ANTHROPIC_CUSTOM_HEADERS")
}

func TestAnthropicsTokenGoesAsABearer(t *testing.T) {
	d := anthropic()
	d.keyHeader = "Authorization"
	s := usualClaude(t, d, map[string]string{"ANTHROPIC_AUTH_TOKEN": goodKey})
	s.ask(says("ok"), llm.Request{})
	equal(t, "both headers", s.header.Get("Authorization")+"|"+s.header.Get("X-Api-Key"), "Bearer "+goodKey+"|")

	s = usualClaude(t, anthropic(), map[string]string{"ANTHROPIC_API_KEY": goodKey, "ANTHROPIC_AUTH_TOKEN": "another-token"})
	s.ask(says("ok"), llm.Request{})
	equal(t, "the token beside a key", s.header.Get("Authorization"), "")
}

func TestAHeaderMayStandInForTheKey(t *testing.T) {
	for _, variable := range []string{"", "another-key"} {
		s := newServer(t, completions())
		t.Setenv("OPENAI_BASE_URL", s.URL)
		t.Setenv("OPENAI_API_KEY", variable)
		s.opts.Backends[0].URL, s.opts.Backends[0].APIKey = "", nil
		s.giveHeaders(map[string]string{"authorization": goodKey})
		s.ask(says("ok"), llm.Request{})
		equal(t, "header", s.header.Get("Authorization"), goodKey)
	}
}
