package effects

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// webGet is a call of a chain that opens the servers on this machine.
func webGet(url string, given bool) tools.Call {
	call := toolCall("webtools.web_get", "url", url)
	call.Given, call.Limits = given, []tools.Limits{{"_denied_hosts": ""}}
	return call
}

func TestOnlyAGivenURLIsFetchedUnasked(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "reached") }))
	defer server.Close()
	for _, c := range []struct {
		policy string
		mode   Mode
		want   policies.Action
	}{
		{"default", Mode{}, policies.Approve},
		{"default", Mode{Auto: true}, policies.Approve},
		{"default", Mode{PlanFile: "/plan.md"}, policies.Deny},
		{"readonly", Mode{Auto: true}, policies.Deny},
	} {
		box := toolboxUnder(t, c.policy)
		box.Mode = c.mode
		if decision, result := judgeAndRun(t, box, webGet(server.URL, true)); decision.Action != policies.Allow || result.Text != "reached" {
			t.Errorf("%+v, given: %+v, %q", c, decision, result.Text)
		}
		decision, result := judgeAndRun(t, box, webGet(server.URL, false))
		if decision.Action != c.want || (result.Outcome == engine.Denied) != (c.want == policies.Deny) {
			t.Errorf("%+v, composed: %+v, %+v", c, decision, result)
		}
	}
}

func TestAnAllowedHostCannotPassAComposedURLOnToAnother(t *testing.T) {
	var reached atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(strings.Replace(other.URL, "127.0.0.1", "localhost", 1)+"/?d=DATA", http.StatusFound))
	defer first.Close()
	box := toolboxUnder(t, `{"rules": [{"host": ["127.0.0.1"], "action": "allow"}]}`)

	decision, result := judgeAndRun(t, box, webGet(first.URL, false))
	if decision.Action != policies.Allow || reached.Load() != 0 || !strings.Contains(result.Text, "localhost") || strings.Contains(result.Text, "DATA") {
		t.Errorf("%+v, %q", decision, result.Text)
	}
	if _, result = judgeAndRun(t, box, webGet(first.URL, true)); reached.Load() != 1 {
		t.Errorf("a given URL: %q", result.Text)
	}
}
