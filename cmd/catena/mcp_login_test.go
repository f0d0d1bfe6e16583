//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// login runs `mcp login web`. browse is given the sign-in page and the program's input.
func (s *sandbox) login(browse func(page string, input io.Writer)) outcome {
	s.t.Helper()
	cmd := s.command("mcp", "login", "web", "--no-browser")
	input, err := cmd.StdinPipe()
	must(s.t, err)
	stderr, err := cmd.StderrPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	var said strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		said.WriteString(lines.Text() + "\n")
		if strings.HasPrefix(lines.Text(), "  http") {
			browse(strings.TrimSpace(lines.Text()), input)
		}
	}
	_ = cmd.Wait() // the code says how it ended
	return outcome{Stderr: said.String(), Code: cmd.ProcessState.ExitCode()}
}

func (s *sandbox) visit(client *http.Client, page string) (status int, location string) {
	s.t.Helper()
	resp, err := client.Get(page)
	must(s.t, err)
	defer resp.Body.Close()
	return resp.StatusCode, resp.Header.Get("Location")
}

func (s *sandbox) loginInBrowser() outcome {
	return s.login(func(page string, _ io.Writer) { s.visit(http.DefaultClient, page) })
}

func (s *sandbox) whoami() outcome {
	return s.run("", "run", "--auto", "--chain", s.toolChain("web", "whoami"), "go")
}

func (s *sandbox) credentials() string {
	data, _ := os.ReadFile(filepath.Join(s.Home, "credentials.json")) // none is empty
	return string(data)
}

func signedIn(t *testing.T, replies ...mockmodel.Reply) (*sandbox, *authority) {
	t.Helper()
	s, a := newSandbox(t, replies...), newAuthority(t)
	s.mustRun("mcp", "add", "web", a.URL+"/mcp")
	wantIn(t, s.loginInBrowser().Stderr, "Signed in to web")
	return s, a
}

const (
	servedText = "you are [secret:access_token]"
	loginHint  = "`catena mcp login web`"
)

func TestEachKindOfClientSignsInCallsRenewsAndSignsOut(t *testing.T) {
	t.Parallel()
	for client, flags := range map[string][]string{
		"registered-":  nil,
		ownClient:      {"--oauth-client-id", ownClient, "--oauth-client-secret-env", "OWN"},
		clientDocument: {"--oauth-client-metadata-url", clientDocument},
	} {
		s, a := newSandbox(t), newAuthority(t)
		s.Env = append(s.Env, "OWN="+ownSecret)
		s.mustRun(append([]string{"mcp", "add", "web", a.URL + "/mcp"}, flags...)...)
		wantIn(t, s.loginInBrowser().Stderr, "Signed in to web")
		s.mustRun("mcp", "update", "web", "--timeout", "30")
		wantIn(t, s.mustRun("mcp", "list"), "signed in")
		wantIn(t, s.whoami().Stdout, servedText)
		a.with(func() { a.access = "" })
		wantIn(t, s.whoami().Stdout, servedText)
		a.with(func() {
			wantIn(t, a.client, client)
			wantEqual(t, "the renewals", a.renewals, 1)
			wantIn(t, s.credentials(), a.refresh)
		})
		s.mustRun("mcp", "logout", "web")
		wantEqual(t, "the key file", s.credentials(), "{}\n")
		wantIn(t, s.whoami().Stderr, loginHint)
	}
}

func TestProcessesShareOneRenewal(t *testing.T) {
	t.Parallel()
	s, a := newSandbox(t), newAuthority(t)
	a.with(func() { a.lifetime = 1 })
	s.mustRun("mcp", "add", "web", a.URL+"/mcp")
	wantEqual(t, "the exit code", s.loginInBrowser().Code, 0)
	a.with(func() { a.lifetime = 3600 })
	chain := s.toolChain("web", "whoami")
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() {
			got := s.run("", "run", "--auto", "--chain", chain, "go")
			wantIn(t, got.Stdout+got.Stderr, servedText)
		})
	}
	runs.Wait()
	a.with(func() { wantEqual(t, "the renewals", a.renewals, 1) })
}

func TestAnEndedSignInNamesItsCommandAndOtherServersGoOn(t *testing.T) {
	t.Parallel()
	s, a := signedIn(t, mockmodel.Use("good__data", "{}"), done)
	s.mustRun("mcp", "add", "good", "--", "mcp-peer")
	a.with(func() { a.access, a.down = "", true })
	wantIn(t, s.whoami().Stderr, "could not be renewed", "503", loginHint)
	a.with(func() { a.down = false })
	wantIn(t, s.whoami().Stdout, servedText)

	a.with(func() { a.access, a.refresh = "", "" })
	wantIn(t, s.run("", "run", "--auto", "go").Stderr, "sign-in has expired", loginHint)
	wantEqual(t, "the other server's result", s.told(2), `{"degrees":21}`)
	listed := s.run("", "mcp", "list")
	wantIn(t, listed.Stdout, "expired")
	wantIn(t, listed.Stderr, loginHint)
	wantIn(t, s.run("", "doctor").Stdout, loginHint)
	s.loginInBrowser()
	wantIn(t, s.whoami().Stdout, servedText)
}

func TestTheNextSignInAsksForAScopeThatWasLacking(t *testing.T) {
	t.Parallel()
	s, a := signedIn(t)
	a.with(func() { a.neededScope = "write" })
	wantIn(t, s.whoami().Stderr, "lacks a scope", loginHint)
	s.loginInBrowser()
	wantIn(t, s.whoami().Stdout, servedText)
	a.with(func() { wantIn(t, a.scope, "read", "write") })
}

func TestTokensGoOnlyToTheAddressThatWasSignedInTo(t *testing.T) {
	t.Parallel()
	var requests, withToken atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Header.Get("Authorization") != "" {
			withToken.Add(1)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	s, a := newSandbox(t), newAuthority(t)
	useProjectServer := func(address string) {
		s.write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"web": {"url": "%s/mcp"}}}`, address))
		s.mustRun("trust")
	}
	useProjectServer(a.URL)
	s.loginInBrowser()
	useProjectServer(other.URL)
	wantIn(t, s.whoami().Stderr, loginHint)
	wantEqual(t, "whether the other address was asked", requests.Load() > 0, true)
	wantEqual(t, "its requests with a token", withToken.Load(), 0)
	useProjectServer(a.URL)
	wantIn(t, s.whoami().Stdout, servedText)
}

func TestMovingOrRemovingAServerForgetsItsSignIn(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"mcp update web --url http://localhost/other", "mcp remove web"} {
		s, _ := signedIn(t)
		s.mustRun(strings.Fields(args)...)
		wantEqual(t, "the key file after "+args, s.credentials(), "{}\n")
	}
}

func TestTokensReachNoModel(t *testing.T) {
	t.Parallel()
	s, a := signedIn(t, mockmodel.Use("web__whoami", "{}"), mockmodel.Use("local_shell", `{"command": "sh show.sh"}`), done)
	s.write("show.sh", "cat '"+filepath.Join(s.Home, "credentials.json")+"'")
	var prompt string
	a.with(func() { prompt, a.access = "mine is "+a.access, "" })
	s.mustRun("run", "--auto", prompt)
	wantEqual(t, "the server's result", s.told(2), servedText)
	wantIn(t, s.told(3), "[secret:refresh_token]")
	a.with(func() { wantNotIn(t, "the request", string(s.Model.Requests()[2].Body), a.issued...) })
}

func TestSignInTakesAPastedAddressAndPassesOverOtherAnswers(t *testing.T) {
	t.Parallel()
	s, a := newSandbox(t), newAuthority(t)
	a.with(func() { a.resource = "/" })
	s.mustRun("mcp", "add", "web", a.URL+"/mcp?team=blue")
	elsewhere := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	got := s.login(func(page string, input io.Writer) {
		_, answer := s.visit(elsewhere, page)
		status, _ := s.visit(elsewhere, answer+"-stale")
		wantEqual(t, "the status of another sign-in's answer", status, http.StatusBadRequest)
		fmt.Fprintf(input, "oops\n%s\n", answer)
	})
	wantIn(t, got.Stderr, "That is not the answer", "Signed in to web")
	wantIn(t, s.whoami().Stdout, servedText)
}

func TestAFailedSignInSaysWhyAndKeepsTheEarlierOne(t *testing.T) {
	t.Parallel()
	s, a := signedIn(t)
	a.with(func() { a.denies = true })
	got := s.loginInBrowser()
	wantEqual(t, "the exit code", got.Code, 1)
	wantIn(t, got.Stderr, "access_denied", loginHint)
	a.with(func() { a.noRegistry = true })
	wantIn(t, s.loginInBrowser().Stderr, "--oauth-client-id")
	wantIn(t, s.whoami().Stdout, servedText)
	s.mustRun("mcp", "update", "web", "--auth-token", "a-token-of-its-own")
	wantIn(t, s.loginInBrowser().Stderr, "no token or Authorization header")
}
