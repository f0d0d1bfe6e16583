//go:build unix

package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPipefailReachesScriptsAndRecipes(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"piped":        "#!/bin/sh\n$PART | cat\n",
		"stops":        "#!/bin/sh -e\n$PART | cat\ntrue\n",
		"strict":       "set -eu\nbash lax\n",
		"lax":          "false\necho $UNSET\n$PART | cat\n",
		"Makefile":     "SHELL = /bin/sh\ntest:\n\t$$PART | cat\nnested:\n\tsh piped\n",
		"package.json": `{"scripts": {"test": "$PART | cat"}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range []string{"bash piped", "sh piped", "/bin/sh piped", "X=1 './piped' a", "./stops", "bash strict", "make test", "make -j2 nested", "npm test"} {
		t.Run(line, func(t *testing.T) {
			if program, _, _ := strings.Cut(line, " "); program == "make" || program == "npm" {
				if _, err := exec.LookPath(program); err != nil {
					t.Skip(err)
				}
			}
			script, err := withPipefailBelow(line)
			if err != nil {
				t.Fatal(err)
			}
			for part, passes := range map[string]bool{"true": true, "false": false} {
				cmd := exec.CommandContext(t.Context(), findShell(), "-c", script)
				cmd.Dir = dir
				cmd.Env = append(cmd.Environ(), "PART="+part, "HOME="+t.TempDir(), "npm_config_update_notifier=false")
				if out, err := cmd.CombinedOutput(); (err == nil) != passes {
					t.Errorf("with %s in the pipe: %v\n%s", part, err, out)
				}
			}
		})
	}
}
