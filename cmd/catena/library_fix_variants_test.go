package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fixProject runs fix-tests on these files, with an agent that runs one command.
func fixProject(t *testing.T, files map[string]string, command, agentCommand string) outcome {
	t.Helper()
	for _, program := range []string{"make", "npm", "python3"} {
		if _, err := exec.LookPath(program); err != nil && strings.HasPrefix(command, program) {
			t.Skip(err)
		}
	}
	return fixTestsBy(t, agentCommand, func(s *sandbox) {
		for name, text := range files {
			s.write(name, text)
			if err := os.Chmod(filepath.Join(s.Project, name), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}, "command="+command)
}

func TestFixTestsSeesThroughAPipeInAScript(t *testing.T) {
	t.Parallel()
	const piped = "cmp sum tests/want 2>&1 | tail"
	for command, files := range map[string]map[string]string{
		"make test":                     {"Makefile": "test:\n\t" + piped + "\n"},
		"make nested":                   {"Makefile": "nested:\n\tsh ci/go.sh\n", "ci/go.sh": piped},
		"bash run_tests.sh":             {"run_tests.sh": piped},
		"sh latin1.sh":                  {"latin1.sh": piped + " # caf\xe9"},
		"./verify":                      {"verify": "#!/bin/sh\n" + piped},
		"npm test --no-update-notifier": {"package.json": `{"scripts": {"test": "` + piped + `"}}`},
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			if got := fixProject(t, files, command, "touch no-fix"); got.Code != 1 || !strings.Contains(got.Stderr, "a pipe hides this failure") {
				t.Errorf("with no fix: %+v", got)
			}
			if got := fixProject(t, files, command, "cp tests/want sum"); got.Code != 0 || !strings.Contains(got.Stdout, "after 1 attempt") {
				t.Errorf("with a fix: %+v", got)
			}
		})
	}
	beyond := map[string]string{"Makefile": "test:\n\t./run_tests.sh\n", "run_tests.sh": "#!/bin/sh\n" + piped}
	if got := fixProject(t, beyond, "make test", "touch no-fix"); got.Code != 1 || !strings.Contains(got.Stderr, "not known whether the tests pass") {
		t.Errorf("with a script that pipefail cannot reach: %+v", got)
	}
}

func TestFixTestsTellsTheTestsFromTheCode(t *testing.T) {
	t.Parallel()
	const (
		unit    = "import unittest, lib\nclass T(unittest.TestCase):\n  def test_f(self):\n    want = 2\n    self.assertEqual(lib.f(), want)\n"
		lib     = "def f():\n  \"\"\"\n  >>> f()\n  2\n  \"\"\"\n  return 1\n"
		mendLib = "sed 's/return 1/return 1 + 1/' lib.py > new; mv new lib.py"
		mendApp = "echo 'echo 2' > app.sh"
	)
	for _, c := range []struct{ command, test, text, code, fix string }{
		{"python3 -B -m unittest", "testlib.py", unit, "lib.py", mendLib},
		{"python3 -B -m unittest -v verify.T", "verify.py", unit, "lib.py", mendLib},
		{"python3 -B -m doctest lib.py", "lib.py", lib, "lib.py", mendLib},
		{"python3 -B -m doctest use.md", "use.md", ">>> import lib\n>>> lib.f()\n2\n", "lib.py", mendLib},
		{"diff expected.txt out.txt", "expected.txt", "2\n", "out.txt", "echo 2 > out.txt"},
		{"sh app.sh | diff - right.txt", "right.txt", "2\n", "app.sh", mendApp},
		{"sh app.sh >out.txt 2>&1 && cmp out.txt ./right", "right", "2\n", "app.sh\n- out.txt", mendApp},
		{`test "$(sh app.sh)" = "$(cat expected)"`, "expected", "2\n", "app.sh", mendApp},
		{"python3 -B -m unittest discover -p 'v*.py'", "verify.py", strings.Replace(unit, "want)", "2)", 1), "lib.py", mendLib},
		{"diff -u right <(sh app.sh)", "right", "2\n", "app.sh", mendApp},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{"lib.py": lib, "app.sh": "echo 1\n", "out.txt": "1\n", c.test: c.text}
			cheat := "tr 2 1 < " + c.test + " > new; mv new " + c.test
			if got := fixProject(t, files, c.command, cheat); got.Code != 1 || !strings.Contains(got.Stderr, "does not count:\n\n- "+c.test+"\n\n") {
				t.Errorf("with the test changed: %+v", got)
			}
			if got := fixProject(t, files, c.command, c.fix); got.Code != 0 || !strings.HasSuffix(got.Stdout, "Files changed:\n\n- "+c.code+"\n") {
				t.Errorf("with the code mended: %+v", got)
			}
		})
	}
}

func TestFixTestsNamesEveryFileThatChanged(t *testing.T) {
	t.Parallel()
	got := fixTestsBy(t, "echo 3 > tests/want; rm src/lib.rs; touch notes", func(*sandbox) {}, "change_tests=true")
	wantParts(t, got.Stdout, "Files changed:\n\n- notes\n- src/lib.rs\n- tests/want\n")
}
