package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const outsideTask = `{"id": "work", "handler": "agent", "acp": "peer"%s}`

// withPeer adds the scripted agent, and a chain that runs it with some more fields.
func (s *sandbox) withPeer(fields string, moves []string, flags ...string) *sandbox {
	s.t.Helper()
	s.scriptPeer(moves...)
	s.mustRun(append(append([]string{"agent", "add", "peer", "--state", s.peerFile("")}, flags...), "--", "acp-peer", s.peerFile("peer.json"))...)
	s.write("chain.json", `{"tasks": [`+fmt.Sprintf(outsideTask, fields)+`]}`)
	s.write("policy.json", `{"version": 1, "default_action": "approve", "rules": [
		{"match": "local_fs.*", "path": ["locked/**"], "action": "deny", "reason": "It is locked."},
		{"match": "acp_agent.*", "action": "allow"}, {"match": "local_fs.read_file", "action": "allow"}]}`)
	return s
}

func (s *sandbox) peerFile(name string) string {
	return filepath.Join(filepath.Dir(s.Project), "peer", name)
}

func (s *sandbox) scriptPeer(moves ...string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(s.peerFile(""), 0o700))
	must(s.t, os.WriteFile(s.peerFile("peer.json"), []byte("["+strings.Join(moves, ",")+"]"), 0o600))
}

// peerGot is all that the scripted agent has been sent.
func (s *sandbox) peerGot() string {
	data, _ := os.ReadFile(s.peerFile("peer.log"))
	return string(data)
}

func peerRun(flags ...string) []string {
	return append([]string{"run", "--chain", "chain.json", "--policy", "policy.json", "Do it"}, flags...)
}

func say(text string) string { return jsonOf(object{"say": text}) }

func asksToWrite(path, old, text string, skip int) string {
	diff := object{"type": "diff", "path": "$CWD/" + path, "oldText": old, "newText": text}
	return jsonOf(object{"ask": object{"toolCallId": path, "kind": "edit", "title": "Edit", "content": []object{diff}}, "skip": skip})
}

func completes(id string) string {
	return jsonOf(object{"update": object{"sessionUpdate": "tool_call_update", "toolCallId": id, "status": "completed"}})
}

func requests(method string, params object) string {
	return jsonOf(object{"request": method, "params": params})
}

func writesThroughUs(path, text string) string {
	return requests("fs/write_text_file", object{"path": "$CWD/" + path, "content": text})
}

func runsItself(line string) string { return jsonOf(object{"shell": line}) }

// leavesAChild starts one in a session of its own, as real agents start their commands, and notes it in the file "pid".
var leavesAChild = runsItself("setsid sh -c 'echo $$ > pid; exec sleep 600' >/dev/null 2>&1 & until [ -s pid ]; do sleep 0.01; done")

func asksToDelete(path string) string {
	return jsonOf(object{"ask": object{"toolCallId": path, "kind": "delete", "title": "Delete", "locations": []object{{"path": "$CWD/" + path}}}, "skip": 1})
}

func TestOutsideAgentsAreAddedListedAndRemoved(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t).withPeer("", nil, "--host", "api.example.com")
	s.mustRun("agent", "add", "gone", "--", "no-such-program")
	wantIn(t, s.mustRun("agent", "list"), "acp-peer", "api.example.com", "no-such-program")
	wantIn(t, s.run("", "doctor").Stdout, "peer: peer 1", `"gone" cannot be started`, "Install it")
	for want, args := range map[string][]string{
		"already an agent":       {"add", "peer", "--", "x"},
		"then --":                {"add", "x", "y"},
		"cannot name an agent":   {"add", "a.b", "--", "x"},
		"would store the secret": {"add", "x", "--env", "MY_API_KEY=abc", "--", "x"},
		"cannot have the host":   {"add", "x", "--host", "https://a.example", "--", "x"},
		`did you mean "peer"`:    {"remove", "pear"},
	} {
		got := s.run("", append([]string{"agent"}, args...)...)
		wantIn(t, got.Stderr, want)
		wantEqual(t, "the exit code", got.Code, 2)
	}
	s.mustRun("agent", "remove", "peer")
	s.write(".catena/config.json", `{"acp_agents": [{"name": "peer", "command": "acp-peer"}]}`)
	s.mustRun("trust")
	wantIn(t, s.run("", peerRun("--auto")...).Stderr, `there is no agent named "peer"`, "catena agent add peer")
}

func TestTheCheckerReportsWhatAnOutsideAgentIgnores(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	got := s.run("", "check", s.write("c.json", `{"tasks": [`+
		fmt.Sprintf(outsideTask, `, "max_rounds": 3, "execute_config": {"model": "m", "tools": ["local_fs"]}, "next": "b"`)+`, {"id": "b", "handler": "noop", "acp": "x"}]}`))
	wantIn(t, got.Stdout+got.Stderr, `"max_rounds" has no effect`, `"model" has no effect`, `"tools" does not bind`, `"acp" has no effect on a noop task`)
}

func TestAnOutsideAgentsWorkIsOnRecord(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t).withPeer(`, "system_instruction": "Be brief."`, []string{
		`{"print": "Welcome!"}`,
		`{"update": {"sessionUpdate": "agent_thought_chunk", "content": {"type": "text", "text": "Pondering."}}}`,
		`{"update": {"sessionUpdate": "plan", "entries": [{"content": "Look around", "priority": "high", "status": "pending"}]}}`,
		say("Looking."),
		`{"update": {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "Count sheep", "kind": "other", "status": "completed"}}`,
		asksToWrite("locked/a", "", "x", 1), runsItself("mkdir locked"),
		writesThroughUs("locked/b", "x"),
		requests("fs/read_text_file", object{"path": "$CWD/missing"}),
		requests("fs/read_text_file", object{"path": "$CWD/key.txt"}),
		requests("terminal/create", object{"command": "sh", "args": []string{"-c", "cat key.txt; exit 3"}}),
		requests("terminal/wait_for_exit", object{"terminalId": "1"}), requests("terminal/output", object{"terminalId": "1"}),
		requests("terminal/create", object{"command": "sleep 600"}), requests("terminal/kill", object{"terminalId": "2"}),
		runsItself(`echo "[$OTHER_TOKEN] [$PEER_TOKEN]" > env.txt`),
		`{"ask": {"toolCallId": "2", "title": "Launch", "kind": "other"}, "skip": 1}`, runsItself("touch launched"),
		say("All "), say("done."),
		`{"update": {"sessionUpdate": "usage_update", "used": 5, "size": 9, "cost": {"amount": 0.25, "currency": "USD"}}}`,
		`{"end": {"stopReason": "end_turn", "usage": {"inputTokens": 700, "outputTokens": 77, "totalTokens": 777}}}`,
	}, "--env", "PEER_TOKEN")
	const secret = "k3y-of-the-user-0123456789"
	s.Env = append(s.Env, "OTHER_TOKEN="+secret, "PEER_TOKEN=its-own-0123456789")
	s.write("key.txt", "key "+secret+"\n")
	out := s.mustRun(peerRun("--auto")...)
	wantIn(t, out, "All done.")
	got := s.peerGot()
	wantIn(t, got, `Be brief.\n\nDo it`, `"modeId":"default"`, `"optionId":"no"`, "It is locked.", `"code":-32002`, `"exitCode":3`, `"content":"key `, `"output":"key `)
	if strings.Contains(got, secret) || strings.Contains(got, "forever") {
		t.Errorf("the agent was sent:\n%s", got)
	}
	wantEqual(t, "its variables", s.read("env.txt"), "[] [its-own-0123456789]\n")
	for _, name := range []string{"locked", "launched"} {
		if _, err := os.Stat(filepath.Join(s.Project, name)); err == nil {
			t.Errorf("%s was made", name)
		}
	}
	run := s.ids("runs", "list")[0]
	wantIn(t, s.mustRun("runs", "show", run), "777", "$0.25")
	wantIn(t, s.mustRun("runs", "show", run, "--json"), "Pondering.", "Count sheep (unasked)", "locked/a", "cannot tell what this call")
	s.mustRun("test", s.write("chain.test.json", s.mustRun("runs", "export", run, "--test")))
}

func TestAPersonIsAskedOnceForEachActOfAnOutsideAgent(t *testing.T) {
	t.Parallel()
	s := newSandbox(t).withPeer("", []string{
		asksToWrite("a.txt", "old", "new", 0),
		jsonOf(object{"request": "fs/write_text_file", "noWait": true, "params": object{"path": "$CWD/a.txt", "content": "an new text\n"}}), completes("a.txt"),
		asksToWrite("b.txt", "", "by itself\n", 0), runsItself("echo by itself > b.txt"), completes("b.txt"),
		asksToWrite("c.txt", "", "as shown", 0), writesThroughUs("c.txt", "not as shown"), completes("c.txt"),
		`{"ask": {"toolCallId": "sh", "kind": "execute", "rawInput": {"command": "touch ran"}}}`,
		requests("terminal/create", object{"command": "touch ran"}), requests("terminal/wait_for_exit", object{"terminalId": "1"}), completes("sh"),
		say("Finished."),
	})
	s.write("a.txt", "an old text\n")
	term := onScreen(t, s.command("chat", "--chain", "chain.json", "--policy", "policy.json"), 100, 30)
	term.send("Go")
	for _, step := range [][2]string{{"a.txt", "y"}, {"b.txt", "y"}, {"as shown", "y"}, {"not as shown", "n"}, {"touch ran", "y"}} {
		term.expectQuestion(step[0])
		term.press(step[1] + "\r")
	}
	term.expect("Finished.")
	wantEqual(t, "the files", s.read("a.txt")+s.read("b.txt")+s.read("c.txt"), "an new text\nby itself\n")
	term.send("/undo")
	eventually(t, "the undo", func() bool { return s.read("a.txt")+s.read("b.txt") == "an old text\n" })
}

func TestAnEditorShowsAnOutsideAgent(t *testing.T) {
	t.Parallel()
	s := newSandbox(t).withPeer("", []string{say("Writing."), writesThroughUs("a.txt", "x"), say("Finished.")})
	editor := s.openEditor("{}", "--chain", "chain.json", "--auto")
	thread := editor.NewThread()
	editor.Titled(thread.Say("First"), "a.txt")
	editor.AwaitText("Finished.")
	thread.Say("Second")
	wantIn(t, s.peerGot(), `user: First\n\nassistant: Finished.`)
}

func TestHooksAndModesBindAnOutsideAgent(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t).withPeer("", []string{asksToWrite("a.txt", "", "x", 1), runsItself("touch a.txt"), `{"end": {"stopReason": "end_turn"}}`, say("I could not.")})
	wantIn(t, s.run("", "run", "--chain", "chain.json", "--policy", "readonly", "Do it").Stderr, "was not started", "Denied by policy")
	wantIn(t, s.run("", peerRun()...).Stderr, "needs an approval that nobody is here to give", "a.txt")
	wantEqual(t, "the open approvals", len(s.ids("approvals", "list")), 0)

	s.write(".catena/config.json", `{"hooks": [{"on": "before_tool", "match": "write_file", "command": "echo Not today; exit 1"}]}`)
	s.mustRun("trust")
	wantIn(t, s.mustRun(peerRun("--auto")...), "I could not.")
	wantIn(t, s.peerGot(), "Your last call was refused. A hook refused the call, and it did not run: Not today")
}

func TestAnOutsideAgentThatFailsSaysWhyAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	unasked := `{"update": {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "Edit", "kind": "edit", "status": "completed", "locations": [{"path": "$CWD/locked/a"}]}}`
	for want, c := range map[string]struct{ fields, move, silence string }{
		"has sent nothing for 5s":              {move: `{"hang": true}`, silence: "5s"},
		"timed out after 5s":                   {move: `{"hang": true}`, fields: `, "timeout": "5s"`},
		`7); its last words were "out of tea"`: {move: runsItself("echo out of tea >&2") + `, {"exit": 7}`},
		"does not speak ACP":                   {move: jsonOf(object{"print": strings.Repeat("junk\n", 200)}) + `, {"hang": true}`},
		"needs a sign-in":                      {move: `{"error": {"code": -32000, "message": "Authentication required"}}`},
		"failed at session/prompt: No credit":  {move: `{"error": {"code": -32603, "message": "No credit"}}`},
		"without a word or a call":             {move: `{"end": {"stopReason": "end_turn"}}`},
		"refused the task":                     {move: `{"end": {"stopReason": "refusal"}}`},
		"limit of tokens":                      {move: say("Half an") + `, {"end": {"stopReason": "max_tokens"}}`},
		"cancelled its turn":                   {move: `{"end": {"stopReason": "cancelled"}}`},
		"made a call that the policy denies":   {move: unasked + `, {"hang": true}`},
		"does not fit output_schema":           {move: say("Prose"), fields: `, "output_schema": {"type": "object"}`},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newEmptySandbox(t).withPeer(c.fields, []string{leavesAChild, c.move}, "--timeout", c.silence)
			got := s.run("", peerRun()...)
			wantIn(t, got.Stderr, want)
			wantEqual(t, "whether it succeeded", got.Code == 0, false)
			wantGone(t, s.read("pid"))
		})
	}
}

// wantGone waits for a process to end. One that nobody has reaped has ended too.
func wantGone(t *testing.T, pid string) {
	t.Helper()
	if pid == "" {
		t.Fatal("no process was started")
	}
	eventually(t, "the end of process "+pid, func() bool {
		stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestAnOutsideAgentIsAskedAgainForItsSchemaAndCountsAgainstBudgets(t *testing.T) {
	t.Parallel()
	end := `{"end": {"stopReason": "end_turn", "usage": {"inputTokens": 90, "outputTokens": 10, "totalTokens": 100}}}`
	typed := `, "output_schema": {"type": "object", "required": ["n"]}`
	s := newEmptySandbox(t).withPeer(typed, []string{writesThroughUs("a", "1"), writesThroughUs("b", "2"), say("{}"), end, say(`{"n": 4}`), end})
	wantIn(t, s.mustRun(peerRun("--auto")...), `{"n":4}`)
	wantIn(t, s.peerGot(), "valid against this JSON Schema", "That reply cannot be used")

	wantIn(t, s.run("", peerRun("--auto", "--budget", "tool_calls=1")...).Stderr, "budget for tool_calls ran out")
	wantIn(t, s.run("", peerRun("--auto", "--budget", "usd=1")...).Stderr, "does not say what it costs")
	s.write("chain.json", `{"tasks": [`+fmt.Sprintf(outsideTask, typed+`, "prompt_template": "Again", "next": "work"`)+`], "budget": {"tokens": 150}}`)
	wantIn(t, s.run("", peerRun("--auto")...).Stderr, "200 of 150 used")
}

func TestAFinishedOutsideAgentIsNotRunAgainAndAnInterruptedOneAsks(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			s := newEmptySandbox(t).withPeer("", []string{writesThroughUs("a", "first"), leavesAChild, `{"hang": true}`})
			s.write("chain.json", `{"tasks": [`+fmt.Sprintf(outsideTask, `, "next": "check"`)+`,
				{"id": "check", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "ok"}}}]}`)
			cmd := s.command(peerRun("--auto")...)
			must(t, cmd.Start())
			eventually(t, "the agent's child", func() bool { return s.read("pid") != "" })
			must(t, cmd.Process.Signal(signal))
			_ = cmd.Wait()
			wantGone(t, s.read("pid"))

			s.scriptPeer(writesThroughUs("a", "second"), say("Done."))
			wantIn(t, s.run("", "resume", "--last").Stderr, "interrupted and may already have acted")
			wantEqual(t, "the prompts", strings.Count(s.peerGot(), "session/prompt"), 1)
			term := onTerminal(t, s.command("resume", "--last"))
			term.expect("Run it again? ")
			term.press("y\n")
			wantIn(t, term.expectExit(1), "ok: file does not exist")
			wantEqual(t, "the file", s.read("a"), "second")

			s.write("ok", "fine")
			wantIn(t, s.mustRun("resume", "--last"), "fine")
			wantIn(t, s.mustRun("resume", "--last", "--chain", "chain.json"), "fine")
			wantEqual(t, "the prompts", strings.Count(s.peerGot(), "session/prompt"), 2)
		})
	}
}

func TestAnOutsideAgentWorksInItsFolderAndMayAnswerBeforeItsLastCall(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t).withPeer(`, "dir": "'api'"`, []string{
		say("Looking."), writesThroughUs("a.txt", "x"), leavesAChild, say("It is 42."),
		`{"update": {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "Tick off", "kind": "think", "status": "completed"}}`, say("\n"),
	})
	s.write("api/keep", "")
	wantEqual(t, "the answer", s.mustRun(peerRun("--auto")...), "It is 42.\n")
	wantEqual(t, "the file", s.read("api/a.txt"), "x")
	wantGone(t, s.read("api/pid"))
}

func TestAnUnknownCallOfAnOutsideAgentIsJudgedByItsFiles(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t).withPeer("", []string{asksToDelete("locked/a"), runsItself("rm locked/a"), asksToDelete("b"), runsItself("rm b")})
	s.write("locked/a", "a")
	s.write("b", "b")
	wantIn(t, s.run("", peerRun()...).Stderr, "It is locked.", "Only a person can allow that")
	wantEqual(t, "the files", s.read("locked/a")+s.read("b"), "ab")
}

func TestInTheSandboxAnUnknownCallAsksOnlyIfARuleSinglesItsFileOut(t *testing.T) {
	t.Parallel()
	s := newConfined(t).withPeer("", []string{asksToDelete("a"), runsItself("rm a"), asksToDelete("dear"), runsItself("rm dear")})
	s.write("policy.json", `{"version": 1, "rules": [{"match": "local_fs.write_file", "path": ["dear"], "action": "approve"}]}`)
	s.write("a", "a")
	s.write("dear", "dear")
	wantIn(t, s.run("", peerRun("--sandbox")...).Stderr, "needs an approval", "/dear")
	wantEqual(t, "the files", s.read("a")+s.read("dear"), "dear")
}

func TestAChainTestScriptsAnOutsideAgent(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("c.json", `{"tasks": [`+fmt.Sprintf(outsideTask, `, "timeout": "1m", "output_schema": {"type": "object"}`)+`]}`)
	s.mustRun("test", s.write("c.test.json", `{"cases": [
		{"name": "answers", "input": "Count", "script": {"work": [{"reply": {"n": 1}, "sent": {"contains": "Count"}}]}, "expect": {"output": {"n": 1}}},
		{"name": "dies", "input": "x", "script": {"work": [{"error": "it died"}]}, "expect": {"error": "it died"}},
		{"name": "hangs", "input": "x", "script": {"work": [{"timeout": true}]}, "expect": {"error": "timed out"}}]}`))
}

func TestCatenaIsAnOutsideAgentInAWorktree(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writing("locked/a.txt", "no"), writing("made.txt", "by the inner one\n"), shell("echo ran > ran.txt"), mockmodel.Say("Made it."))
	s.withPeer("", nil).mustRun("agent", "add", "inner", "--", "catena", "acp")
	s.write("chain.json", `{"tasks": [{"id": "work", "handler": "agent", "acp": "inner", "isolate": "worktree"}]}`)
	s.startRepository()
	out := s.mustRun(peerRun("--auto")...)
	wantIn(t, out, "Made it.", "+by the inner one", "+ran")
	if strings.Contains(out, "locked") || s.read("made.txt") != "" {
		t.Errorf("the run gave:\n%s", out)
	}
}

func TestAnOutsideAgentThatFailsLeavesNoWorktreeAndCanBeResumed(t *testing.T) {
	t.Parallel()
	for want, move := range map[string]string{
		"has sent nothing": `{"hang": true}`,
		"exit status 7":    `{"exit": 7}`,
		"needs a sign-in":  `{"error": {"code": -32000, "message": "Authentication required"}}`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newEmptySandbox(t).withPeer(`, "isolate": "worktree"`, []string{move}, "--timeout", "5s")
			s.startRepository()
			wantIn(t, s.run("", peerRun()...).Stderr, want)
			s.wantNoWorktree()
			s.scriptPeer(runsItself("echo mended > a"), say("Done."))
			wantIn(t, s.mustRun("resume", "--last"), "+mended")
			s.wantNoWorktree()
		})
	}
}

func TestAnIsolatedOutsideAgentsVariablesDoNotNameTheCheckout(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t).withPeer(`, "isolate": "worktree"`, []string{runsItself(`echo "[${PYTHONPATH#$PWD}] [$GIT_INDEX_FILE]" > seen`), say("Done.")})
	s.write("src/a.py", "")
	s.startRepository()
	s.Env = append(s.Env, "PYTHONPATH="+filepath.Join(s.Project, "src"), "GIT_INDEX_FILE="+filepath.Join(s.Project, ".git", "index"))
	wantIn(t, s.mustRun(peerRun()...), "+[/src] []")
}

func TestAnOutsideAgentIsGivenALargeFileWhole(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t).withPeer("", []string{requests("fs/read_text_file", object{"path": "$CWD/big"}), say("Done.")})
	s.write("big", strings.Repeat("a line of text\n", 100_000)+"the last line")
	s.mustRun(peerRun()...)
	wantEqual(t, "whether it got the end", strings.Contains(s.peerGot(), `the last line"`), true)
}

func TestTheSandboxConfinesAnOutsideAgent(t *testing.T) {
	t.Parallel()
	s := newConfined(t)
	s.withPeer("", []string{
		runsItself(s.escaping() + "; cat .env locked/a > seen.txt; echo changed > locked/a; echo mine > own.txt"),
		asksToWrite("b.txt", "", "x", 1), writesThroughUs("b.txt", "x"), completes("b.txt"), say("Done."),
	})
	s.write("locked/a", "closed")
	s.write("policy.json", `{"version": 1, "rules": [{"match": "local_fs.*", "path": ["locked/**"], "action": "deny"}]}`)
	wantIn(t, s.mustRun(peerRun("--sandbox")...), "Done.")
	wantEqual(t, "the files", s.read("locked/a")+s.read("own.txt")+s.read("b.txt"), "closedmine\nx")
	if seen := s.read("seen.txt"); strings.Contains(seen, "closed") || strings.Contains(seen, "plain-hidden") {
		t.Errorf("it read %q", seen)
	}
	wantEqual(t, "whether it escaped", s.escaped(), false)
	wantIn(t, s.peerGot(), "session/prompt") // which it wrote to its state folder
}
