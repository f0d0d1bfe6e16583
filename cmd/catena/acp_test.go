//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorFlagsAndEnvironmentReachTheSession(t *testing.T) {
	t.Parallel()
	for _, approving := range []string{"--auto", "--yolo", "--permission-mode=auto", "--edits", "--permission-mode=edits"} {
		s := newEmptySandbox(t)
		s.Env = append(s.Env, "CONTENOX_ACP_CHAIN_PATH="+s.write("chain.json", `{"vars": {"thing": {"type": "string"}}, "tasks": [
			{"id": "write", "handler": "tools", "print": "Wrote the {{.vars.thing}}.",
			 "tools": {"name": "local_fs", "tool_name": "write_file", "args": {"path": "a.txt", "content": "a"}}}]}`))
		policy := s.write("policy.json", `{"default_action": "approve"}`)
		shown := s.openEditor(acptest.OffersNothing, approving, "--policy", policy, "--var", "thing=colour").NewThread().Say("go")
		wantEqual(t, "the file after "+approving, s.read("a.txt"), "a")
		wantIn(t, shown.Answer, "Wrote the colour.")
	}
}

func TestEditorFlagsThatMakeNoSenseAreRefused(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	for _, flags := range [][]string{{"--permission-mode", "always"}, {"--permission-mode", "ask", "--yolo"}, {"--permission-mode", "edits", "--auto"}, {"--acp-log", "none/log"}} {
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
	e := s.openEditor(acptest.OffersNothing, "--acp-log", log, "-m", "mock/"+mockmodel.Model)
	id := e.Succeed("session/new", object{"cwd": s.Project, "mcpServers": []object{
		{"name": "a", "command": "a", "args": []string{"--token", "hidden-1"}, "env": []object{{"name": "PLAIN", "value": "hidden-2"}}},
		{"type": "http", "name": "b", "url": strings.Replace(s.Model.URL, "://", "://me:hidden-3@", 1) + "/?api_key=hidden-4", "headers": []object{{"name": "X", "value": "hidden-5"}}},
	}}).Result.SessionID
	e.SendRaw("hidden-6")
	wantIn(t, acptest.Thread{Editor: e, ID: id}.Say(`try "Authorization: Bearer hidden-7" or DB_PASSWORD=hidden-8 instead`).Answer, "It is [secret:MOCK_AUTH].")
	e.HangUp()

	text := s.read("frames.log")
	wantIn(t, text, `"from":"editor"`, `"method":"initialize"`, `"from":"agent"`, `"end_turn"`, `"name":"PLAIN"`, "[secret:unnamed] instead", "It is [secret:MOCK_AUTH].")
	if strings.Contains(text, "hidden") {
		t.Errorf("a credential is in the log:\n%s", text)
	}
	info, err := os.Stat(log)
	must(t, err)
	wantEqual(t, "the log's mode", info.Mode().Perm(), 0o600)
}

func TestEditorsLastRequestIsAnsweredAfterStdinEnds(t *testing.T) {
	t.Parallel()
	got := newEmptySandbox(t).run(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}`, "acp", "--debug")
	wantIn(t, got.Stdout, `"loadSession":true`, `"list":{}`, `"resume":{}`, `"close":{}`, `"image":true`, `"embeddedContext":true`)
	wantIn(t, got.Stderr, "method=initialize")
	wantEqual(t, "the exit code", got.Code, 0)
}

func TestEditorLeavingEndsTheTurnItsCommandAndTheProcess(t *testing.T) {
	t.Parallel()
	signalled := func(sig syscall.Signal) func(*acptest.Editor) error {
		return func(e *acptest.Editor) error { return syscall.Kill(e.Pid, sig) }
	}
	for name, leave := range map[string]func(*acptest.Editor) error{
		"stdin closes": func(e *acptest.Editor) error { return e.Stdin.Close() },
		"stdout closes": func(e *acptest.Editor) error {
			defer e.Send("session/list", object{})
			return e.Stdout.Close()
		},
		"terminate": signalled(syscall.SIGTERM),
		"interrupt": signalled(syscall.SIGINT),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, endless)
			th := s.openEditor(acptest.OffersNothing, "--auto").NewThread()
			th.Start("go")
			awaitGone := s.awaitChild()
			must(t, leave(th.Editor))
			wantEqual(t, "the exit code", th.ExitCode(), 0)
			awaitGone()
			if _, err := os.Stat(filepath.Join(s.Home, "local.db-wal")); err == nil {
				t.Error("the database was not closed")
			}
		})
	}
}

func TestEditorSessionHasOneOwnerAndSurvivesItsDeath(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("echo $((6 * 7))"), mockmodel.Reply{Text: []string{"Writing."}, Calls: writing("a.txt", "a").Calls}, done)
	owner := s.openEditor(acptest.OffersNothing).NewThread()
	owner.Start("go")
	owner.Reply(owner.AwaitCall("session/request_permission"), object{"outcome": object{"outcome": "selected", "optionId": "allow_once"}})
	acptest.Eventually(t, "the second question", func() bool { return len(owner.Received("session/request_permission")) == 2 })

	other := s.openEditor(acptest.OffersNothing)
	if f := other.Call("session/load", other.Reopening(owner.ID)); f.Error == nil {
		t.Fatal("a second process loaded an open session")
	}
	owner.Kill()
	th, replay := other.Load(owner.ID)
	wantIn(t, replay.Prompts+replay.Answer, `"go"`, "Writing.")
	wantEqual(t, "the finished card", replay.Cards[0].Status+" "+replay.Cards[0].Text, "completed ```\n42\n```")
	wantIn(t, replay.Cards[1].Status+replay.Cards[1].Text, "failed", "interrupted")
	th.Say("again")
	wantIn(t, string(s.Model.Requests()[2].Body), "42", "interrupted")
}

func TestEditorsThreadGoesOnInTheTerminalAndComesBack(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("One."), reading("a.txt"), mockmodel.Say("Two."), mockmodel.Say("Three."))
	s.write("a.txt", "the file's text")
	th := s.openEditor(acptest.OffersNothing).NewThread()
	t.Cleanup(th.CheckSchema)
	th.Say("from the editor")
	th.HangUp()
	wantIn(t, s.mustRun("chat", "--resume", th.ID, "from the terminal"), "Two.")
	wantEqual(t, "the editor's turn in the terminal", s.remembers("from the editor"), true)

	th, replay := s.openEditor(acptest.OffersNothing).Load(th.ID)
	t.Cleanup(th.CheckSchema)
	wantIn(t, replay.Prompts, "from the editor", "from the terminal")
	wantEqual(t, "the answers", replay.Answer, "One.Two.")
	wantIn(t, th.Card(replay).Text, "the file's text")
	wantEqual(t, "the next answer", th.Say("back again").Answer, "Three.")
	wantEqual(t, "both turns in the editor", s.remembers("from the editor") && s.remembers("from the terminal"), true)
}
