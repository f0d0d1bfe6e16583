package session_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/session"
)

const threeFiles = `diff --git a/old/run.sh b/new/run.sh
old mode 100755
new mode 100644
similarity index 100%
rename from old/run.sh
rename to new/run.sh
diff --git a/notes b/notes
--- a/notes
+++ b/notes
@@ -1 +1 @@
-one
+two
`

func openPatching(r *rig, id string) (*session.Session, *session.Home) {
	chain := r.write("apply.json", `{"tasks": [{"id": "apply", "handler": "tools",
		"tools": {"name": "local_fs", "tool_name": "apply_patch", "args_expr": "{diff: text(input)}"}}]}`)
	return r.open(id, session.Options{Auto: true, Chain: chain})
}

func TestOneUndoTakesBackADiffAfterARestart(t *testing.T) {
	r := newRig(t, stepwise)
	r.putFile(r.dir, "old/run.sh", "true\n")
	script := filepath.Join(r.dir, "old", "run.sh")
	r.check(os.Chmod(script, 0o750))
	r.write("notes", "one\n")
	s, home := openPatching(r, "")
	r.say(s, threeFiles)
	r.wantBytes("new/run.sh", "true\n")
	r.wantBytes("notes", "two\n")
	r.check(home.Close())

	s, _ = openPatching(r, s.ID())
	wantText(t, r.say(s, "/undo").Text, "`old/run.sh`: restored", "`new/run.sh`: removed", "`notes`: restored")
	r.wantBytes("notes", "one\n")
	if info, err := os.Stat(script); err != nil || info.Mode().Perm()&0o100 == 0 {
		t.Errorf("the script is not back as it was: %v", err)
	}
	if _, err := os.Stat(filepath.Join(r.dir, "new")); err == nil {
		t.Error("the new folder is still there")
	}
}

func TestAHookForWritesHearsOfEachFileOfADiff(t *testing.T) {
	r := newRig(t, stepwise)
	r.putFile(r.dir, "old/run.sh", "true\n")
	r.write("notes", "one\n")
	r.setHooks(`{"on": "before_tool", "match": "write_file", "command": "grep -o '\"path\":\"[^\"]*' >> heard"}`)
	s, _ := openPatching(r, "")
	r.say(s, threeFiles)
	if heard := r.read("heard"); strings.Count(heard, "/run.sh\n") != 2 || strings.Count(heard, "/notes\n") != 1 {
		t.Errorf("the hook heard of\n%s", heard)
	}
}
