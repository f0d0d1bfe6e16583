//go:build unix

package session_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/worker"
	"github.com/catena/catena/policies"
)

func (r *rig) setProjectHooks(hooks ...string) {
	r.putFile(r.dir, ".catena/config.json", `{"hooks": [`+strings.Join(hooks, ",")+`]}`)
}

func TestAnOpenSessionSkipsEachChangeUntilItIsTrusted(t *testing.T) {
	r := newRig(t, obedient)
	r.setProjectHooks(commandHook("prompt", "sh a.sh"), commandHook("prompt", "echo b >> log"))
	r.write("a.sh", "echo a1 >> log")
	r.trustProject()
	s, _ := r.open("", session.Options{})
	r.say(s, "one")
	for _, script := range []string{"echo a2 >> log", "echo a3 >> log"} {
		r.write("a.sh", script)
		r.say(s, "skipped")
		r.say(s, "skipped again")
		r.trustProject()
		r.say(s, "trusted")
	}
	r.wantFile("log", "a1\nb\n"+"b\nb\na2\nb\n"+"b\nb\na3\nb\n")
	if notices := r.noticesGiven(); strings.Count(notices, `"sh a.sh" has changed (a.sh)`) != 2 {
		t.Errorf("the notices are %s", notices)
	}
}

func TestAScriptThatChangesInMidTurnDoesNotRun(t *testing.T) {
	r := newRig(t, obedient)
	r.setProjectHooks(commandHook("after_tool", "sh a.sh"))
	r.write("a.sh", "true")
	r.trustProject()
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, `local_shell_local_shell {"command":"echo 'echo ran > log' > a.sh"}`)
	r.wantFile("log", "")
	wantText(t, r.noticesGiven(), "did not run", "a.sh has changed", "catena trust")
}

func TestAResumedRunRunsOnlyHooksThatAreStillTrusted(t *testing.T) {
	for what, c := range map[string]struct {
		meanwhile func(*rig)
		want      string
	}{
		"unchanged": {func(*rig) {}, "x\nold\n"},
		"changed":   {func(r *rig) { r.write("a.sh", "echo new >> log") }, "x\n"},
		"accepted":  {func(r *rig) { r.write("a.sh", "echo new >> log"); r.trustProject() }, "x\nnew\n"},
		"revoked":   {func(r *rig) { r.check(os.Remove(filepath.Join(r.homeDir, "trusted.json"))) }, "x\n"},
	} {
		t.Run(what, func(t *testing.T) {
			r := newRig(t, obedient)
			r.setProjectHooks(commandHook("turn_end", "sh a.sh"))
			r.write("a.sh", "echo old >> log")
			r.trustProject()
			s, home := r.open("", session.Options{})
			result, err := s.Prompt(t.Context(), engine.Prompt{{Text: touch}})
			if len(result.Waiting) != 1 {
				t.Fatalf("got %+v, %v", result, err)
			}
			c.meanwhile(r)
			_, err = home.Answer(result.Waiting[0].ID, engine.Answer{Approved: true})
			r.check(err)
			_, err = s.Resume(t.Context())
			r.check(err)
			r.wantFile("log", c.want)
		})
	}
}

func TestAProjectsHookRunsInItsRootFromAnySubfolder(t *testing.T) {
	r := newRig(t, obedient)
	r.setProjectHooks(commandHook("prompt", "sh a.sh"))
	for name, text := range map[string]string{".git/HEAD": "", "a.sh": "echo trusted", "sub/a.sh": "echo other"} {
		r.putFile(r.dir, name, text)
	}
	r.dir = filepath.Join(r.dir, "sub")
	r.trustProject()
	s, _ := r.open("", session.Options{})
	wantText(t, r.say(s, "hello").Text, "trusted")
}

func TestAWorkerRunsNoScriptThatChangedAfterItsStart(t *testing.T) {
	r := newRig(t, obedient)
	r.setProjectHooks(commandHook("prompt", "sh a.sh"))
	r.write("a.sh", "echo old >> log")
	r.trustProject()
	_, home := r.open("", session.Options{})
	w, _, err := worker.New(home.Config(), worker.Options{Dir: r.dir})
	r.check(err)
	defer w.Close()
	call := tools.Call{Toolset: "local_shell", Tool: "local_shell", Args: json.RawMessage(`{"command": "sh a.sh"}`), Configured: true, MaxBytes: 1000}
	for _, want := range []engine.Outcome{engine.Done, engine.Failed} {
		invocation := engine.Invocation{Call: call, Action: w.Decide(t.Context(), call, nil).Action}
		if result := w.Call(t.Context(), invocation, false, nil); result.Outcome != want {
			t.Errorf("got %+v, want %s", result, want)
		}
		r.write("a.sh", "echo new >> log")
	}
	r.wantFile("log", "old\n")
}

// verdicts gives what a policy says about "touch a", "touch b" and reading a file.
func (r *rig) verdicts(policy string) (actions [3]policies.Action) {
	r.Helper()
	home := session.OpenAt(r.homeDir)
	defer func() { r.check(home.Close()) }()
	for i, call := range [][2]string{{"local_shell", `{"command": "touch a"}`}, {"local_shell", `{"command": "touch b"}`}, {"read_file", `{"path": "x"}`}} {
		e, err := doctor.Explain(home, session.Options{Dir: r.dir, Policy: policy}, call[0], []byte(call[1]))
		r.check(err)
		actions[i] = e.Verdict.Decision.Action
	}
	return actions
}

const (
	allowA   = `{"default_action": "deny", "rules": [{"match": "local_shell.*", "command": ["touch a"], "action": "allow"}]}`
	denyA    = `{"default_action": "allow", "rules": [{"match": "local_shell.*", "command": ["touch a"], "action": "deny"}]}`
	allowAll = `{"default_action": "allow"}`
)

func TestAChangeOfPolicyLoosensNothingUntilItIsTrusted(t *testing.T) {
	const allow, ask, deny = policies.Allow, policies.Approve, policies.Deny
	const own, config = ".catena/hitl-policy-default.json", ".catena/config.json"
	choose := func(name string) string { return `{"settings": {"hitl-policy-name": "` + name + `"}}` }
	for what, c := range map[string]struct {
		trusted, changed map[string]string // "" removes a file
		want, accepted   [3]policies.Action
	}{
		"loosened":  {map[string]string{own: allowA}, map[string]string{own: allowAll}, [3]policies.Action{ask, deny, deny}, [3]policies.Action{allow, allow, allow}},
		"tightened": {map[string]string{own: allowAll}, map[string]string{own: denyA}, [3]policies.Action{deny, ask, allow}, [3]policies.Action{deny, allow, allow}},
		"removed":   {map[string]string{own: allowA}, map[string]string{own: ""}, [3]policies.Action{ask, deny, deny}, [3]policies.Action{ask, ask, allow}},
		"added":     {map[string]string{config: "{}"}, map[string]string{own: denyA}, [3]policies.Action{deny, ask, allow}, [3]policies.Action{deny, allow, allow}},
		"another is chosen": {
			map[string]string{own: allowA, ".catena/hitl-policy-open.json": allowAll}, map[string]string{config: choose("open")},
			[3]policies.Action{allow, deny, deny}, [3]policies.Action{allow, allow, allow},
		},
		"the choice is dropped": {
			map[string]string{config: choose("../p.json"), "p.json": allowA}, map[string]string{config: ""},
			[3]policies.Action{allow, deny, deny}, [3]policies.Action{ask, ask, allow},
		},
		"the chosen path is loosened": {
			map[string]string{config: choose("../p.json"), "p.json": allowA}, map[string]string{"p.json": allowAll},
			[3]policies.Action{ask, deny, deny}, [3]policies.Action{allow, allow, allow},
		},
	} {
		t.Run(what, func(t *testing.T) {
			r := newRig(t, obedient)
			for name, text := range c.trusted {
				r.putFile(r.dir, name, text)
			}
			r.trustProject()
			for name, text := range c.changed {
				if r.putFile(r.dir, name, text); text == "" {
					r.check(os.Remove(filepath.Join(r.dir, name)))
				}
			}
			if got := r.verdicts(""); got != c.want {
				t.Errorf("after the change: %v, want %v", got, c.want)
			}
			if r.trustProject(); r.verdicts("") != c.accepted {
				t.Errorf("once it is trusted: %v, want %v", r.verdicts(""), c.accepted)
			}
		})
	}
}

func TestAnUntrustedProjectsRulesRestrictAnyPolicy(t *testing.T) {
	for _, files := range []map[string]string{
		{".catena/hitl-policy-default.json": denyA},
		{".contenox/hitl-policy-default.json": denyA},
		{".catena/config.json": `{"settings": {"hitl-policy-name": "ours"}, "hooks": 1}`, ".catena/hitl-policy-ours.json": denyA},
	} {
		r := newRig(t, obedient)
		for name, text := range files {
			r.putFile(r.dir, name, text)
		}
		if got := r.verdicts(""); got != [3]policies.Action{policies.Deny, policies.Approve, policies.Allow} {
			t.Errorf("%v: by default: %v", files, got)
		}
		if got := r.verdicts(r.write("open.json", allowAll)); got != [3]policies.Action{policies.Deny, policies.Allow, policies.Allow} {
			t.Errorf("%v: under another policy: %v", files, got)
		}
	}
}

func TestAnUntrustedPolicyThatCannotBeReadStopsTheTurn(t *testing.T) {
	r := newRig(t, obedient)
	r.putFile(r.dir, ".catena/hitl-policy-default.json", `{"rules": [{"match": "*", "action": "denny"}]}`)
	s, _ := r.open("", session.Options{})
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "hello"}})
	r.wantError(err, "hitl-policy-default.json:1:", "apply before it is trusted")
}
