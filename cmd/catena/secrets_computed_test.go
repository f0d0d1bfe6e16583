package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const (
	settingsWithASecret = "token=" + secretToken + "\n"
	readSettings        = `{"id": "read", "handler": "tools", "next": "use", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "settings.txt"}}}`
)

func sandboxWithASecret(t *testing.T, replies ...mockmodel.Reply) *sandbox {
	s := newSandbox(t, replies...)
	s.Env = append(s.Env, "API_TOKEN="+secretToken)
	s.write("settings.txt", settingsWithASecret)
	return s
}

func writingTask(content, next string) string {
	return fmt.Sprintf(`{"id": "use", "handler": "tools", "next": %q,
		"tools": {"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: 'out.txt', content: %s}"}}`, next, content)
}

func TestAChainComputesOnTheSecretThatItReadsAndStoresNone(t *testing.T) {
	t.Parallel()
	s := sandboxWithASecret(t, done)
	chain := s.write("chain.json", `{"id": "c", "tasks": [`+readSettings+","+writingTask("upper(tasks.read)", "tell")+`,
		{"id": "tell", "handler": "prompt_to_string", "prompt_template": "{{.read}} {{upper .read}}", "next": "out"},
		{"id": "out", "handler": "eval", "expr": "[len(tasks.read), tasks.read]"}]}`)
	got := s.mustRun("run", "--auto", "--chain", chain)
	wantEqual(t, "the result", got, fmt.Sprintf("[%d,%q]\n", len(settingsWithASecret), settingsWithASecret))
	wantEqual(t, "the file", s.read("out.txt"), strings.ToUpper(settingsWithASecret))
	wantIn(t, s.told(1), "token=[secret:API_TOKEN]", "TOKEN=[secret:API_TOKEN]")
	wantNotIn(t, "the trace", s.mustRun("runs", "show", "--last", "--json"), secretPart)
	s.wantNothingLeaves()
	s.wantACleanTestThatPasses()
	wantNoKey(t, secretPart, s.Home, map[string]string{})
	wantNoKey(t, strings.ToUpper(secretPart), s.Home, map[string]string{})
}

func TestAHeaderAndAnErrorMadeOfASecretThatWasReadAreNotStored(t *testing.T) {
	t.Parallel()
	host, got := echoingServer(t)
	s := sandboxWithASecret(t)
	chain := s.write("chain.json", `{"id": "c", "tasks": [`+readSettings+`,
		{"id": "use", "handler": "eval", "expr": "trim(split(tasks.read, '=')[1])", "next": "get", "print": "{{.read}}"},`+
		webTask(host, "{Authorization: 'Bearer ' + tasks.use}", "fail")+`,
		{"id": "fail", "handler": "raise_error", "prompt_template": "{{.use}} is stale"}]}`)
	failed := s.run("", "run", "--auto", "--chain", chain)
	wantIn(t, failed.Stderr, "[secret:API_TOKEN] is stale")
	wantEqual(t, "what the server got", fmt.Sprint(got()), "["+secretToken+"]")
	s.wantNothingLeaves()
	wantNoKey(t, secretPart, s.Home, map[string]string{})
}

func TestARunResumesOnlyWithTheSecretThatItRead(t *testing.T) {
	t.Parallel()
	// With these lines the input is long enough to be stored as a batch.
	filler := strings.Repeat(`{"text": "`+strings.Repeat("a", 1000)+`"}`+"\n", 300)
	record := jsonOf(object{"text": settingsWithASecret})
	for name, c := range map[string]struct{ tasks, input, inputType string }{
		"a result":       {readSettings + "," + writingTask("tasks.read", "end"), "", "string"},
		"an input":       {writingTask("input", "end"), settingsWithASecret, "string"},
		"JSON input":     {writingTask("input.text", "end"), record, "json"},
		"a line":         {writingTask("input[1]", "end"), "first\n" + settingsWithASecret, "lines"},
		"a batch's item": {writingTask("input[300].text", "end"), filler + record + "\n" + filler, "jsonl"},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandboxWithASecret(t)
			chain := s.write("chain.json", `{"id": "c", "tasks": [`+c.tasks+"]}")
			wantEqual(t, "the exit code", s.run(c.input, "run", "--policy", "strict", "--chain", chain, "--input-type", c.inputType).Code, 3)
			withSecret := s.Env
			if id := s.ids("approvals", "list")[0]; c.input == "" && strings.Contains(s.mustRun("approvals", "show", id), "settings.txt") {
				wantEqual(t, "the exit code after the read", s.run("", "approvals", "respond", id, "--approve").Code, 3)
			}
			s.write("settings.txt", "changed since")

			s.Env = append(slices.Clone(withSecret), "API_TOKEN=another-token-7Hq2")
			stopped := s.run("", "approvals", "respond", s.ids("approvals", "list")[0], "--approve")
			wantIn(t, stopped.Stderr, "the secret API_TOKEN is not set here, or has changed")
			wantEqual(t, "the exit code with another secret", stopped.Code, 1)
			wantIn(t, s.mustRun("runs", "show", "--last", "--json"), "token=[secret:API_TOKEN]")
			wantEqual(t, "the file so far", s.read("out.txt"), "")

			s.Env = withSecret
			s.mustRun("resume", "--last")
			wantEqual(t, "the file", strings.TrimSpace(s.read("out.txt")), strings.TrimSpace(settingsWithASecret))
			wantNoKey(t, secretPart, s.Home, map[string]string{})
		})
	}
}

func TestATextThatSpellsAMarkCanBeCopied(t *testing.T) {
	t.Parallel()
	const manual = "A mark looks like [secret:GITHUB_TOKEN].\n"
	s := sandboxWithASecret(t, mockmodel.Use("write_file", jsonOf(object{"path": "copy.txt", "content": manual})), done)
	s.write("settings.txt", manual)
	s.mustRun("run", "--auto", "--chain", s.write("chain.json", `{"id": "c", "tasks": [`+readSettings+","+writingTask("tasks.read", "end")+"]}"))
	s.mustRun("chat", "--auto", "copy it")
	wantEqual(t, "the copies", s.read("out.txt")+s.read("copy.txt"), manual+manual)
}

func TestAMarkStaysRefusedAfterItsSecretHasLeftTheEnvironment(t *testing.T) {
	t.Parallel()
	s := sandboxWithASecret(t, mockmodel.Use("read_file", `{"path": "settings.txt"}`), done,
		mockmodel.Use("write_file", `{"path": "settings.txt", "content": "# new\ntoken=[secret:API_TOKEN]\n"}`), done)
	s.mustRun("chat", "--auto", "read it")
	s.Env = append(s.Env, "API_TOKEN=")
	s.mustRun("chat", "--auto", "add a comment")
	wantIn(t, s.told(4), "in place of a secret")
	wantEqual(t, "the file", s.read("settings.txt"), settingsWithASecret)
}

func TestARunStartedAgainFromATaskHasTheSecretOfItsInput(t *testing.T) {
	t.Parallel()
	for inputType, content := range map[string]string{"string": "input", "lines": "input[0]"} {
		t.Run(inputType, func(t *testing.T) {
			s := sandboxWithASecret(t)
			chain := s.write("chain.json", `{"id": "c", "tasks": [{"id": "first", "handler": "noop", "next": "use"},`+writingTask(content, "end")+"]}")
			wantEqual(t, "the exit code", s.run(settingsWithASecret, "run", "--auto", "--chain", chain, "--input-type", inputType).Code, 0)
			s.write("out.txt", "")
			s.mustRun("resume", "--last", "--from", "use")
			wantEqual(t, "the file", strings.TrimSpace(s.read("out.txt")), strings.TrimSpace(settingsWithASecret))
			wantNoKey(t, secretPart, s.Home, map[string]string{})
		})
	}
}
