package web

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func reply(t *testing.T, kind, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		_, _ = io.WriteString(w, body)
	})
}

func callTo(address, moreArgs string, limits ...tools.Limits) tools.Call {
	return tools.Call{
		ID: "call_1", Args: fmt.Appendf(nil, `{"url":%q%s}`, address, moreArgs),
		Limits: append(limits, tools.Limits{"_allowed_hosts": "127.0.0.1", "_initial_backoff_ms": "0"}),
	}
}

func send(t *testing.T, method string, call tools.Call) (tools.Result, error) {
	return tool{method: method}.Run(t.Context(), &tools.Env{}, call)
}

func wantError(t *testing.T, method string, call tools.Call, want string) {
	t.Helper()
	if got, err := send(t, method, call); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s %s: got %q, %v; want an error with %q", method, call.Args, got.Text, err, want)
	}
}

func TestARequestCarriesItsArguments(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintln(w, r.Method, r.URL.RawQuery, r.Header.Get("X-Key"), r.Header.Get("Content-Type"), string(body))
	})
	for args, want := range map[string]string{
		`,"query":{"q":"a&b","n":[1,2]},"headers":{"x-key":7},"body":{"n":1.10}`: `PUT a=1&n=1&n=2&q=a%26b 7 application/json {"n":1.10}`,
		`,"query":"q=é x","headers":"{\"X-Key\":\"k\"}","body":"hi"`:             "PUT a=1&q=%C3%A9%20x k text/plain; charset=utf-8 hi",
	} {
		if got, err := send(t, "PUT", callTo(address+"?a=1", args)); err != nil || got.Text != want+"\n" {
			t.Errorf("%s: got %q, %v", args, got.Text, err)
		}
	}
	wantError(t, "GET", callTo(address, `,"headers":{"a":"b\r\nc: d"}`), "line break")
	wantError(t, "PUT", callTo(address, `,"body":"abc"`, tools.Limits{"_max_request_body_bytes": "2"}), "allows 2")
	wantError(t, "GET", callTo("no-scheme", ""), "not a whole URL")
}

func TestABodyBecomesJSONMarkdownOrText(t *testing.T) {
	late := strings.Repeat("a", 2000) + "é"
	for _, c := range []struct {
		kind, body, want string
		format           tools.Format
	}{
		{"text/plain", "\uFEFF{\"n\":1.10}\n", `{"n":1.10}`, tools.JSON},
		{"text/html", "<script>x()</script><h1>Hi</h1><p><b>you</b></p>", "# Hi\n\n**you**", tools.Text},
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café", tools.Text},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa", "日", tools.Text},
		{"text/plain", late, late, tools.Text},
	} {
		if got, err := send(t, "GET", callTo(reply(t, c.kind, c.body), "")); err != nil || got.Text != c.want || got.Format != c.format {
			t.Errorf("%q: got %+v, %v", c.body, got, err)
		}
	}
	image := reply(t, "image/png", "\x89PNG\x00")
	wantError(t, "GET", callTo(image, ""), "binary")
	if got, err := send(t, "HEAD", callTo(image, "")); err != nil || !strings.Contains(got.Text, `"Content-Type":"image/png"`) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALongBodyIsCutForAModelAndRefusedForATask(t *testing.T) {
	call := callTo(reply(t, "application/json", strings.Repeat("1", 5000)), "", tools.Limits{"_max_response_bytes": "100"})
	if got, err := send(t, "GET", call); err != nil || got.Format != tools.Text || got.Text != strings.Repeat("1", 100)+cutNotice {
		t.Errorf("got %+v, %v", got, err)
	}
	call.ID = ""
	wantError(t, "GET", call, "limit of 100 bytes")
}

func TestOnlyIdempotentRequestsAreRetried(t *testing.T) {
	for _, c := range []struct {
		method, retryAfter string
		status, attempts   int
	}{{"GET", "0", 503, 3}, {"DELETE", "0", 429, 3}, {"POST", "0", 503, 1}, {"PATCH", "0", 503, 1}, {"GET", "0", 404, 1}, {"GET", "9000", 429, 1}} {
		var attempts atomic.Int32
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			attempts.Add(1)
			w.Header().Set("Retry-After", c.retryAfter)
			http.Error(w, "the reason", c.status)
		})
		if wantError(t, c.method, callTo(address, ""), "the reason"); int(attempts.Load()) != c.attempts {
			t.Errorf("%+v: %d attempts", c, attempts.Load())
		}
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	wantError(t, "GET", callTo(address, "", tools.Limits{"_request_timeout_seconds": "1", "_max_attempts": "1"}), "within 1s")
}

func TestRedirectsAreJudgedAndCarryNoKeys(t *testing.T) {
	second := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "key:"+r.Header.Get("X-Key")) })
	first := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, second, http.StatusFound) })
	if got, err := send(t, "GET", callTo(first, `,"headers":{"X-Key":"k"}`)); err != nil || got.Text != "key:" {
		t.Errorf("got %+v, %v", got, err)
	}
	wantError(t, "GET", callTo(first, "", tools.Limits{"_denied_hosts": strings.TrimPrefix(second, "http://")}), "_denied_hosts")
	wantError(t, "GET", callTo(first, "", tools.Limits{"_disallow_redirects": "true"}), "_disallow_redirects")
}

func TestLoopbackIsRefusedByNameAndWhenDialled(t *testing.T) {
	address := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") })
	call := callTo(address, "")
	call.Limits = nil
	wantError(t, "GET", call, "_allowed_hosts")
	resp, err := (&http.Client{Transport: guardedTransport{&request{guard: guardOf()}}}).Get(address)
	if err == nil {
		_ = resp.Body.Close()
	}
	if err == nil || transient(nil, err) {
		t.Errorf("got %v, want a refusal", err)
	}
}
