package files

import (
	"os"
	"testing"
)

func TestATildeIsTheHomeFolderAndNeverAName(t *testing.T) {
	p := newProject(t, "project/a", "")
	t.Setenv("HOME", p.env.Root)
	t.Setenv("USERPROFILE", p.env.Root)
	p.env.Root, p.env.Dir = p.path("project"), p.path("project")
	for path, want := range map[string]string{
		"~/notes": "leads outside", "~": "leads outside", "~root/notes": "only ~/ is expanded", "~root": "only ~/ is expanded",
		"./~/notes": "named ~", "sub/~/notes": "named ~", "$HOME/notes": "named $HOME",
	} {
		p.fails("write_file", `{"path":"`+path+`","content":""}`, want)
	}
	p.ok("write_file", `{"path":"~/project/b","content":""}`)
	p.ok("write_file", `{"path":"~$report.docx","content":""}`)
	p.gives("list_dir", `{"path":"~/project"}`, "a\nb\n~$report.docx")
}

func TestAProjectThatHasGoneIsNotMadeAgain(t *testing.T) {
	p := newProject(t)
	p.must(os.Remove(p.env.Root))
	p.fails("write_file", `{"path":"sub/f","content":""}`, "the project's folder "+p.env.Root+" is gone")
	if !isMissing(p.env.Root) {
		t.Error("it is there again")
	}
}
