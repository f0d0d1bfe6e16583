package files

import (
	"os"
	"strings"
	"testing"
)

func TestAnApprovalHoldsForTheFileThatWasShown(t *testing.T) {
	const edit, sed = `{"path":"f","old_string":"old","new_string":"new"}`, `{"path":"f","pattern":"old","replacement":"new"}`
	filler := strings.Repeat("filler\n", 10_000) // more than a change shows
	for name, c := range map[string]struct{ tool, args, shown, later string }{
		"write":        {"write_file", overwriteF, "old\n", "old\nmine\n"},
		"edit":         {"edit_file", edit, "old\n", "old\nmine\n"},
		"far away":     {"sed", sed, "old\n" + filler, "old\n" + filler + "mine\n"},
		"line endings": {"write_file", overwriteF, "old\n", "old\r\n"},
		"appeared":     {"write_file", overwriteF, "", "mine\n"},
		"vanished":     {"write_file", overwriteF, "old\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t).asTask()
			set := func(text string) {
				if p.put("f", text); text == "" {
					p.must(os.Remove(p.path("f")))
				}
			}
			set(c.shown)
			p.env.Approved.Change = p.preview(c.tool, c.args)
			set(c.later)
			p.fails(c.tool, c.args, "has changed since this change was shown")
			if got, _ := os.ReadFile(p.path("f")); string(got) != c.later {
				t.Errorf("the file holds %.20q", got)
			}
			set(c.shown)
			p.ok(c.tool, c.args)
		})
	}
}

func TestAnApprovalOfFormatVersion1IsHeldToItsText(t *testing.T) {
	p := newProject(t, "f", "old\n")
	p.ok("read_file", `{"path":"f"}`)
	change := p.preview("write_file", overwriteF)
	change.Basis, p.history[0].Whole, p.env.Approved.Change = "", false, change
	p.put("f", "old\nmine\n")
	p.fails("write_file", overwriteF, "has changed since")
	p.must(os.Remove(p.path("f")))
	p.fails("write_file", overwriteF, "has changed since")
	p.put("f", "old\n")
	p.ok("write_file", overwriteF)
}

func TestTypingInTheEditorVoidsAnApproval(t *testing.T) {
	p := newProject(t, "f", "old\n").asTask()
	e := p.openEditor()
	p.env.Approved.Change = p.preview("write_file", overwriteF)
	e.buffers[p.path("f")] = "old\nunsaved\n"
	p.fails("write_file", overwriteF, "has changed since")
	if len(e.writes) > 0 {
		t.Errorf("the editor wrote %q", e.writes)
	}
}

func TestOnlyAPersonLetsAFileGoWithoutACopy(t *testing.T) {
	p := newProject(t, "f", "old\n").asTask()
	p.env.Unkept = func(string) string { return "it is too large" }
	p.fails("write_file", overwriteF, "it is too large, and nobody was asked")
	p.ok("edit_file", `{"path":"f","old_string":"old","new_string":"older"}`)
	p.ok("write_file", `{"path":"g","content":""}`)
	p.env.Approved.Change = p.preview("write_file", overwriteF)
	if got := p.env.Approved.Change.Unkept; got != "it is too large" {
		t.Errorf("the change says %q", got)
	}
	p.ok("write_file", overwriteF)
}

func TestTheQuestionAboutAVeryLargeFileHoldsOnlyItsStart(t *testing.T) {
	p := newProject(t, "f", strings.Repeat("filler.\n", 10_000)).asTask()
	p.env.Unkept = func(string) string { return "it is too large" }
	want := strings.Repeat("filler.\n", 64) + "[Truncated: 79488 more bytes are replaced too.]\n"
	if got := *p.preview("write_file", overwriteF).Old; got != want {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-60:])
	}
}
