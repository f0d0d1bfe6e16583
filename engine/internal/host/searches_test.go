package host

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
