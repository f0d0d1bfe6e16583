package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// A power cut cannot be staged, but the order of the system calls says what it would leave.
func TestTheStartOfACallIsSyncedBeforeItActs(t *testing.T) {
	t.Parallel()
	if err := exec.Command("strace", "-o", os.DevNull, "true").Run(); err != nil {
		t.Skipf("this needs strace: %v", err)
	}
	for acts, call := range map[string]string{
		"execve(": `"name": "local_shell", "args": {"command": "touch", "args": ["paid"]}`,
		"rename":  `"name": "local_fs", "tool_name": "write_file", "args": {"path": "paid", "content": "x"}`,
	} {
		s := newEmptySandbox(t)
		s.write("paid", "before")
		log := filepath.Join(t.TempDir(), "calls")
		traced := exec.Command("strace", "-f", "-y", "-e", "trace=pwrite64,fsync,fdatasync,execve,/^rename", "-o", log,
			"catena", "run", "--auto", "--chain", s.write("chain.json", `{"tasks": [{"id": "a", "handler": "tools", "tools": {`+call+`}}]}`))
		traced.Dir, traced.Env = s.Project, s.Env
		if output, err := traced.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		data, _ := os.ReadFile(log)
		lines := strings.Split(string(data), "\n")
		act := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, acts) && strings.Contains(line, `paid"`) })
		journal := slices.DeleteFunc(lines[:max(act, 0)], func(line string) bool { return !strings.Contains(line, "local.db-wal") })
		if len(journal) == 0 || !strings.Contains(journal[len(journal)-1], "sync(") {
			t.Errorf("before %s the journal is not synced: %q", acts, journal[max(len(journal)-3, 0):])
		}
	}
}

func TestARunKeepsItsTimeZone(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("noted"))
	const clock = `{{now:-0700 15:04}} {{now | date \"-0700 15:04:05\"}}`
	s.Env = append(s.Env, "TZ=Etc/GMT-14")
	s.runTasks(`{"id": "a", "handler": "prompt_to_string", "prompt_template": "`+clock+`", "next": "b"},
		{"id": "b", "handler": "ask", "next": "c"}, {"id": "c", "handler": "noop", "prompt_template": "`+clock+`"}`).expect(t, 3)
	s.Env = append(s.Env, "TZ=Etc/GMT+12")
	got := s.run("", "approvals", "respond", s.ids("approvals", "list")[0], "--answer", "yes")
	if got.expect(t, 0); strings.Count(got.Stdout, "+1400") != 2 {
		t.Errorf("the times are %q", got.Stdout)
	}
}
