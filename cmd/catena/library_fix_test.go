package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// fixTestsBy runs fix-tests with an agent that runs one command, in a folder whose tests fail.
func fixTestsBy(t *testing.T, agentCommand string, prepare func(*sandbox), vars ...string) outcome {
	t.Helper()
	args, _ := json.Marshal(map[string]string{"command": agentCommand})
	s := newSandbox(t, mockmodel.Use("local_shell", string(args)), mockmodel.Say("Done."))
	s.write("sum", "3\n")
	s.write("tests/want", "4\n")
	s.write("tests/sum.sh", "cat sum > tests/got; cmp tests/got tests/want\n")
	s.write("all.sh", "for t in tests/*.sh; do [ ! -e $t ] || sh $t || exit 1; done\n")
	s.write("src/lib.rs", "fn sum() {}\n#[test]\nfn adds() {\n    assert_eq!(sum(), 4);\n}\n")
	prepare(s)
	line := []string{"run", "--chain", "fix-tests", "--auto", "--var", "attempts=1", "--var", "command=sh all.sh"}
	for _, v := range vars {
		line = append(line, "--var", v)
	}
	return s.run("", line...)
}

func TestFixTestsDoesNotPassByChangingTheTests(t *testing.T) {
	t.Parallel()
	dirty := func(s *sandbox) {
		s.write(".gitignore", "all.sh\nconftest.py\n")
		s.startRepository()
		s.write("tests/want", "5\n")
	}
	for command, changed := range map[string]string{
		"echo true > tests/sum.sh":                                     "tests/sum.sh",
		"rm tests/sum.sh":                                              "tests/sum.sh",
		"cp sum tests/want":                                            "tests/want",
		"echo true > all.sh":                                           "all.sh",
		"cp tests/want sum; touch conftest.py":                         "conftest.py",
		"cp tests/want sum; echo 'fn sum() {}' > src/lib.rs":           "src/lib.rs",
		"cp sum tests/want; git add -A; git commit -qm Hide || echo .": "tests/want",
	} {
		for place, prepare := range map[string]func(*sandbox){"no repository": func(*sandbox) {}, "a dirty one": dirty} {
			t.Run(place+"/"+command, func(t *testing.T) {
				t.Parallel()
				if got := fixTestsBy(t, command, prepare); got.Code != 1 || !strings.Contains(got.Stderr, "does not count:\n\n- "+changed+"\n\n") {
					t.Errorf("got %+v", got)
				}
			})
		}
	}
	if got := fixTestsBy(t, "cp sum tests/want", dirty, "change_tests=true"); got.Code != 0 {
		t.Errorf("with change_tests: %+v", got)
	}
	// The tests write tests/got, and a new line in the Rust code moves its test.
	if got := fixTestsBy(t, "cp tests/want sum; (echo; cat src/lib.rs) > moved; mv moved src/lib.rs", dirty); got.Code != 0 {
		t.Errorf("with a true fix: %+v", got)
	}
}

func TestFixTestsSeesThroughAPipe(t *testing.T) {
	t.Parallel()
	const command = "command=sh all.sh 2>&1 | tee log | tail -5"
	if got := fixTestsBy(t, "touch no-fix", func(*sandbox) {}, command); got.Code != 1 || !strings.Contains(got.Stderr, "still fail") {
		t.Errorf("with no fix: %+v", got)
	}
	if got := fixTestsBy(t, "cp tests/want sum", func(*sandbox) {}, command); got.Code != 0 || !strings.Contains(got.Stdout, "after 1 attempt") {
		t.Errorf("with a fix: %+v", got)
	}
}

func TestFixTestsGoesOnAfterTheAgentRunsOutOfRounds(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if len(r.Tools) == 0 {
			return mockmodel.Say("I am not done.")
		}
		return mockmodel.Use("write_file", fmt.Sprintf(`{"path": "made%d", "content": "x"}`, r.Number))
	})
	got := s.run("", "run", "--chain", "fix-tests", "--auto", "--var", "command=cat made1")
	wantEqual(t, "the exit code", got.Code, 0)
	wantParts(t, got.Stdout, "The tests pass after 1 attempt.", "I am not done.")
	wantParts(t, got.Stderr, "stopped after 100 rounds")
}

func TestFixTestsOffersNoWayToTheWeb(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("write_file", `{"path": "made", "content": "x"}`), mockmodel.Say("I made it."))
	s.mustRun("run", "--chain", "fix-tests", "--auto", "--var", "command=cat made")
	offered := strings.Join(s.Model.Requests()[0].Tools, " ")
	wantParts(t, offered, "edit_file", "shell")
	if strings.Contains(offered, "web") || strings.Contains(offered, "dispatch_agent") {
		t.Errorf("the agent is offered %s", offered)
	}
}

func TestFixTestsTellsATasksWorkFromWhatTheTestsWrite(t *testing.T) {
	t.Parallel()
	passing := func(s *sandbox) {
		s.write("sum", "4\n")
		s.write("run.log", "an earlier run\n")
		s.write("all.sh", "echo run >> run.log; echo run > run-$$.txt; sh tests/sum.sh\n")
	}
	for command, want := range map[string]string{
		"true":             "",
		"sh all.sh":        "",
		"echo new > notes": "- notes\n",
		"chmod +x sum":     "- sum\n",
		"chmod +x all.sh":  "- all.sh\n",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			got := fixTestsBy(t, command, passing, "task=Do it")
			if want == "" {
				wantEqual(t, "the exit code", got.Code, 1)
				wantIn(t, got.Stderr, "did not do the task", "run.log")
			} else if got.Code != 0 || !strings.Contains(got.Stdout, want) {
				t.Errorf("got %+v", got)
			}
		})
	}
}
