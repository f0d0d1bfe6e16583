package session_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func (r *rig) putFile(dir, name, text string) {
	path := filepath.Join(dir, name)
	r.check(os.MkdirAll(filepath.Dir(path), 0o700))
	r.check(os.WriteFile(path, []byte(text), 0o600))
}

// setHooks writes each hook on a line of its own, from line 2.
func (r *rig) setHooks(hooks ...string) {
	old, err := os.ReadFile(filepath.Join(r.homeDir, "config.json"))
	r.check(err)
	r.putFile(r.homeDir, "config.json", "{\"hooks\": [\n"+strings.Join(hooks, ",\n")+"\n],"+string(old[1:]))
}

func (r *rig) noticesGiven() string {
	var texts []string
	for _, notice := range eventsOf[engine.Noticed](r) {
		texts = append(texts, notice.Text)
	}
	return strings.Join(texts, "\n")
}

func (r *rig) wantFile(name, want string) {
	r.Helper()
	if got := r.read(name); got != want {
		r.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func commandHook(on, line string) string { return fmt.Sprintf(`{"on": %q, "command": %q}`, on, line) }

// inBothForms runs a test with hooks that say some words, or object with them: as commands, and as chains.
func inBothForms(t *testing.T, test func(r *rig, hook func(on, words string, objects bool) string)) {
	t.Run("command", func(t *testing.T) {
		test(newRig(t, obedient), func(on, words string, objects bool) string {
			return commandHook(on, fmt.Sprintf("echo %s; %t", words, !objects))
		})
	})
	t.Run("chain", func(t *testing.T) {
		r := newRig(t, obedient)
		test(r, func(on, words string, objects bool) string {
			task := fmt.Sprintf(`"handler": "eval", "expr": "'%s'"`, words)
			if objects {
				task = fmt.Sprintf(`"handler": "raise_error", "prompt_template": %q`, words)
			}
			r.putFile(r.homeDir, words+".json", `{"id": "h", "tasks": [{"id": "t", `+task+`}]}`)
			return fmt.Sprintf(`{"on": %q, "chain": %q}`, on, words)
		})
	})
}

func TestHooksAddToPromptsAndResults(t *testing.T) {
	inBothForms(t, func(r *rig, hook func(string, string, bool) string) {
		r.setHooks(hook("session_start", "STARTED", false), hook("prompt", "PROMPTED", false), hook("before_tool", "BEFORE", false),
			hook("after_tool", "AFTER", false), hook("turn_end", "ENDED", false))
		r.setAnswer(func(q request) reply {
			if q.hasResult() {
				return reply{text: "done"}
			}
			return obedient(request{Messages: []struct{ Role, Content string }{{"user", touch}}})
		})
		s, home := r.open("", session.Options{Auto: true})
		r.say(s, "one")
		r.check(home.Close())
		s, _ = r.open(s.ID(), session.Options{Auto: true})
		counts := func(want map[string]int) {
			r.Helper()
			requests := r.taken()
			seen := fmt.Sprint(requests[len(requests)-1].Messages)
			for words, n := range want {
				if strings.Count(seen, words) != n {
					r.Errorf("want %s %d times in %s\n%s", words, n, seen, r.noticesGiven())
				}
			}
		}
		r.say(s, "two")
		counts(map[string]int{"STARTED": 1, "PROMPTED": 2, "AFTER": 2, "BEFORE": 0, "ENDED": 0})
		r.say(s, "/clear")
		r.say(s, "three")
		counts(map[string]int{"STARTED": 1, "PROMPTED": 1})
	})
}

func TestAHookRefusesAPrompt(t *testing.T) {
	for _, on := range []string{"session_start", "prompt"} {
		inBothForms(t, func(r *rig, hook func(string, string, bool) string) {
			r.setHooks(hook(on, "NO", true))
			s, _ := r.open("", session.Options{})
			for range 2 {
				_, err := s.Prompt(r.Context(), engine.Prompt{{Text: "secret"}})
				r.wantError(err, on+" hook refused", "NO")
			}
			r.say(s, "/btw hello")
			if requests := r.taken(); len(requests) != 1 || requests[0].mentions("secret") {
				r.Errorf("the model was sent %v", requests)
			}
		})
	}
}

func TestAHookRefusesACallBeforeThePersonIsAsked(t *testing.T) {
	inBothForms(t, func(r *rig, hook func(string, string, bool) string) {
		r.setHooks(hook("before_tool", "NO", true), commandHook("after_tool", "echo after >> log"))
		var asked []engine.Question
		s, _ := r.open("", session.Options{Ask: answering(true, &asked)})
		wantText(r.T, r.say(s, touch).Text, "A hook refused", "NO")
		if r.wantFile("log", ""); len(asked) > 0 {
			r.Error("the person was asked")
		}
	})
}

func TestAHookSendsTheAgentBackThreeTimesAtMost(t *testing.T) {
	inBothForms(t, func(r *rig, hook func(string, string, bool) string) {
		r.setHooks(hook("turn_end", "RED", true))
		r.setAnswer(func(q request) reply { return reply{text: fmt.Sprint("try", len(q.Messages)/2)} })
		s, _ := r.open("", session.Options{})
		if result, requests := r.say(s, "go"), r.taken(); result.Text != "try4" || len(requests) != 4 || !strings.Contains(requests[3].last(), "RED") {
			r.Errorf("got %q after %v", result.Text, requests)
		}
		wantText(r.T, r.noticesGiven(), "still objects after 3")
		if r.say(s, "on"); len(r.taken()[0].Messages) != 10 {
			r.Error("the next turn lacks the rounds")
		}
	})
}

func TestAChainThatGivesTextIsSentBackWithItsAnswer(t *testing.T) {
	for _, purpose := range []config.Purpose{config.ForRun, config.ForChat} {
		r := newRig(t, obedient)
		r.setHooks(commandHook("turn_end", "test -e once || { touch once; echo RED; false; }"))
		s, _ := r.open("", session.Options{Purpose: purpose, Chain: r.write("c.json", `{"id": "c", "tasks": [
			{"id": "a", "handler": "chat_completion", "next": "b"}, {"id": "b", "handler": "eval", "expr": "'DRAFT'"}]}`)})
		if purpose == config.ForRun {
			_, err := s.Run(t.Context(), "go")
			r.check(err)
		} else {
			r.say(s, "go")
		}
		if requests := r.taken(); len(requests) != 2 || !requests[1].mentions("DRAFT") || !requests[1].mentions("RED") {
			t.Errorf("%s: the model was sent %v", purpose, requests)
		}
	}
}

func TestAResumedTurnRunsNoHookTwice(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.hasResult() {
			return reply{text: "done"}
		}
		return use("local_shell_local_shell", `{"command":"echo call >> log"}`)
	})
	r.putFile(r.homeDir, "note.json", `{"id": "note", "tasks": [{"id": "t", "handler": "tools",
		"tools": {"name": "local_shell", "tool_name": "local_shell", "args": {"command": "echo chain >> log"}}}]}`)
	r.setHooks(commandHook("session_start", "echo start | tee -a log"), commandHook("prompt", "echo prompt | tee -a log"),
		commandHook("before_tool", "echo before >> log"), `{"on": "after_tool", "chain": "note"}`, commandHook("after_tool", "echo after | tee -a log"),
		commandHook("turn_end", "echo end >> log; test -e once || { touch once; false; }"))
	s, home := r.open("", session.Options{})
	result, err := s.Prompt(t.Context(), engine.Prompt{{Text: "go"}})
	waits := 0
	for ; result.Outcome == engine.Waiting && waits < 9; waits++ {
		_, err = home.Answer(result.Waiting[0].ID, engine.Answer{Approved: true})
		r.check(err)
		r.check(home.Close())
		s, home = r.open(s.ID(), session.Options{})
		result, err = s.Resume(t.Context())
	}
	r.check(err)
	r.wantFile("log", "start\nprompt\n"+strings.Repeat("before\ncall\nchain\nafter\nend\n", 2))
	if back := strings.Count(r.noticesGiven(), "sent the agent back"); waits != 4 || back != 1 || len(eventsOf[engine.CallRemarked](r)) != 2 {
		t.Errorf("%d waits, sent back %d times, remarks %v", waits, back, eventsOf[engine.CallRemarked](r))
	}
}

func TestToolHooksCoverASubAgent(t *testing.T) {
	r := newRig(t, obedient)
	r.setHooks(`{"on": "before_tool", "match": "local_shell", "command": "echo NO; false"}`, commandHook("turn_end", "echo end >> ends"))
	s, _ := r.open("", session.Options{Auto: true})
	if text := r.say(s, dispatch(touch, touch)).Text; strings.Count(text, "A hook refused") != 2 {
		t.Errorf("got %q", text)
	}
	r.wantFile("log", "")
	r.wantFile("ends", "end\n")
}

func TestWhatAHookIsToldStaysData(t *testing.T) {
	const text = "$(touch owned) `touch owned` '\" && > {{project:dir}} {{.input}} é"
	r := newRig(t, obedient)
	r.putFile(r.homeDir, "repeat.json", `{"id": "repeat", "tasks": [{"id": "t", "handler": "raise_error", "prompt_template": "<{{.input.call.args.content}}>"}]}`)
	r.setHooks(commandHook("prompt", "cat >> told"), commandHook("after_tool", "cat >> told"), `{"on": "after_tool", "chain": "repeat"}`, commandHook("turn_end", "cat >> told"))
	r.putFile(r.dir, "sub/keep", "")
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, "/cd sub")
	prompt := fmt.Sprintf(`local_fs_write_file {"path":"a","content":%q}`, text)
	answer := r.say(s, prompt).Text
	wantText(t, answer, "<"+text+">")
	var told [3]struct {
		Event, Prompt, Outcome, Answer string
		Call                           struct {
			Tool, Path string
			Args       struct{ Content string }
		}
	}
	lines := strings.Split(r.read("told"), "\n")
	for i := range told {
		r.check(json.Unmarshal([]byte(lines[i]), &told[i]))
		wantText(t, lines[i], "&& >")
	}
	if call := told[1].Call; told[0].Prompt != prompt || told[2].Prompt != prompt || told[2].Answer != answer || told[1].Event != "after_tool" ||
		call.Args.Content != text || call.Tool != "local_fs.write_file" || told[1].Outcome != "done" || !strings.HasSuffix(call.Path, filepath.Join("sub", "a")) {
		t.Errorf("the hooks were told %+v", told)
	}
	if _, err := os.Stat(filepath.Join(r.dir, "owned")); err == nil {
		t.Error("the text was run")
	}
}

func TestAHookChainDoesNotTakeTheCallsPathAsItsOwn(t *testing.T) {
	r := newRig(t, obedient)
	r.putFile(r.homeDir, "mark.json", `{"id": "mark", "tasks": [{"id": "t", "handler": "tools",
		"tools": {"name": "local_fs", "tool_name": "write_file", "args": {"path": "mark", "content": "hook"}}}]}`)
	r.setHooks(`{"on": "after_tool", "chain": "mark"}`)
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, `local_fs_write_file {"path":"a","content":"agent"}`)
	r.wantFile("a", "agent")
	r.wantFile("mark", "hook")
}

func TestABrokenHookIsReportedAndOnlyAGuardRefuses(t *testing.T) {
	for _, c := range []struct {
		hook, notice string
		refuses      bool
	}{
		{`{"on": "before_tool", "comand": "true"}`, `config.json:2:`, true},
		{`{"on": "PreToolUse", "command": "true"}`, `config.json:2:8`, true},
		{`"true"`, "must be an object", true},
		{`{"on": "before_tool", "match": "[", "command": "true"}`, "not a valid pattern", true},
		{`{"on": "before_tool", "command": "./missing"}`, "did not run", true},
		{`{"on": "before_tool", "command": "sleep 30", "timeout": "20ms"}`, "timed out", true},
		{`{"on": "before_tool", "chain": "missing"}`, "not found", true},
		{`{"on": "before_tool", "match": "webtools.*"}`, "needs either", false},
		{`{"on": "before_tool", "match": "Bash", "command": "false"}`, "matches no tool", false},
		{`{"on": "turn_end", "command": "false", "timeout": 5}`, "must be text", false},
		{`{"on": "prompt", "command": "./missing"}`, "did not run", false},
	} {
		r := newRig(t, obedient)
		r.setHooks(c.hook, commandHook("turn_end", "echo end >> ends"))
		s, _ := r.open("", session.Options{Auto: true})
		if text := r.say(s, touch).Text; strings.Contains(text, "A hook refused") != c.refuses || (r.read("log") == "") != c.refuses {
			t.Errorf("%s: got %q", c.hook, text)
		}
		wantText(t, r.noticesGiven(), c.notice)
		if r.say(s, "again"); strings.Count(r.noticesGiven(), "config.json:") > 1 {
			t.Errorf("%s was reported twice", c.hook)
		}
		r.wantFile("ends", "end\nend\n")
	}
}

func TestWhichToolsAHookCovers(t *testing.T) {
	for match, want := range map[string]string{
		"": "read write edit shell", "*": "read write edit shell", "local_fs": "read write edit", "local_fs.*": "read write edit",
		"acp_fs.*": "read write edit", "write_file": "write edit", "acp_fs.write_file": "write edit", "*.read_*": "read",
		"edit_file | local_shell": "edit shell", "acp_terminal.exec": "shell", "webtools.write_file": "", "local": "",
	} {
		var got []string
		for _, tool := range [][2]string{{"read", "local_fs.read_file"}, {"write", "local_fs.write_file"}, {"edit", "local_fs.edit_file"}, {"shell", "local_shell.local_shell"}} {
			if (engine.Hook{Match: match}).Covers(tool[1]) {
				got = append(got, tool[0])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q covers %v, want %s", match, got, want)
		}
	}
}
