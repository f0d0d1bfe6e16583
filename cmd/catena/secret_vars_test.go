package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// A keyedUser is a sandbox with an API, and all that the program has printed.
type keyedUser struct {
	*sandbox
	api     *httptest.Server
	printed strings.Builder

	mu    sync.Mutex
	calls []apiCall
}

type apiCall struct{ Path, Key, Header, Password, Body string }

// newKeyedUser's API repeats each request, and refuses it if it has the word "expired" or goes to /refuse.
func newKeyedUser(t *testing.T) *keyedUser {
	u := &keyedUser{sandbox: newSandbox(t)}
	u.Model.Answer(mockmodel.Always(mockmodel.Say("Fine.")))
	u.api = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		call := apiCall{r.URL.Path, r.URL.Query().Get("key"), r.Header.Get("X-Pass"), password, string(body)}
		u.mu.Lock()
		u.calls = append(u.calls, call)
		u.mu.Unlock()
		if strings.Contains(call.Header, "expired") || call.Path == "/refuse" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"items": 3, "call": call, "uri": r.RequestURI, "auth": r.Header.Get("Authorization")})
	}))
	t.Cleanup(u.api.Close)
	return u
}

func (u *keyedUser) received() []apiCall {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.calls)
}

// chain writes a chain whose secret "pass" is read from $PHRASE. API in its tasks is the API's address.
func (u *keyedUser) chain(name, tasks string) string {
	return u.write(name, `{"vars": {"pass": {"secret": true, "env": "PHRASE"}}, "tasks": [`+strings.ReplaceAll(tasks, "API", u.api.URL)+`]}`)
}

func (u *keyedUser) want(code int, text, stdin string, args ...string) {
	u.t.Helper()
	got := u.run(stdin, args...)
	u.printed.WriteString(got.Stdout + got.Stderr)
	if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, text) {
		u.t.Fatalf("catena %v: want code %d and %q, got %d\n%s%s", args, code, text, got.Code, got.Stdout, got.Stderr)
	}
}

// wantNoTraceOf searches the output, the model's requests and every byte of the home.
func (u *keyedUser) wantNoTraceOf(value string) {
	u.t.Helper()
	requests, _ := json.Marshal(u.Model.Requests())
	places := map[string]string{"the output": u.printed.String(), "the model's requests": string(requests)}
	err := filepath.WalkDir(filepath.Dir(u.Home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			places[path] = string(data)
		}
		return err
	})
	if err != nil {
		u.t.Fatal(err)
	}
	quoted, _ := json.Marshal(value)
	forms := []string{value, value[:4], url.QueryEscape(value), string(quoted[1 : len(quoted)-1])}
	for _, text := range []string{value, "me:" + value} {
		forms = append(forms, base64.RawStdEncoding.EncodeToString([]byte(text)))
	}
	for place, text := range places {
		for _, form := range forms {
			if at := strings.Index(text, form); at >= 0 {
				u.t.Errorf("%s has %q: %q", place, form, text[max(at-80, 0):min(at+80, len(text))])
			}
		}
	}
}

func postTask(id, next, args string) string {
	return fmt.Sprintf(`{"id": %q, "next": %q, "handler": "tools", "tools": {"name": "webtools", "tool_name": "web_post", "args_expr": %q},
		"execute_config": {"tools_policies": {"webtools": {"_allowed_hosts": "127.0.0.1"}}}}`, id, next, args)
}

func TestASecretVariableReachesCallsAndNothingElse(t *testing.T) {
	for name, value := range map[string]string{"token": "zq9_Lm4Tx81VbnQ0pWs7", "word": "xyzzyplugh", "short": "q7Z!", "special": `wq;z' "$(touch hit)" \ &=/?#%é`} {
		t.Run(name, func(t *testing.T) {
			u := newKeyedUser(t)
			u.mustRun("config", "set", "telemetry-enabled", "true")
			u.Env = append(u.Env, "PHRASE="+value)
			chain := u.chain("c.json", postTask("web", "shell", `{url: 'API/a/' + vars.pass + '?key=' + vars.pass, body: {pass: vars.pass},
				headers: {'X-Pass': vars.pass, Authorization: 'Basic ' + toBase64('me:' + vars.pass)}}`)+`,
				{"id": "shell", "next": "fed", "handler": "tools", "tools": {"name": "local_shell"},
				 "prompt_template": "printf '%s|' {{.vars.pass}} \"a {{.vars.pass}}\" > got; sh -c \"printf %s {{.vars.pass}}\" >> got; cat got"},
				{"id": "fed", "next": "tell", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'tee fed; echo $PHRASE >&2', stdin: vars.pass}"}},
				{"id": "tell", "next": "refused", "handler": "chat_completion", "prompt_template": "{{.web}} {{.shell}} {{.fed}}"},
				`+postTask("refused", "end", `{url: 'API/refuse', query: {key: vars.pass}}`))
			u.want(1, "HTTP 401", "", "run", "--auto", "--chain", chain)
			u.want(1, "[secret:PHRASE]", "", "run", "--auto", "--json", "--chain", chain)

			got := u.received()
			var body struct{ Pass string }
			_ = json.Unmarshal([]byte(got[0].Body), &body)
			if want := (apiCall{"/a/" + value, value, value, value, got[0].Body}); got[0] != want || body.Pass != value || got[1].Key != value {
				t.Errorf("the API got %q", got)
			}
			if u.read("got") != value+"|a "+value+"|"+value || u.read("fed") != value {
				t.Errorf("the commands got %q and %q", u.read("got"), u.read("fed"))
			}
			u.Env = u.Env[:len(u.Env)-1]
			u.want(0, "[secret:PHRASE]", "", "runs", "show", "--last", "--json")
			u.want(0, "", "", "runs", "export", "--last", "--test", "-o", filepath.Join(u.Home, "c.test.json"))
			u.want(0, "", "", "test", filepath.Join(u.Home, "c.test.json"))
			u.wantNoTraceOf(value)
		})
	}
}

func TestResumeReadsASecretAfresh(t *testing.T) {
	u := newKeyedUser(t)
	chain := u.chain("c.json", `{"id": "think", "next": "web", "handler": "chat_completion"},`+
		postTask("web", "count", `{url: 'API', headers: {'X-Pass': vars.pass}}`)+`, {"id": "count", "handler": "eval", "expr": "tasks.web.items"}`)
	u.want(2, "set PHRASE, or give --var pass=VALUE", "", "run", "--auto", "--chain", chain, "hi")
	u.want(1, "HTTP 401", "", "run", "--auto", "--chain", chain, "--var", "pass=Zq81-expired", "hi")
	u.want(2, `the secret "pass" has no value`, "", "resume", "--last")
	u.want(2, `"other" is no secret variable`, "", "resume", "--last", "--var", "other=1")
	u.want(1, "HTTP 401", "", "resume", "--last", "--var-file", "pass="+u.write("token", "Zq82-expired\n"))
	u.Env = append(u.Env, "PHRASE=Zq83-rotated")
	u.want(0, "3\n", "", "resume", "--last")
	if got := u.received(); len(got) != 3 || got[1].Header != "Zq82-expired" || got[2].Header != "Zq83-rotated" || len(u.Model.Requests()) != 1 {
		t.Errorf("the API got %q, and the model %d requests", got, len(u.Model.Requests()))
	}
	for _, value := range []string{"Zq81-expired", "Zq82-expired", "Zq83-rotated"} {
		u.wantNoTraceOf(value)
	}
}

func TestAnAnswerCountsOnlyWithTheRunsSecrets(t *testing.T) {
	u := newKeyedUser(t)
	chain := u.chain("c.json", `{"id": "a", "handler": "tools", "tools": {"name": "local_shell"}, "prompt_template": "printf %s {{.vars.pass}} > got"}`)
	u.want(3, "approvals respond", "", "run", "--chain", chain, "--var", "pass=Zq81-first")
	_, rest, _ := strings.Cut(u.printed.String(), "approvals respond ")
	respond := []string{"approvals", "respond", strings.Fields(rest)[0], "--approve"}
	u.want(2, "The answer is not recorded", "", respond...)
	u.want(2, `"other" is no secret variable`, "", append(respond, "--var", "pass=Zq82-second", "--var", "other=1")...)
	u.want(0, "", "", append(respond, "--var", "pass=Zq82-second")...)
	if got := u.read("got"); got != "Zq82-second" {
		t.Errorf("the command got %q", got)
	}
	u.wantNoTraceOf("Zq82-second")
}

func TestEachWayToRunAgainReadsASecretAfresh(t *testing.T) {
	u := newKeyedUser(t)
	chain := u.chain("c.json", `{"id": "each", "handler": "map", "over": "[1]", "on_error": "collect", "run": [`+
		postTask("web", "count", `{url: 'API', headers: {'X-Pass': vars.pass}}`)+`, {"id": "count", "handler": "eval", "expr": "tasks.web.items"}]}`)
	u.run("", "run", "--auto", "--chain", chain, "--var", "pass=Zq81-expired")
	u.want(0, "", "", "resume", "--last", "--failed", "--var", "pass=Zq82-rotated")
	u.want(0, "", "", "resume", "--last", "--from", "each", "--chain", chain, "--var", "pass=Zq83-rotated")
	if got := u.received(); len(got) != 3 || got[1].Header != "Zq82-rotated" || got[2].Header != "Zq83-rotated" {
		t.Errorf("the API got %q", got)
	}
	for _, value := range []string{"Zq81-expired", "Zq82-rotated", "Zq83-rotated"} {
		u.wantNoTraceOf(value)
	}
}

func TestAMarkInTextIsNeverFilled(t *testing.T) {
	u := newKeyedUser(t)
	u.Env = append(u.Env, "PHRASE=zq9_Lm4Tx81Vbn")
	beside := u.chain("beside.json", postTask("web", "end", `{url: 'API', headers: {'X-Pass': vars.pass}, body: input}`))
	alone := u.chain("alone.json", postTask("web", "end", `{url: 'API', body: input}`))
	for _, mark := range []string{"[secret:PHRASE]", base64.StdEncoding.EncodeToString([]byte("[secret:PHRASE]"))} {
		u.want(1, "A secret goes only where the task itself reads", mark, "run", "--auto", "--chain", beside)
		u.want(1, "would use the mark", mark, "run", "--auto", "--chain", alone)
	}
	u.Model.Script(mockmodel.Use("web_get", `{"url": "`+u.api.URL+`?key=[secret:PHRASE]"}`), mockmodel.Use("local_shell", `{"command": "echo \"<$PHRASE>\" > seen"}`))
	agent := u.chain("agent.json", `{"id": "a", "handler": "chat_completion", "execute_config": {"tools": ["webtools", "local_shell"]},
		"transition": {"branches": [{"operator": "equals", "when": "tool_call", "goto": "act"}, {"operator": "default", "goto": "end"}]}},
		{"id": "act", "handler": "execute_tool_calls", "next": "a"}`)
	u.want(0, "Fine.", "go", "run", "--auto", "--chain", agent)
	if got := u.received(); len(got) > 0 || u.read("seen") != "<>\n" {
		t.Errorf("the API got %q, and the model's command %q", got, u.read("seen"))
	}
}

func TestOnlyTheUsersOwnChainReadsTheEnvironmentUnasked(t *testing.T) {
	u := newKeyedUser(t)
	u.Env = append(u.Env, "PHRASE=zq9_Lm4Tx81Vbn", "OPENAI_API_KEY=sk-Zx81Lm4Tq0VbnWs7")
	policy := u.write("p.json", `{"default_action": "allow", "rules": []}`)
	chain := u.chain("c.json", `{"id": "a", "handler": "tools", "tools": {"name": "local_shell"}, "prompt_template": "echo {{.vars.pass}} > got"}`)
	run := []string{"run", "--policy", policy, "--chain", chain}
	u.want(3, "sends PHRASE from your environment", "", run...)
	u.want(0, "[secret:PHRASE]", "", "approvals", "list")
	if u.read("got") != "" {
		t.Error("the command ran")
	}
	u.want(0, "", "", append(run, "--var", "pass=zq9_given")...)
	u.want(0, "", "", "trust")
	u.want(0, "", "", run...)
	if u.read("got") != "zq9_Lm4Tx81Vbn\n" {
		t.Errorf("the command got %q", u.read("got"))
	}
	u.want(2, "is for a model's key", "", "run", "--auto", "--chain", u.write("key.json", strings.Replace(u.read("c.json"), "PHRASE", "OPENAI_API_KEY", 1)))
	u.wantNoTraceOf("zq9_Lm4Tx81Vbn")
}

func TestBodiesAndWebhooksTakeSecrets(t *testing.T) {
	u := newKeyedUser(t)
	u.write("post.json", `{"vars": {"hook": {"secret": true}}, "tasks": [`+postTask("web", "end", `{url: vars.hook, body: input}`)+`]}`)
	chain := u.chain("c.json", `{"id": "each", "handler": "map", "over": "['a', 'b']", "run": "./post.json", "vars": "{hook: vars.pass}", "next": "count"},
		{"id": "count", "handler": "eval", "expr": "sum(map(tasks.each, .items))"}`)
	u.want(0, "6\n", "", "run", "--auto", "--chain", chain, "--var", "pass="+u.api.URL+"/hooks/Zq81Lm4Tx0VbnWs7")
	if got := u.received(); len(got) != 2 || got[0].Path != "/hooks/Zq81Lm4Tx0VbnWs7" {
		t.Errorf("the API got %q", got)
	}
	u.wantNoTraceOf("Zq81Lm4Tx0VbnWs7")
}

func TestASecretIsNotTypedInAChat(t *testing.T) {
	u := newKeyedUser(t)
	chain := u.chain("c.json", `{"id": "a", "handler": "chat_completion"}`)
	if err := os.WriteFile(filepath.Join(u.Home, "keyed.json"), []byte(u.read("c.json")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"/set pass zq9_typed", "/keyed pass=zq9_typed hello"} {
		got := u.run("", "chat", "--chain", chain, "--var", "pass=zq9_given", line)
		if u.printed.WriteString(got.Stdout + got.Stderr); !strings.Contains(got.Stderr, `"pass" is secret`) {
			t.Errorf("%s: %+v", line, got)
		}
	}
	u.want(2, `"pass" is secret`, "", "run", "/keyed pass=zq9_typed hello")
	u.want(0, "Fine.", "", "chat", "--chain", chain, "--var", "pass=zq9_given", "hello")
	u.wantNoTraceOf("zq9_typed")
}
