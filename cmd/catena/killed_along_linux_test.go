package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func descendants(pid int) (found []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(word)
			found = append(append(found, child), descendants(child)...)
		}
	}
	return found
}

// The worst order is tried: Catena gets its signal only once it has seen the command end.
func TestACommandKilledAlongWithCatenaHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prelude string
		signal  syscall.Signal
	}{
		"terminated":           {"", syscall.SIGTERM},
		"killed":               {"", syscall.SIGKILL},
		"reported by a shell":  {"trap 'exit 143' TERM; ", syscall.SIGTERM},
		"trapped as a success": {"trap 'exit 0' TERM; ", syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			chain := fmt.Sprintf(`{"id": "c", "tasks": [{"id": "build", "handler": "tools", "output_template": "{{.exit_code}}",
				"tools": {"name": "local_shell", "args": {"command": %q}}}]}`, c.prelude+"sleep 600 & echo $$ >pid; wait")
			run := s.command("run", "--auto", "--chain", s.write("c.json", chain))
			if err := run.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the command began", func() bool { return strings.HasSuffix(s.read("pid"), "\n") })
			for _, pid := range descendants(run.Process.Pid) {
				_ = syscall.Kill(pid, c.signal) // it may have ended
			}
			shell, _ := strconv.Atoi(strings.TrimSpace(s.read("pid")))
			eventually(t, "the command was reaped", func() bool { return syscall.Kill(shell, 0) != nil })
			_ = run.Process.Signal(c.signal)
			if run.Wait() == nil {
				t.Fatal("the run succeeded")
			}
			s.run("", "resume", "--last").expect(t, 3, "may already have acted")
		})
	}
}
