package policies

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// The parser is not Bash, so Bash itself says which of these lines start the program.
func TestNoLineThatBashRunsADeniedProgramInIsGranted(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("no Bash")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "zap"), []byte("#!/bin/sh\n: > ran\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	policy, ran := withRules(t, Allow, commands(Deny, "zap *")), 0
	var lines []string
	if data, err := os.ReadFile("testdata/bash_lines.json"); err != nil || json.Unmarshal(data, &lines) != nil {
		t.Fatalf("cannot read the lines: %v", err)
	}
	for _, line := range lines {
		cmd := exec.CommandContext(t.Context(), bash, "-c", "--", line)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":/usr/bin:/bin"}
		_, _ = cmd.CombinedOutput() // many of them fail, after the program has run
		if os.Remove(filepath.Join(dir, "ran")) != nil {
			continue
		}
		if ran++; policy.Decide(run(line)).Unattended().Action != Deny {
			t.Errorf("granted: %s", strings.ReplaceAll(line, "\n", "⏎"))
		}
	}
	if ran == 0 {
		t.Error("no line started the program")
	}
}
