package effects

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/catena/catena/policies"
)

func TestAProgramThatIsNotTrustedLosesItsAllow(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the programs are shell scripts")
	}
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const script = "#!/bin/sh\n"
	install := func(name, text string) string {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	good, changed, outside := install("bin/good", script), install("bin/changed", script+"true\n"), install("binary/outside", script)
	install("bin/unlisted", script)
	for link, target := range map[string]string{"bin/leaves": outside, "binary/enters": good} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", top+"/binary:"+top+"/bin")
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(script)))
	box := toolboxUnder(t, fmt.Sprintf(`{"default_action": "allow", "rules": [{"command": ["unlisted -f"], "action": "deny"}],
		"trusted_binaries": {"dirs": [%q], "hashes": {%q: %q, %q: %[3]q, %[5]q: %[3]q}}}`, top+"/bin", good, sum, changed, outside))
	box.Judge = true
	judge := func(line string, want policies.Action, why string) {
		t.Helper()
		verdict := box.Verdict(t.Context(), "", toolCall("local_shell.local_shell", "command", line))
		if d := verdict.Decision; d.Action != want || !strings.Contains(d.Reason, why) || verdict.Always != nil || verdict.Judgeable {
			t.Errorf("%s: %+v", line, verdict)
		}
	}
	for _, line := range []string{"good", "enters", good, "cd src && echo a | good"} {
		judge(line, policies.Allow, "")
	}
	for line, why := range map[string]string{
		"changed": "not the listed one", "good; unlisted": `no entry in "hashes"`, "outside": `none of the "dirs"`, "leaves": `none of the "dirs"`,
		"missing": "not on PATH", "PATH=. good": "sets PATH", "exec outside": `none of the "dirs"`, "good $(changed)": "not the listed one",
	} {
		judge(line, policies.Approve, why)
	}
	judge("unlisted -f", policies.Deny, "")

	install("binary/good", script)
	judge("good", policies.Approve, `none of the "dirs"`)
	t.Setenv("PATH", ".:"+top+"/bin")
	judge("good", policies.Approve, "relative folder")
}
