package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
)

func fullCall(tool, url string) string {
	return fmt.Sprintf(`"handler": "tools", "tools": {"name": "webtools", "tool_name": %q, "args": {"full": true}, "args_expr": %q},
		"execute_config": {"tools_policies": {"webtools": {"_allowed_hosts": "127.0.0.1", "_disallow_redirects": true}}}`, tool, "{url: "+url+"}")
}

func TestAFullResponseHasAnyStatus(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "60")
		w.Header()["Link"] = []string{`<a?x=1&y=2>; rel="next"`, `<b>; rel="last"`}
		w.Header().Set("Location", "/200")
		var status int
		_, _ = fmt.Sscanf(r.URL.Path, "/%d", &status)
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, map[int]string{200: `{"id": 12345678901234567890}`, 404: `["gone"]`, 429: "slow down", 500: "caf\xe9"}[status])
	}))
	defer server.Close()
	const headers = `60 <a?x=1&y=2>; rel="next", <b>; rel="last" `
	for call, want := range map[string]string{
		"web_get 200": `{"id":12345678901234567890}`, "web_get 404": `["gone"]`, "web_get 429": `"slow down"`,
		"web_post 500": "\"caf\uFFFD\"", "web_delete 204": `""`, "web_head 404": `""`, "web_get 302": `""`,
	} {
		tool, status, _ := strings.Cut(call, " ")
		newRig(t).runTasks(`{"id": "get", `+fullCall(tool, "input")+`, "next": "say"}, {"id": "say", "handler": "noop",
			"prompt_template": "{{.get.status}} {{index .get.headers \"retry-after\"}} {{.get.headers.link}} {{toJson .get.body}}"}`,
			server.URL+"/"+status).expect(t, engine.Done, status+" "+headers+want)
	}
}

func TestAHeaderInCapitalsIsFoundBeforeTheRun(t *testing.T) {
	got := newRig(t).runTasks(`{"id": "get", ` + fullCall("web_get", "input") + `, "next": "link"},
		{"id": "link", "handler": "eval", "expr": "tasks.get.headers['Retry-After']"}`)
	if got.Run != "" || !strings.Contains(got.said, `write "retry-after"`) {
		t.Error(got.said)
	}
}

func TestEachCookieOfAResponseIsASecret(t *testing.T) {
	const headers = `{"set-cookie":"a=Zk3q9XvB72LmPq01; Expires=Wed, 21 Oct 2026 07:28:00 GMT; HttpOnly, b=Hh7Tt2Ww9Ee4Rr6Y; Secure; Path=/, ` +
		`c=Qp8Ls3Nd5Vb1Xc7M","vary":"x=Aa1Bb2Cc3Dd4Ee5F","x-auth-token":"Uu4Ii8Oo2Pp6Kk0J"}`
	var found []string
	for _, secret := range redact.InHeaders(headers) {
		found = append(found, secret.Value)
	}
	if got := strings.Join(found, " "); got != "Zk3q9XvB72LmPq01 Hh7Tt2Ww9Ee4Rr6Y Qp8Ls3Nd5Vb1Xc7M Uu4Ii8Oo2Pp6Kk0J" {
		t.Errorf("found %s", got)
	}
}
