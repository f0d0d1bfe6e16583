package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

// Every secret here has secretPart in it, at its start or its end too, so that half of one is noticed.
const (
	secretPart  = "Zq81Lm"
	secretToken = secretPart + "T0aVx93KdPw7Rb" + secretPart
)

func needPOSIXShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
}

// wantNothingLeaves looks through the model's requests, and all that a shell without the secrets prints of the last run.
func (s *sandbox) wantNothingLeaves(more ...[]string) {
	s.t.Helper()
	for i, request := range s.Model.Requests() {
		wantNotIn(s.t, fmt.Sprint("request ", i), string(request.Body), secretPart)
	}
	later := *s
	later.Env = slices.DeleteFunc(slices.Clone(s.Env), func(entry string) bool { return strings.Contains(entry, secretPart) })
	for _, args := range append(more, [][]string{
		{"runs", "show", "--last"}, {"runs", "show", "--last", "--json"}, {"runs", "show", "--last", "--html"},
		{"runs", "export", "--last", "--otlp"}, {"policy", "log"}, {"policy", "log", "--json"},
	}...) {
		wantNotIn(s.t, strings.Join(args, " "), later.mustRun(args...), secretPart)
	}
}

func (s *sandbox) wantACleanTestThatPasses() {
	s.t.Helper()
	s.mustRun("runs", "export", "--last", "--test", "-o", "run.test.json")
	wantNotIn(s.t, "the exported test", s.read("run.test.json"), secretPart)
	s.mustRun("test", "run.test.json")
}

var transcripts = [][]string{{"sessions", "list"}, {"sessions", "show"}, {"sessions", "export"}, {"sessions", "export", "--json"}, {"sessions", "export", "--html"}}

// echoingServer answers with the credentials that it was sent, and keeps them.
func echoingServer(t *testing.T) (host string, got func() []string) {
	var mu sync.Mutex
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		credential := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("X-Api-Key")
		seen = append(seen, credential)
		fmt.Fprint(w, "welcome, ", credential)
	}))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://"), func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

func webTask(host, headers, next string) string {
	return fmt.Sprintf(`{"id": "get", "handler": "tools", "next": %q, "execute_config": {"tools_policies": {"webtools": {"_allowed_hosts": %q}}},
		"tools": {"name": "webtools", "tool_name": "web_get", "args_expr": "{url: 'http://%[2]s/', headers: %s}"}}`, next, host, headers)
}

func TestSecretsOfTheEnvironmentAreInheritedButNeverStoredOrSent(t *testing.T) {
	t.Parallel()
	needPOSIXShell(t)
	s := newSandbox(t,
		mockmodel.Use("shell", `{"command":"env; printf %s \"$GITHUB_TOKEN\" | tee got.txt | base64"}`),
		mockmodel.Say("It is "+secretToken[:3], secretToken[3:9], secretToken[9:]+"."))
	s.Env = append(s.Env, "GITHUB_TOKEN="+secretToken, `DB_PASSWORD=a"<`+secretPart, "DATABASE_URL=postgres://app:"+secretPart+"%21x@db/shop",
		"TOKENIZERS_PARALLELISM=false", "POSTGRES_PASSWORD=postgres")
	s.write("AGENTS.md", "Deploy with "+secretToken)
	got := s.run("", "chat", "--auto", "--steps", "Is "+secretToken+" set?")
	wantIn(t, got.Stdout, "It is [secret:GITHUB_TOKEN].")
	wantNotIn(t, "the terminal", got.Stdout+got.Stderr, secretPart)
	wantEqual(t, "what the command got", s.read("got.txt"), secretToken)
	wantIn(t, s.told(2), "GITHUB_TOKEN=[secret:GITHUB_TOKEN]", "postgres://app:[secret:DATABASE_URL]@db/shop", "PARALLELISM=false", "PASSWORD=postgres")
	s.wantNothingLeaves(transcripts...)
	wantNoKey(t, secretPart, s.Home, map[string]string{})
}

func TestWhatAModelsOwnCallHoldsIsUsedAndThenHidden(t *testing.T) {
	t.Parallel()
	needPOSIXShell(t)
	command := fmt.Sprintf(`printf %%s -H 'Authorization: Bearer own-%s' %s > got.txt`, secretPart, secretToken)
	s := newSandbox(t, mockmodel.Use("shell", jsonOf(object{"command": command})), done)
	s.Env = append(s.Env, "GITHUB_TOKEN="+secretToken)
	s.mustRun("chat", "--auto", "go")
	wantEqual(t, "what the command got", s.read("got.txt"), "-HAuthorization: Bearer own-"+secretPart+secretToken)
	s.wantNothingLeaves(transcripts...)
}

func TestAChainsOwnSecretsReachTheServerAlone(t *testing.T) {
	t.Parallel()
	const tell = `{"id": "tell", "handler": "prompt_to_string", "prompt_template": "They said {{.get}}", "next": "end"}`
	const declared = `"vars": {"api_token": {"type": "string", "pattern": "^Zq"%s}}`
	host, got := echoingServer(t)
	bearer := webTask(host, "{Authorization: 'Bearer ' + vars.api_token}", "tell")
	for name, c := range map[string]struct {
		chain string
		flags []string
	}{
		"a variable": {fmt.Sprintf(declared, "") + `, "tasks": [` + bearer + "," + tell + "]", []string{"--var", "api_token=" + secretToken}},
		"a default":  {fmt.Sprintf(declared, `, "default": "`+secretToken+`"`) + `, "tasks": [` + bearer + "," + tell + "]", nil},
		"a header":   {`"tasks": [` + webTask(host, "{'X-Api-Key': '"+secretToken+"'}", "tell") + "," + tell + "]", nil},
		"a named body's variable": {`"tasks": [{"id": "login", "handler": "tools", "next": "use", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "login.txt"}}},
			{"id": "use", "handler": "chain", "run": "./body.json", "vars": "{session_token: tasks.login}", "next": "end"}]`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s, before := newSandbox(t, done), len(got())
			s.write("login.txt", secretToken)
			s.write("body.json", `{"id": "body", "vars": {"session_token": {"type": "string"}}, "tasks": [
				{"id": "say", "handler": "prompt_to_string", "prompt_template": "Use {{.vars.session_token}}", "next": "get"},`+
				webTask(host, "{Authorization: vars.session_token}", "out")+`, {"id": "out", "handler": "eval", "expr": "'sent'"}]}`)
			chain := s.write("chain.json", `{"id": "c", `+c.chain+"}")
			wantNotIn(t, "the events", s.mustRun(append([]string{"run", "--json", "--chain", chain}, c.flags...)...), secretPart)
			wantEqual(t, "what the server got", fmt.Sprint(got()[before:]), "["+secretToken+"]")
			wantIn(t, s.told(1), "[secret:")
			s.wantNothingLeaves([]string{"chain", "show", chain})
			s.wantACleanTestThatPasses()
		})
	}
}

func TestAWaitingRunHidesItsSecretsAndResumesWithThemInAnotherEnvironment(t *testing.T) {
	t.Parallel()
	needPOSIXShell(t)
	s := newSandbox(t, done)
	chain := s.write("chain.json", `{"id": "c", "vars": {"password": {"type": "string"}}, "tasks": [
		{"id": "tell", "handler": "prompt_to_string", "prompt_template": "{{.vars.password}} and a-later-secret-1", "next": "use"},
		{"id": "use", "handler": "tools", "next": "end", "tools": {"name": "local_shell", "args_expr": "{command: 'echo ' + vars.password + ' > got.txt; exit 0'}"}}]}`)
	waiting := s.run("", "run", "--chain", chain, "--var", "password="+secretPart+"99")
	wantEqual(t, "the exit code", waiting.Code, 3)
	wantNotIn(t, "the terminal", waiting.Stdout+waiting.Stderr, secretPart)
	id := s.ids("approvals", "list")[0]
	wantIn(t, s.mustRun("approvals", "show", id), "echo [secret:password] > got.txt")
	s.wantNothingLeaves([]string{"approvals", "list"}, []string{"approvals", "list", "--json"})

	s.Env = append(s.Env, "LATER_SECRET=a-later-secret-1")
	s.mustRun("approvals", "respond", id, "--approve")
	wantEqual(t, "what the command got", s.read("got.txt"), secretPart+"99\n")
	s.expectRequests(1)
}

func TestAnErrorHidesItsSecrets(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	chain := s.write("chain.json", `{"id": "c", "vars": {"api_token": {"type": "string", "maxLength": 30}}, "tasks": [
		{"id": "fail", "handler": "raise_error", "prompt_template": "{{.vars.api_token}} was refused"}]}`)
	for token, want := range map[string]string{secretToken: "[secret:api_token] was refused", secretToken + secretToken: "cannot be [secret:api_token]"} {
		got := s.run("", "run", "--chain", chain, "--var", "api_token="+token)
		wantIn(t, got.Stderr, want)
		wantNotIn(t, "the error", got.Stderr, secretPart)
	}
	s.wantNothingLeaves()
	s.wantACleanTestThatPasses()
}

func TestAChainNeverWritesOrSendsAMarkInPlaceOfASecret(t *testing.T) {
	t.Parallel()
	needPOSIXShell(t)
	host, got := echoingServer(t)
	const read = `{"id": "read", "handler": "prompt_to_string", "next": "get", "prompt_template": "Which token?"}`
	for name, use := range map[string]string{
		"a file":    `{"id": "get", "handler": "tools", "next": "end", "tools": {"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: 'copy.txt', content: tasks.read}"}}`,
		"a command": `{"id": "get", "handler": "tools", "next": "end", "tools": {"name": "local_shell", "args": {"command": "cat > copy.txt"}}}`,
		"capitals":  `{"id": "get", "handler": "tools", "next": "end", "tools": {"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: 'copy.txt', content: upper(tasks.read)}"}}`,
		"a header":  webTask(host, "{Authorization: 'Basic ' + toBase64('me:' + tasks.read)}", "end"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t, mockmodel.Say("[secret:GITHUB_TOKEN]"))
			s.Env = append(s.Env, "GITHUB_TOKEN="+secretToken)
			failed := s.run("", "run", "--auto", "--chain", s.write("chain.json", `{"id": "c", "tasks": [`+read+","+use+"]}"))
			wantEqual(t, "the exit code", failed.Code, 1)
			wantIn(t, failed.Stderr, "in place of a secret")
			wantEqual(t, "what was written or sent", s.read("copy.txt")+strings.Join(got(), ""), "")
		})
	}
}

func TestAResultWithAMarkIsIncomplete(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("token: "+secretToken), mockmodel.Say("A mark looks like [secret:NAME]."))
	s.Env = append(s.Env, "GITHUB_TOKEN="+secretToken)
	chain := s.write("chain.json", `{"id": "c", "tasks": [{"id": "say", "handler": "prompt_to_string"}]}`)
	got := s.run("", "run", "--chain", chain, "go")
	wantEqual(t, "the result", got.Stdout, "token: [secret:GITHUB_TOKEN]\n")
	wantIn(t, got.Stderr, "[secret:GITHUB_TOKEN] in place of a secret")
	wantEqual(t, "the exit code", got.Code, 4)
	wantEqual(t, "the exit code for a text that spells a mark", s.run("", "run", "--chain", chain, "go").Code, 0)
}

func TestAModelCannotWriteAMarkOverASecretAndUndoRestoresTheFile(t *testing.T) {
	t.Parallel()
	original := "A=1\nTOKEN=" + secretToken + "\nm[key] is code, and [secret:NAME] is text\n"
	hidden := strings.Replace(original, secretToken, "[secret:GITHUB_TOKEN]", 1)
	s := newSandbox(t, reading("app.conf"), writing("app.conf", hidden+"B=2\n"), writing("copy.conf", hidden),
		editing("app.conf", "TOKEN=[secret:GITHUB_TOKEN]", "TOKEN="), editing("app.conf", "A=1", "A=2"), done)
	s.Env = append(s.Env, "GITHUB_TOKEN="+secretToken)
	s.write("app.conf", original)
	s.mustRun("chat", "--auto", "go")
	wantIn(t, s.told(2), hidden)
	for _, request := range []int{3, 4, 5} {
		wantIn(t, s.told(request), "[secret:GITHUB_TOKEN] in place of a secret")
	}
	wantEqual(t, "the files", s.read("app.conf")+s.read("copy.conf"), strings.Replace(original, "A=1", "A=2", 1))
	s.wantNothingLeaves(transcripts...)
	s.Env = s.Env[:len(s.Env)-1]
	s.mustRun("chat", "/undo")
	wantEqual(t, "the file after /undo", s.read("app.conf"), original)
}

func TestAnEditorIsShownNoSecretLiveOrOnReplay(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say(strings.Split("It is "+secretToken, "")...))
	chain := s.write("chain.json", `{"id": "c", "vars": {"api_token": {"type": "string", "default": "`+secretToken+`"}},
		"tasks": [{"id": "chat", "handler": "chat_completion", "next": "end"}]}`)
	e := s.openEditor(acptest.OffersNothing, "--chain", chain, "--acp-log", "frames.log")
	th := e.NewThread()
	wantEqual(t, "the answer", th.Say("hi").Answer, "It is [secret:api_token]")
	e.HangUp()
	e = s.openEditor(acptest.OffersNothing, "--acp-log", "frames.log")
	e.Succeed("session/load", object{"sessionId": th.ID, "cwd": s.Project, "mcpServers": []object{}})
	e.HangUp()
	wantEqual(t, "the marks in the frames", strings.Count(s.read("frames.log"), "[secret:api_token]"), 2)
	wantNotIn(t, "the frames", s.read("frames.log"), secretPart)
}

func TestAFindingQuotesNoCredential(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("chain.json", `{"id": "c", "tasks": [{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {
		"command": "curl -H 'X-Api-Key: `+secretToken+`'"}, "tool_nam": ""}}]}`)
	for _, args := range [][]string{{"check", chain}, {"check", "--json", chain}, {"run", "--chain", chain}} {
		got := s.run("", args...)
		wantIn(t, got.Stdout+got.Stderr, "X-Api-Key: [secret:X-Api-Key]")
		wantNotIn(t, args[0], got.Stdout+got.Stderr, secretPart)
	}
}
