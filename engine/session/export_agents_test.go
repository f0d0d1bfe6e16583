package session_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/chaintest"
	"github.com/catena/catena/engine/session"
)

// exported turns a run into a test, which must pass, or says why it cannot.
func (r *rig) exported(home *session.Home, run string) (string, error) {
	r.Helper()
	trace, err := home.Trace(run)
	r.check(err)
	text, err := chaintest.Export(trace, r.dir)
	if err != nil {
		return "", err
	}
	report, err := chaintest.Run(filepath.Join(r.dir, "x.test.json"), text, chaintest.Options{Home: home, Dir: r.dir})
	if r.check(err); !report.Cases[0].Passed {
		r.Errorf("the test fails: %+v\n%s", report.Cases[0].Problems, text)
	}
	return string(text), nil
}

func TestRunsWithTheAgentToolsetExportAsPassingTests(t *testing.T) {
	const question = `agent_ask_user_choice {"question":"Which?","choices":["a","b"]}`
	for prompt, want := range map[string]string{
		dispatch(touch): `"chat/chat"`,
		dispatch(question, dispatch(touch, "job")): `"chat[1]/chat[0]/chat"`,
		question: `"answer": "b"`,
		`agent_update_tasks {"tasks":[{"content":"x","status":"pending"}]}`: "agent.update_tasks",
		`local_shell_local_shell {"command":"echo up","background":true}`:   `"job": 1`,
	} {
		r := newRig(t, obedient)
		s, home := r.open("", session.Options{Auto: true, Questions: true, Ask: func(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
			return q.Read("b")
		}})
		text, err := r.exported(home, r.say(s, prompt).Run)
		r.check(err)
		wantText(t, text, want)
	}
}

func TestARunWithTheJudgeExports(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if len(q.Tools) == 0 {
			return reply{text: `{"effects":"none","harmless":true}`}
		}
		return obedient(q)
	})
	s, home := r.open("", session.Options{Judge: true})
	text, err := r.exported(home, r.say(s, `local_shell_local_shell {"command":"echo hi"}`).Run)
	r.check(err)
	wantText(t, text, `"stdout": "hi\n"`)
}

func TestARunThatAHookOrACompactionSteeredIsRefusedWithTheReason(t *testing.T) {
	r := newRig(t, obedient)
	path := filepath.Join(r.homeDir, "config.json")
	settings, err := os.ReadFile(path)
	r.check(err)
	hooks := `{"hooks": [{"on": "turn_end", "command": "test -e again || { touch again; echo more; false; }"}],`
	r.check(os.WriteFile(path, []byte(strings.Replace(string(settings), "{", hooks, 1)), 0o600))
	s, home := r.open("", session.Options{Auto: true})
	_, err = r.exported(home, r.say(s, "hello").Run)
	r.wantError(err, "it ran with hooks")

	r = newRig(t, summarising(reply{text: "THE GIST"}, func(q request) reply {
		if strings.HasSuffix(q.last(), "two") && !q.mentions("THE GIST") {
			return reply{status: 400, text: "This model's maximum context length is 100 tokens"}
		}
		return reply{text: strings.Repeat("ok ", 200)}
	}))
	s, home = r.open("", session.Options{Chain: r.write("c.json", `{"tasks": [{"id": "c", "handler": "chat_completion"}]}`)})
	r.say(s, "one")
	_, err = r.exported(home, r.say(s, "two").Run)
	r.wantError(err, "it ran with a compaction")
}
