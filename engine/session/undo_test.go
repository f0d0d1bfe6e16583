package session_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
)

// stepwise makes the calls that a prompt spells out, one a line and one a round.
func stepwise(q request) reply {
	done := 0
	for i := len(q.Messages) - 1; q.Messages[i].Role != "user"; i-- {
		if q.Messages[i].Role == "tool" {
			done++
		}
	}
	if lines := strings.Split(q.prompt(), "\n"); done < len(lines) && strings.Contains(lines[done], " {") {
		tool, args, _ := strings.Cut(lines[done], " ")
		return use(tool, args)
	}
	return reply{text: "done"}
}

func editing(name, from, to string) string {
	return fmt.Sprintf("local_fs_read_file {\"path\":%q,\"end_line\":1}\nlocal_fs_edit_file {\"path\":%[1]q,\"old_string\":%q,\"new_string\":%q}\n", name, from, to)
}

func creating(name string) string {
	return fmt.Sprintf("local_fs_write_file {\"path\":%q,\"content\":\"new \"}\n", name)
}

func (r *rig) wantBytes(name, want string) {
	r.Helper()
	if got := r.read(name); got != want {
		r.Errorf("%s holds %.80q, want %.80q", name, got, want)
	}
}

func TestUndoRestoresATurnAfterARestartAndTellsTheModel(t *testing.T) {
	r := newRig(t, stepwise)
	const script, legacy = "\uFEFFone \r\ntwo", "caf\xe9 one\n"
	path := r.write("run.sh", script)
	r.check(os.Chmod(path, 0o750))
	before, err := os.Stat(path)
	r.check(err)
	r.write("legacy", legacy)
	r.write("mine", "one\n")
	s, home := r.open("", session.Options{Auto: true})
	r.say(s, editing("run.sh", "one", "1")+editing("run.sh", "two", "2")+creating("a/b/x")+creating("a/y")+
		editing("mine", "one", "1")+dispatch(editing("legacy", "one", "1")))
	r.wantBytes("run.sh", "\uFEFF1 \r\n2")
	r.wantBytes("legacy", "caf\xe9 1\n")
	r.write("mine", "1\r\n")
	r.check(os.Chmod(path, 0o600))
	r.say(s, "/btw why?")
	r.say(s, "/help")
	r.check(home.Close())

	s, _ = r.open(s.ID(), session.Options{})
	wantText(t, r.say(s, "/undo").Text, "`run.sh`: restored", "`legacy`: restored", "`a/b/x`: removed", "`mine`: left as it is, because it has changed since")
	r.wantBytes("run.sh", script)
	r.wantBytes("legacy", legacy)
	r.wantBytes("mine", "1\r\n")
	if after, err := os.Stat(path); err != nil || after.Mode() != before.Mode() {
		t.Errorf("the mode is not %v again: %v", before.Mode(), err)
	}
	if _, err := os.Stat(filepath.Join(r.dir, "a")); err == nil {
		t.Error("the new folder is still there")
	}
	r.taken()
	if r.say(s, "go on"); !r.taken()[0].mentions("`run.sh`: restored") {
		t.Error("the model was not told")
	}
}

func TestEachUndoGoesBackOneTurnAndAnnouncesTheNext(t *testing.T) {
	r := newRig(t, stepwise)
	r.write("f", "one")
	s, _ := r.open("", session.Options{Auto: true})
	wantText(t, r.say(s, "/undo").Text, "nothing left")
	for _, prompt := range []string{editing("f", "one", "two"), "thanks", editing("f", "two", "three"), "thanks"} {
		r.say(s, prompt)
	}
	for _, step := range [][2]string{{"changed nothing.\n\nAnother `/undo`", "three"}, {"restored\n\nAnother `/undo`", "two"}, {"restored", "one"}, {"nothing left", "one"}} {
		wantText(t, r.say(s, "/undo").Text, step[0])
		r.wantBytes("f", step[1])
	}
}

func TestUndoNamesAFileThatWasTooLargeToKeep(t *testing.T) {
	r := newRig(t, stepwise)
	filler := strings.Repeat("filler\n", 9<<20/7)
	r.write("big", "one\n"+filler)
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, editing("big", "one", "1"))
	wantText(t, r.say(s, "/undo").Text, "`big`: left as it is", "too large")
	r.wantBytes("big", "1\n"+filler)
}

// A tidyEditor holds unsaved text, hides line endings and tidies as it saves.
type tidyEditor struct {
	unsaved map[string]string // by base name
	writes  int
}

func (e *tidyEditor) ReadFile(_ context.Context, path string) (string, error) {
	if text, ok := e.unsaved[filepath.Base(path)]; ok {
		return text, nil
	}
	data, _ := os.ReadFile(path)
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

func (e *tidyEditor) WriteFile(_ context.Context, path, text string) error {
	e.writes++
	delete(e.unsaved, filepath.Base(path))
	return os.WriteFile(path, []byte(strings.TrimSpace(text)+"\n"), 0o600)
}

func TestUndoGoesThroughTheEditor(t *testing.T) {
	r := newRig(t, stepwise)
	editor := &tidyEditor{unsaved: map[string]string{"draft": "one, unsaved\n"}}
	for _, name := range []string{"untidy", "draft", "typed"} {
		r.write(name, "one\r\nend  ")
	}
	s, _ := r.open("", session.Options{Auto: true, Workspace: func(string) tools.Workspace { return tools.Workspace{Reader: editor, Writer: editor} }})
	r.say(s, editing("untidy", "one", "1")+editing("draft", "one", "1")+editing("typed", "one", "1")+creating("new"))
	editor.unsaved["typed"], editor.writes = "my own words", 0
	wantText(t, r.say(s, "/undo").Text, "`typed`: left as it is", "`new`: removed")
	r.wantBytes("untidy", "one\r\nend  ")
	r.wantBytes("draft", "one, unsaved\n")
	if editor.writes != 2 || editor.unsaved["typed"] == "" {
		t.Errorf("after %d writes the editor holds %q", editor.writes, editor.unsaved)
	}
}
