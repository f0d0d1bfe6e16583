//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestEditorsBadFrameGetsAnErrorAndTheConnectionGoesOn(t *testing.T) {
	t.Parallel()
	th := newSandbox(t, done).openEditor(offersNothing).newThread()
	prompt := func(blocks string) string {
		return `{"jsonrpc":"2.0","id":"x","method":"session/prompt","params":{"sessionId":"` + th.id + `","prompt":[` + blocks + `]}}`
	}
	for _, c := range []struct {
		line, id string
		code     int
	}{
		{`not JSON`, `null`, -32700},
		{`{"jsonrpc":"2.0","id":"x","method":"session/list","params":{`, `"x"`, -32700},
		{`[]`, `null`, -32600},
		{`{}`, `null`, -32600},
		{`{"jsonrpc":"2.0","id":"x","method":7}`, `"x"`, -32600},
		{`{"jsonrpc":"2.0","id":"x","method":"no/such"}`, `"x"`, -32601},
		{`{"jsonrpc":"2.0","id":"x","method":"session/new","params":{"cwd":"relative","mcpServers":[]}}`, `"x"`, -32602},
		{`{"jsonrpc":"2.0","id":"x","method":"session/load","params":` + jsonOf(th.reopening("../none")) + `}`, `"x"`, -32002},
		{prompt(``), `"x"`, -32602},
		{prompt(`{"type":"audio","data":"AAAA"}`), `"x"`, -32602},
		{prompt(`{"type":"image","data":"not base64"}`), `"x"`, -32602},
		{prompt(`{"type":"text","text":"` + strings.Repeat("x", 65<<20) + `"}`), `"x"`, -32600},
	} {
		next := len(th.seen())
		th.sendRaw("", notification("no/such", object{}), c.line+"\r")
		f := th.await("an error", func(f frame) bool { return f.index >= next && f.Method == "" })
		if f.Error == nil || f.Error.Code != c.code || string(f.ID) != c.id {
			t.Errorf("%.100s\ngot %swant error %d for id %s", c.line, f.raw, c.code, c.id)
		}
	}
	wantEqual(t, "the answer", th.say("hi").Answer, "Done.")
}

func TestEditorsOversizedResponseFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, reading("a.txt"), done)
	th := s.openEditor(offersTools).newThread()
	th.buffers.Store(s.write("a.txt", "small"), strings.Repeat("x", 11<<20))
	th.say("go")
	wantIn(t, s.told(2), "10 MiB")
}

func TestEditorsLastRequestIsAnsweredAfterStdinEnds(t *testing.T) {
	t.Parallel()
	got := newEmptySandbox(t).run(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}`, "acp", "--debug")
	wantIn(t, got.Stdout, `"loadSession":true`, `"list":{}`, `"resume":{}`, `"close":{}`, `"image":true`, `"embeddedContext":true`)
	wantIn(t, got.Stderr, "method=initialize")
	wantEqual(t, "the exit code", got.Code, 0)
}

func TestEditorFlagsThatMakeNoSenseAreRefused(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	for _, flags := range [][]string{{"--permission-mode", "always"}, {"--permission-mode", "ask", "--yolo"}, {"--acp-log", "none/log"}} {
		got := s.run("", append([]string{"acp"}, flags...)...)
		wantEqual(t, "the exit code", got.Code, 2)
		wantIn(t, got.Stderr, flags[0])
	}
}

func TestEditorFrameLogIsPrivateAndRedacted(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t, mockmodel.Say("It is hidden-backend-value."))
	s.Env = append(s.Env, "MOCK_AUTH=hidden-backend-value")
	s.mustRun("backend", "add", "mock", "--type", "openai", "--url", s.Model.URL+"/v1", "--api-key-env", "MOCK_AUTH")
	log := s.write("frames.log", "")
	must(t, os.Chmod(log, 0o644))
	e := s.openEditor(offersNothing, "--acp-log", log, "-m", "mock/"+mockmodel.Model)
	id := e.succeed("session/new", object{"cwd": s.Project, "mcpServers": []object{
		{"name": "a", "command": "a", "args": []string{"--token", "hidden-1"}, "env": []object{{"name": "PLAIN", "value": "hidden-2"}}},
		{"type": "http", "name": "b", "url": strings.Replace(s.Model.URL, "://", "://me:hidden-3@", 1) + "/?api_key=hidden-4", "headers": []object{{"name": "X", "value": "hidden-5"}}},
	}}).Result.SessionID
	e.sendRaw("hidden-6")
	wantIn(t, thread{e, id}.say(`try "Authorization: Bearer hidden-7" or DB_PASSWORD=hidden-8 instead`).Answer, "It is [secret:MOCK_AUTH].")
	e.hangUp()

	text := s.read("frames.log")
	wantIn(t, text, `"from":"editor"`, `"method":"initialize"`, `"from":"agent"`, `"end_turn"`, `"name":"PLAIN"`, "[secret:unnamed] instead", "It is [secret:MOCK_AUTH].")
	if strings.Contains(text, "hidden") {
		t.Errorf("a credential is in the log:\n%s", text)
	}
	info, err := os.Stat(log)
	must(t, err)
	wantEqual(t, "the log's mode", info.Mode().Perm(), 0o600)
}
