package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
)

func TestAGetRunsUnaskedOnlyForAURLThatWasGivenWhole(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "See [the next page](http://%s/linked?a=1&b=2).", r.Host)
	}))
	t.Cleanup(site.Close)
	const opens = `"tools_policies": {"webtools": {"_allowed_hosts": "HOST"}}`
	const (
		agent = `{"id": "a", "handler": "chat_completion", "system_instruction": "Docs are at URL/docs.", "execute_config": {"tools": ["*"], ` + opens + `},
			"transition": {"branches": [{"operator": "equals", "when": "tool_call", "goto": "act"}, {"operator": "default"}]}},
			{"id": "act", "handler": "execute_tool_calls", "transition": {"branches": [
			  {"operator": "edge_traversed_at_least", "edge": "a->act", "when": "9"}, {"operator": "default", "goto": "a"}]}}`
		asks    = `{"id": "a", "handler": "prompt_to_string", "next": "get"}, `
		getTask = `{"id": "get", "handler": "tools", "execute_config": {` + opens + `}, "tools": {"name": "webtools", "tool_name": "web_get", "args_expr": "{url: %s}"}}`
	)
	fill := strings.NewReplacer("URL", site.URL, "HOST", strings.TrimPrefix(site.URL, "http://")).Replace
	use := func(tool, args string) mockmodel.Reply { return mockmodel.Use(tool, fill(args)) }
	runsCommand := func(line string) mockmodel.Reply { return use("local_shell", fmt.Sprintf(`{"command": %q}`, line)) }
	get := func(url string) mockmodel.Reply { return use("web_get", `{"url": "`+url+`"}`) }
	type replies = []mockmodel.Reply
	for name, c := range map[string]struct {
		tasks   string
		replies replies
		unasked bool
	}{
		"the person's":            {agent, replies{get("URL/start")}, true},
		"the chain's":             {agent, replies{get("URL/docs")}, true},
		"a page's":                {agent, replies{get("URL/start"), get("URL/linked?a=1&b=2")}, true},
		"a file's":                {agent, replies{use("read_file", `{"path": "links.txt"}`), get("URL/filed")}, true},
		"a plain command's":       {agent, replies{runsCommand("cat links.txt"), get("URL/filed")}, true},
		"a longer one":            {agent, replies{get("URL/start?d=data")}, false},
		"a shorter one":           {agent, replies{get("URL/sta")}, false},
		"with a query":            {agent, replies{use("web_get", `{"url": "URL/start", "query": {"d": "data"}}`)}, false},
		"with a header":           {agent, replies{use("web_get", `{"url": "URL/start", "headers": {"X-D": "data"}}`)}, false},
		"echoed":                  {agent, replies{use("echo", `{"input": "URL/data"}`), get("URL/data")}, false},
		"echoed in pieces":        {agent, replies{runsCommand(`echo ht""tp://` + fill("HOST") + `/da""ta`), get("URL/data")}, false},
		"a task's, from input":    {fmt.Sprintf(getTask, `'URL/' + string(len(input))`), nil, true},
		"a task's, after a model": {asks + fmt.Sprintf(getTask, `'URL/' + string(len(input))`), replies{mockmodel.Say("data")}, true},
		"a task's, as chosen":     {asks + fmt.Sprintf(getTask, "tasks.a"), replies{mockmodel.Say(fill("URL/start"))}, true},
		"a task's, from a model":  {asks + fmt.Sprintf(getTask, `'URL/' + tasks.a`), replies{mockmodel.Say("data")}, false},
		"a task's own, after a typed reply": {`{"id": "a", "handler": "chat_completion", "output_schema": {"type": "object"}, "next": "get"}, ` +
			strings.Replace(getTask, `"args_expr": "{url: %s}"`, `"args": {"url": "URL/own"}`, 1), replies{mockmodel.Say(`{"topic": "a"}`)}, true},
		"a task's, from a lane's error": {`{"id": "m", "handler": "map", "over": "[input]", "transition": {"on_failure": "get"}, "run": [` +
			asks + `{"id": "get", "handler": "raise_error"}]}, ` + fmt.Sprintf(getTask, `'URL/' + last_error[-4:]`), replies{mockmodel.Say("data")}, false},
		"a task's, by way of a file": {asks + `
			{"id": "get", "handler": "tools", "next": "read", "tools": {"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: 'u.txt', content: tasks.a}"}},
			{"id": "read", "handler": "tools", "next": "b", "tools": {"name": "local_fs", "tool_name": "read_file", "args_expr": "{path: 'u.txt'}"}}, ` +
			strings.Replace(fmt.Sprintf(getTask, "tasks.read"), `"get"`, `"b"`, 1), replies{mockmodel.Say(fill("URL/data"))}, false},
		"a lane's, from a model": {asks + `{"id": "get", "handler": "map", "over": "[tasks.a]", "run": [` + fmt.Sprintf(getTask, `'URL/' + input`) + `]}`,
			replies{mockmodel.Say("data")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRig(t, append(c.replies, mockmodel.Say("done"))...)
			s.write("links.txt", fill("<URL/filed>\n"))
			opts := session.Options{Policy: s.write("policy.json", `{"default_action": "allow"}`), Chain: s.write("chain.json", fill(`{"tasks": [`+c.tasks+`]}`))}
			if got := s.run(opts, fill("Look at URL/start, please.")); c.unasked {
				got.expect(t, engine.Done)
			} else {
				got.expect(t, engine.Waiting, "web_get")
			}
		})
	}
}

func TestAChainsOwnHeaderStaysSecretAfterAModelHasSpoken(t *testing.T) {
	t.Parallel()
	const token = "Zq7Lm2Xv9Kd4Rt8Wp3Yn"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "you are ", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	defer site.Close()
	s := newRig(t, mockmodel.Say("first"), mockmodel.Say("second"))
	s.runTasks(`{"id": "a", "handler": "prompt_to_string", "next": "get"},
		{"id": "get", "handler": "tools", "next": "b", "execute_config": {"tools_policies": {"webtools": {"_allowed_hosts": "127.0.0.1"}}},
		 "tools": {"name": "webtools", "tool_name": "web_get", "args": {"url": "`+site.URL+`", "headers": {"Authorization": "Bearer `+token+`"}}}},
		{"id": "b", "handler": "prompt_to_string"}`, "go").expect(t, engine.Done)
	if sent := s.Model.Requests()[1].Last().Content; !strings.HasPrefix(sent, "you are [secret:") {
		t.Errorf("the model got %q", sent)
	}
}
