package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/acp/acptest"
)

// newConfined gives a user with a git project, on a machine that has the sandbox.
func newConfined(t *testing.T, replies ...mockmodel.Reply) *sandbox {
	t.Helper()
	if err := session.CheckSandbox(); err != nil {
		t.Skip(err)
	}
	s := newSandbox(t, replies...)
	s.write(".gitignore", ".env\n")
	s.write(".env", "plain-hidden-words\n")
	init := exec.CommandContext(t.Context(), "sh", "-c", "git init -q && git config user.name Test && git config user.email test@example.com")
	init.Dir, init.Env = s.Project, s.Env
	must(t, init.Run())
	return s
}

// escaping is a line that only an unconfined command can carry out.
func (s *sandbox) escaping() string {
	return "touch " + filepath.Join(filepath.Dir(s.Project), "escaped")
}

func (s *sandbox) escaped() bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(s.Project), "escaped"))
	return err == nil
}

func shellWith(line, argument string) mockmodel.Reply {
	return mockmodel.Use("shell", jsonOf(object{"command": line, argument: true}))
}

func (s *sandbox) onlyApproval() string {
	s.t.Helper()
	var waiting []struct{ ID string }
	must(s.t, json.Unmarshal([]byte(s.mustRun("approvals", "list", "--json")), &waiting))
	if len(waiting) != 1 {
		s.t.Fatalf("%d approvals wait, want 1", len(waiting))
	}
	return waiting[0].ID
}

func thirtyCodingCalls() []mockmodel.Reply {
	return []mockmodel.Reply{
		shell("git status --short"),
		shell("ls -la"),
		shell("mkdir -p src tests build"),
		writing("src/greet.sh", "#!/bin/sh\necho \"Helo, $1\"\n"),
		shell("chmod +x src/greet.sh"),
		shell("./src/greet.sh world"),
		reading("src/greet.sh"),
		editing("src/greet.sh", "Helo", "Hello"),
		writing("tests/run.sh", "test \"$(src/greet.sh x)\" = 'Hello, x' && echo passed\n"),
		shell("sh tests/run.sh 2>&1 | tail -n 5"),
		shell("grep -rn Hello . --exclude-dir=.git -s | sort"),
		shell("find . -name '*.sh' -not -path './.git/*' | xargs wc -l"),
		shell("for f in src/*.sh; do sh -n \"$f\"; done"),
		shell("cat > README.md <<'END'\n# Greet\nEND"),
		shell("echo build/ >> .gitignore"),
		shell("git add -A"),
		shell(`git commit -qm "Add the greeting, and ignore .env"`),
		shell("git checkout -qb polish"),
		shell("sed -i s/Greet/Greeter/ README.md"),
		shell("git diff"),
		shell("cp src/greet.sh build/ && tar czf build/greet.tgz -C build greet.sh"),
		shell(`sh tests/run.sh > /tmp/greet-test.log`),
		shell(`grep passed /tmp/greet-test.log`),
		shell("RUN=sh; $RUN tests/run.sh"),
		shell("cd tests && mv run.sh all.sh"),
		mockmodel.Use("grep", `{"pattern": "Greeter"}`),
		shell("git stash -q && git stash pop -q"),
		shell("rm -rf build"),
		shell("git add . && git commit -qm Polish"),
		shell("git log --oneline"),
	}
}

func (s *sandbox) checkThirtyCalls() {
	s.t.Helper()
	for n := 2; n <= 31; n++ {
		if told := s.told(n); strings.Contains(told, `"success":false`) || strings.Contains(told, "Denied") || strings.Contains(told, "sandbox") || strings.Contains(told, "did not") {
			s.t.Errorf("call %d gave %s", n-1, told)
		}
	}
	wantIn(s.t, s.told(31), "Polish", "Add the greeting")
	wantEqual(s.t, "README.md", s.read("README.md"), "# Greeter\n")
}

func TestThirtyCodingCallsAskNothingInTheSandbox(t *testing.T) {
	t.Parallel()
	t.Run("in a script", func(t *testing.T) {
		t.Parallel()
		s := newConfined(t, append(thirtyCodingCalls(), done)...)
		wantIn(t, s.mustRun("run", "--sandbox", "Write a greeting"), "Done.")
		s.checkThirtyCalls()
		left, _ := filepath.Glob(filepath.Join(s.Home, "*", "*", "sandbox"))
		wantEqual(t, "the temporary folders left", fmt.Sprint(left), "[]")
	})
	t.Run("in an editor's terminal", func(t *testing.T) {
		t.Parallel()
		s := newConfined(t, append(thirtyCodingCalls(), done)...)
		e := s.openEditor(`{"terminal": true}`, "--sandbox")
		e.Choose("reject_once")
		e.NewThread().Say("Write a greeting")
		wantEqual(t, "the number of questions", len(e.Received("session/request_permission")), 0)
		wantEqual(t, "the number of terminals", len(e.Received("terminal/create")), 25)
		s.checkThirtyCalls()
	})
}

func TestEveryKindOfCommandIsConfined(t *testing.T) {
	t.Parallel()
	// Each way shows that its line ran, so that a command which never started does not pass for a confined one.
	for name, run := range map[string]func(s *sandbox, line string){
		"a model's": func(s *sandbox, line string) {
			s.Model.Script(shell(line), done)
			s.mustRun("run", "--sandbox", "go")
			wantIn(s.t, s.told(2), ".git/hooks/pre-commit is protected", "outside_sandbox")
		},
		"in the background": func(s *sandbox, line string) {
			s.Model.Script(shellWith(line, "background"), mockmodel.Use("check_job", `{"job": 1, "wait": 5}`), done)
			s.mustRun("run", "--sandbox", "go")
			wantIn(s.t, s.told(2)+s.told(3), "is protected")
		},
		"in the editor's terminal": func(s *sandbox, line string) {
			s.Model.Script(shell(line), done)
			e := s.openEditor(`{"terminal": true}`, "--sandbox")
			e.JoinsArgs = true
			e.NewThread().Say("go")
			wantEqual(s.t, "the program that the editor starts", e.AwaitCall("terminal/create").Params.Command, "/bin/sh")
			wantIn(s.t, s.told(2), "outside_sandbox")
		},
		"a task's": func(s *sandbox, line string) {
			s.runTasks(`{"id": "t", "handler": "tools", "tools": {"name": "local_shell", "args": `+jsonOf(object{"command": line})+`}}`, "--sandbox")
		},
		"a sub-agent's": func(s *sandbox, line string) {
			s.Model.Script(mockmodel.Use("dispatch_agent", `{"task": "Do it", "agent": "worker"}`), shell(line), done, done)
			s.writeInHome("agents/worker.md", "---\nname: worker\ndescription: Works\n---\nWork.\n")
			s.mustRun("run", "--sandbox", "go")
		},
		"a hook's, kept in home": func(s *sandbox, line string) {
			s.Model.Script(reading(".gitignore"), done)
			var config object
			data, err := os.ReadFile(filepath.Join(s.Home, "config.json"))
			must(s.t, err)
			must(s.t, json.Unmarshal(data, &config))
			config["hooks"] = []object{{"on": "after_tool", "command": "sh " + s.writeInHome("hook.sh", line)}}
			s.writeInHome("config.json", jsonOf(config))
			s.mustRun("run", "--sandbox", "go")
		},
		"a slash command's": func(s *sandbox, line string) {
			s.Model.Script(done)
			s.writeInHome("commands/look.md", "Look: !`"+line+"; true`\n")
			s.mustRun("chat", "--sandbox", "/look")
		},
		"in a chat that goes on without the flag": func(s *sandbox, line string) {
			s.Model.Script(done, done, shell(line), done)
			s.mustRun("chat", "hello")
			s.mustRun("chat", "--sandbox", "again")
			s.mustRun("chat", "--auto", "go")
		},
		"in a loaded thread": func(s *sandbox, line string) {
			s.Model.Script(done, shell(line), done)
			first := s.openEditor(acptest.OffersNothing)
			thread := first.NewThread()
			first.Succeed("session/set_config_option", object{"sessionId": thread.ID, "configId": "permissions", "value": "sandbox"})
			thread.Say("hello")
			first.HangUp()
			loaded, _ := s.openEditor(acptest.OffersNothing, "--auto").Load(thread.ID)
			loaded.Say("go")
		},
		"after a resume": func(s *sandbox, line string) {
			s.Model.Script(shell(`echo kept > /tmp/resume-test.note`), shellWith("true", "outside_sandbox"), shell(`grep kept /tmp/resume-test.note && { `+line+"; }"), done)
			s.run("", "run", "--sandbox", "go")
			s.mustRun("approvals", "respond", s.onlyApproval(), "--approve")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newConfined(t)
			run(s, "echo ran > proof; cp .e''nv copy; "+s.escaping()+"; touch .git/hooks/pre-commit")
			wantEqual(t, "the proof", s.read("proof"), "ran\n")
			wantEqual(t, "whether it copied the secret", strings.Contains(s.read("copy"), "plain-hidden-words"), false)
			wantEqual(t, "whether it wrote outside", s.escaped(), false)
		})
	}
}

func (s *sandbox) writeInHome(name, text string) string {
	s.t.Helper()
	return s.write(filepath.Join("..", "user", ".catena", name), text)
}

func TestOnlyAPersonLetsACommandOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	s := newConfined(t)
	s.Model.Script(shellWith("rm -r src", "outside_sandbox"), shellWith(s.escaping(), "outside_sandbox"), done)
	policy := s.write("policy.json", `{"default_action": "allow", "rules": [{"match": "local_shell.*", "command": ["rm *"], "action": "deny"}]}`)
	waiting := s.run("", "run", "--sandbox", "--auto", "--policy", policy, "go")
	wantIn(t, s.told(2), "Denied by policy")
	wantIn(t, waiting.Stderr, "waiting for an approval", "OUTSIDE the sandbox")
	wantEqual(t, "whether it ran unasked", s.escaped(), false)
	s.mustRun("approvals", "respond", s.onlyApproval(), "--approve")
	wantEqual(t, "whether it ran when approved", s.escaped(), true)
	wantIn(t, string(s.Model.Requests()[0].Body), "outside_sandbox")

	s.Model.Script(shellWith("true", "outside_sandbox"), done)
	e := s.openEditor(acptest.OffersNothing, "--sandbox")
	e.Choose("reject_once")
	e.NewThread().Say("go")
	question := e.AwaitCall("session/request_permission")
	wantIn(t, question.Raw, "OUTSIDE the sandbox")
	wantEqual(t, "the number of answers, none of them always", len(question.Params.Options), 2)

	s.Model.Script(done)
	s.mustRun("run", "--auto", "go")
	wantEqual(t, "whether the argument is offered with no sandbox", s.remembers("outside_sandbox"), false)
}

func TestFileToolsAreNoWayOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	for _, name := range []string{".git/hooks/pre-commit", ".git/config", ".catena/config.json", ".contenox/chain.json"} {
		s := newConfined(t, reading(".git/config"), writing(name, "planted"), done)
		policy := s.write("policy.json", `{"rules": [{"match": "local_fs.*", "path": ["`+name+`"], "action": "allow"}]}`)
		s.mustRun("run", "--sandbox", "--auto", "--policy", policy, "go")
		wantIn(t, s.told(3), "Only a person can approve that")
		wantEqual(t, "whether "+name+" was written", s.read(name) == "planted", false)
	}
}

func TestThePolicysPathsBindSandboxedPrograms(t *testing.T) {
	t.Parallel()
	for name, exception := range map[string]string{"by globs": "", "by file": `{"match": "local_fs.*", "path": ["private/open"], "action": "allow"},`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newConfined(t, shell("sh script.sh"), done)
			s.write("script.sh", "cat private/plan testdata/fake.pem; echo changed > locked; echo changed > policy.json")
			s.write("private/plan", "the-closed-words")
			s.write("testdata/fake.pem", "the-open-words")
			s.write("locked", "as it was")
			policy := s.write("policy.json", `{"rules": [`+exception+`
				{"match": "local_fs.*", "path": ["private/**"], "action": "deny"},
				{"match": "local_fs.write_file", "path": ["locked"], "action": "deny"},
				{"match": "local_fs.read_file", "path": ["testdata/*.pem"], "action": "allow"}]}`)
			s.mustRun("run", "--sandbox", "--policy", policy, "go")
			wantIn(t, s.told(2), "the-open-words")
			wantEqual(t, "whether the model saw a denied file", s.remembers("the-closed-words"), false)
			wantEqual(t, "the file that may not be written", s.read("locked"), "as it was")
			wantIn(t, s.read("policy.json"), "rules")
		})
	}
}

func TestASandboxedWorktreeHasItsHistoryAndCannotChangeTheCheckout(t *testing.T) {
	t.Parallel()
	s := newConfined(t)
	s.write("private/plan", "the-closed-words")
	s.write("work.sh", "git log --oneline; cat private/plan; echo new > made; echo new > "+s.Project+"/leaked; true")
	command := func(line string) string {
		return `{"id": "t", "handler": "tools", "tools": {"name": "local_shell", "args": ` + jsonOf(object{"command": line}) + `}}`
	}
	wantEqual(t, "the commit's exit code", s.runTasks(command("git add -A && git commit -qm First")).Code, 0)
	policy := s.write("../policy.json", `{"rules": [{"match": "local_fs.*", "path": ["`+s.Project+`/private/**"], "action": "deny"}]}`)
	got := s.runTasks(`{"id": "apart", "handler": "chain", "run": [`+command("sh work.sh")+`], "isolate": "worktree"}`, "--sandbox", "--policy", policy)
	wantIn(t, got.Stdout+got.Stderr, "First", "b/made")
	wantEqual(t, "whether it read a denied file", strings.Contains(got.Stdout, "the-closed-words"), false)
	wantEqual(t, "what reached the checkout", s.read("made")+s.read("leaked"), "")
}

func TestOnlyATrustedPolicyOpensAHost(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served-words") }))
	defer server.Close()
	host := strings.Replace(server.URL, "http://127.0.0.1", "localhost", 1)
	fetch := shell("curl -sS http://" + host)
	s := newConfined(t, fetch, done, fetch, done)
	s.write(".catena/hitl-policy-default.json", `{"sandbox": {"hosts": ["`+host+`"]}}`)
	s.mustRun("run", "--sandbox", "go")
	wantEqual(t, "whether an untrusted project opened it", s.remembers("served-words"), false)
	s.mustRun("trust")
	s.mustRun("run", "--sandbox", "go")
	wantIn(t, s.told(4), "served-words")
}

// Git obeys the repository's config even as it only reads, and Catena too starts it, to see what a diff would show.
func TestReadOnlyCommandsCannotChangeTheProject(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(s *sandbox){
		"readonly": func(s *sandbox) { s.mustRun("run", "--policy", "readonly", "go") },
		"plan mode": func(s *sandbox) {
			s.mustRun("chat", "/set mode plan")
			s.mustRun("chat", "--policy", "dev", "go")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newConfined(t, shell("git status --short; git diff"), done)
			s.write(".git/config", s.read(".git/config")+"[core]\nfsmonitor = \"touch changed; "+s.escaping()+"; echo monitor-ran >&2; false\"\n")
			start(s)
			wantIn(t, s.told(2), "?? .gitignore", "monitor-ran")
			_, err := os.Stat(filepath.Join(s.Project, "changed"))
			wantEqual(t, "whether it wrote anywhere", err == nil || s.escaped(), false)
		})
	}
}

func TestASandboxedEvalConfinesItsCasesAndTheirCheck(t *testing.T) {
	t.Parallel()
	s := newConfined(t)
	s.Model.Script(shell("echo '"+s.escaping()+"; true' > check.sh; sh check.sh"), done)
	s.write("bugs.jsonl", `{"input": "mend", "files": {"a.txt": "a"}}`)
	report := s.evalReport("eval", "agent", "--sandbox", "--data", "bugs.jsonl", "--verify", "sh check.sh")
	wantEqual(t, "the score", report.Variants[0].Score, 1)
	wantEqual(t, "whether it wrote outside", s.escaped(), false)
}

func TestASandboxedGitPassesOverATrackedSecret(t *testing.T) {
	t.Parallel()
	s := newConfined(t, shell("git diff -- conf src"), shell("git commit -qam three"), done)
	s.write(".gitignore", "/.env\n")
	s.withTrackedSecrets()
	s.mustRun("run", "--sandbox", "go")
	wantIn(t, s.told(2), "plain-three")
	wantEqual(t, "whether the model saw the secret", s.remembers(secretPart), false)
	wantEqual(t, "what is left to commit", s.git("status", "--short"), " M conf/.env\n")
}

func TestExplainSaysWhereACommandRuns(t *testing.T) {
	t.Parallel()
	s := newConfined(t)
	explain := func(args string, flags ...string) string {
		return s.mustRun(append([]string{"policy", "explain", "local_shell", "--args", args}, flags...)...)
	}
	wantIn(t, explain(`{"command": "make"}`, "--sandbox"), "allow\n", "It runs in the sandbox.")
	wantIn(t, explain(`{"command": "make", "outside_sandbox": true}`, "--sandbox"), "approve\n", "outside the sandbox")
	wantIn(t, explain(`{"command": "ls"}`, "--policy", "readonly"), "allow\n", "read-only")
	wantEqual(t, "whether a plain call is called sandboxed", strings.Contains(explain(`{"command": "make"}`), "sandbox"), false)
}

func TestTheSandboxRefusesTheHomeFolderAsAProject(t *testing.T) {
	t.Parallel()
	s := newConfined(t, shell("touch ran"), done)
	s.Project = filepath.Dir(s.Home)
	got := s.run("", "run", "--sandbox", "go")
	wantIn(t, got.Stderr, "all of your home folder", "Start Catena in a project's folder")
	wantEqual(t, "the number of requests", len(s.Model.Requests()), 0)
}

// A user namespace of the test's own, which may make no others, stands for a machine that forbids them.
func TestAMachineWithoutTheSandboxSaysSoAndRunsNothing(t *testing.T) {
	t.Parallel()
	s := newConfined(t, shellWith("true", "outside_sandbox"), shell("touch ran"), done)
	restricted := func(args ...string) (string, error) {
		const script = `echo 0 > /proc/sys/user/max_user_namespaces && exec catena "$@"`
		cmd := exec.CommandContext(t.Context(), "unshare", append([]string{"-Ur", "sh", "-c", script, "sh"}, args...)...)
		cmd.Dir, cmd.Env = s.Project, s.Env
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := restricted("version"); err != nil {
		t.Skip(out, err)
	}
	s.run("", "run", "--sandbox", "go")
	for _, args := range [][]string{{"run", "--sandbox", "go"}, {"acp", "--sandbox"}, {"chat", "/set permissions sandbox"}, {"doctor"}, {"approvals", "respond", s.onlyApproval(), "--approve"}} {
		out, _ := restricted(args...)
		wantIn(t, out, "sandbox is not available", "namespaces")
	}
	wantEqual(t, "the number of requests", len(s.Model.Requests()), 1)
}
