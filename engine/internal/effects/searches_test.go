package effects

import (
	"strings"
	"testing"

	"github.com/catena/catena/policies"
)

func TestAnAllowedSearchAsksIfItWouldReadASecret(t *testing.T) {
	box := toolboxUnder(t, `{"rules": [{"command": ["grep *", "rg *"], "action": "allow"}, {"match": "local_fs.*", "path": ["notes.txt"], "action": "deny"}]}`)
	verdictOn := func(line string) policies.Decision {
		return box.Verdict(t.Context(), "", toolCall("local_shell.local_shell", "command", line)).Decision
	}
	for _, line := range []string{"grep -r KEY src", "grep -R --null KEY src", "grep -rn --include='*.go' KEY .", "grep KEY src/a.go", "rg --files"} {
		if d := verdictOn(line); d.Action != policies.Allow {
			t.Errorf("%s: %+v", line, d)
		}
	}
	for _, line := range []string{"grep -r KEY", "grep -R --null KEY .", "rg --hidden KEY", "rg KEY"} {
		if d := verdictOn(line); d.Action != policies.Approve || !d.PersonOnly || !strings.Contains(d.Reason, "notes.txt") {
			t.Errorf("%s: %+v", line, d)
		}
	}

	box = toolboxUnder(t, `{"default_action": "allow"}`)
	verdict := box.Verdict(t.Context(), "", toolCall("local_shell.local_shell", "command", "grep -r KEY"))
	if d := verdict.Decision; d.Action != policies.Approve || d.PersonOnly || !strings.Contains(d.Reason, ".env") || len(verdict.Always) != 1 {
		t.Errorf("%+v", verdict)
	}
}

func TestEachWayToShowAFoldersFilesIsASearch(t *testing.T) {
	box := toolboxUnder(t, `{"rules": [{"command": ["grep *", "diff *", "git *"], "action": "allow"}]}`)
	for want, lines := range map[policies.Action][]string{
		policies.Approve: {
			"grep -d recurse KEY .", "grep -d rec KEY", "grep --dir=recurse KEY", "grep --recur KEY .", "grep -rZ -A 3 KEY",
			"diff -rN . src", "diff -N src .", "diff --from-file=. src", "git diff --no-index src .", "git -C src diff --no-index . ..",
		},
		policies.Allow: {"grep -d skip KEY .", "grep -d recurse KEY src", "grep -rZ -e KEY src", "diff -r src src", "diff -rq . src", "git diff --no-index src src", "git diff ."},
	} {
		for _, line := range lines {
			if d := box.Verdict(t.Context(), "", toolCall("local_shell.local_shell", "command", line)).Decision; d.Action != want {
				t.Errorf("%s: %+v", line, d)
			}
		}
	}
}
