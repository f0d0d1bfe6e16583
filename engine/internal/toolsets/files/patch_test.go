package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func diffArgs(parts ...string) string {
	args, _ := json.Marshal(map[string]string{"diff": strings.Join(parts, "")})
	return string(args)
}

func changing(name, before, after string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1 +1 @@\n-%s\n+%s\n", name, before, after)
}

func adding(name, line string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%s\n", name, line)
}

func deleting(name, line string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\ndeleted file mode 100644\n--- a/%[1]s\n+++ /dev/null\n@@ -1 +0,0 @@\n-%s\n", name, line)
}

func linking(name, target string) string {
	return strings.Replace(adding(name, target), "100644", "120000", 1) + "\\ No newline at end of file\n"
}

// snapshot describes each file, link and folder of the project, by name.
func (p *project) snapshot() map[string]string {
	all := map[string]string{}
	p.must(filepath.WalkDir(p.env.Root, func(path string, d fs.DirEntry, err error) error {
		name := relative(p.env.Root, path)
		if target, isLink := readLink(path); isLink {
			all[name] = "link to " + target.raw
		} else if err == nil && d.IsDir() {
			all[name] = "folder"
		} else {
			data, _ := os.ReadFile(path)
			all[name] = fmt.Sprintf("runs: %v, %q", modeOf(path)&0o100 != 0, data)
		}
		return err
	}))
	return all
}

func (p *project) isAs(want map[string]string, when string) {
	p.Helper()
	got := p.snapshot()
	names := maps.Clone(got)
	maps.Copy(names, want)
	for name := range names {
		if got[name] != want[name] {
			p.Errorf("%s, %q is %.200s; want %.200s", when, name, got[name], want[name])
		}
	}
}

// keepChanges stands in for the journal. It gives the function that undoes all the writes since.
func (p *project) keepChanges() (undo func()) {
	var changes []tools.FileChange
	p.env.Changing = func(change tools.FileChange) error {
		changes = append(changes, change)
		return nil
	}
	return func() {
		for _, change := range slices.Backward(changes) {
			_, err := Restore(p.Context(), *p.env, change.Path, *change.Before, []string{change.From, change.After})
			p.must(err)
		}
	}
}

func TestAPatchThatCannotApplyChangesNothing(t *testing.T) {
	const twice = "--- a/twice\n+++ b/twice\n@@ -9,3 +9,3 @@\n a\n-b\n+B\n c\n"
	const binary = "diff --git a/b b/b\nindex 1234567..89abcde 100644\n"
	for want, bad := range map[string]string{
		"b: hunk 1 of 1 (@@ -1,1) does not match":    changing("b", "other", "2"),
		"b: hunk 2 of 2 (@@ -5,1) does not match":    changing("b", "b", "2") + "@@ -5 +5 @@\n-x\n+y\n",
		"b: it has changed since the diff was made":  "diff --git a/b b/b\nindex e69de29..587be6b 100644\n--- a/b\n+++ b/b\n@@ -0,0 +1 @@\n+x\n",
		"matches at both line 1 and line 4":          twice,
		"b: it exists already":                       adding("b", "b"),
		"none: it does not exist":                    deleting("none", "b"),
		"twice: it holds more than the diff deletes": deleting("twice", "a"),
		"alias: it is a link in only one":            deleting("alias", "b"),
		"../x is not a path within":                  adding("../x", "x"),
		"/tmp/x is not a path within":                "--- /dev/null\n+++ /tmp/x\n@@ -0,0 +1 @@\n+x\n",
		"out/x: ./out leads outside":                 adding("out/x", "x"),
		"the link up: ":                              linking("up", "../elsewhere"),
		"l/x lies under l":                           linking("l", ".git") + adding("l/x", "x"),
		"alias and b are the same file":              changing("alias", "b", "1") + changing("b", "1", "2"),
		"something named ~":                          adding("~/x", "x"),
		"past the lines that its hunk's header":      changing("b", "b", "2") + "+3\n",
		"miscounts lines":                            "--- a/b\n+++ b/b\n@@ -1,5 +1,5 @@\n-b\n+2\n",
		"ends within its last hunk":                  "--- a/b\n+++ b/b\n@@ -1,2 +1,2 @@\n-b\n+2\n",
		"no hunks, so it was cut short":              binary,
		"make it with git diff --binary":             binary + "Binary files a/b and b/b differ\n",
		"not the binary file that the diff was made": binary + "GIT binary patch\nliteral 0\nHcmV?d00001\n\n",
		`"Only in new: c"`:                           "Only in new: c\n",
		"lacks git's a/ and b/":                      "diff --git src/b src/b\n--- src/b\n+++ src/b\n@@ -1 +1 @@\n-b\n+2\n",
		"it is a submodule":                          strings.Replace(adding("m", "Subproject commit 1"), "100644", "160000", 1),
		"the diff has lost those bytes":              strings.Replace(adding("c", "caf\uFFFD"), "---", "index 0000000..6f83395\n---", 1),
	} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t, "a", "a\n", "b", "b\n", "twice", "a\nb\nc\na\nb\nc\n")
			p.must(os.Symlink("b", p.path("alias")))
			p.must(os.Symlink(t.TempDir(), p.path("out")))
			before := p.snapshot()
			p.fails("apply_patch", diffArgs(changing("a", "a", "1"), adding("new/file", "n"), bad), want)
			p.isAs(before, "afterwards")
		})
	}
	newProject(t).fails("apply_patch", diffArgs("Here is my change."), "holds no diff")
}

func TestAPatchAppliesAsPeopleHaveIt(t *testing.T) {
	const hunk = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
	const git = "diff --git a/d/f b/d/f\n--- a/d/f\n+++ b/d/f\n" + hunk
	for name, c := range map[string]struct{ diff, before, after string }{
		"two trees":      {"diff -ru old/d/f new/d/f\n--- old/d/f\t2024-01-01 10:00:00 +0000\n+++ new/d/f\t2024-01-02 10:00:00 +0000\n" + hunk, "a\nb\nc\n", "a\nB\nc\n"},
		"a backup":       {"--- d/f.orig\n+++ d/f\n" + hunk, "a\nb\nc\n", "a\nB\nc\n"},
		"a mail":         {"Subject: B\n\n- why\n---\n d/f | 2 +-\n\n" + git + "-- \n2.43.0\n", "a\nb\nc\n", "a\nB\nc\n"},
		"saved by Notes": {bom + strings.ReplaceAll(git, "\n", "\r\n"), "a\nb\nc\n", "a\nB\nc\n"},
		"trimmed":        {strings.TrimSpace(git), "a\nb\nc\n", "a\nB\nc\n"},
		"autocrlf":       {git, "a\r\nb\r\nc\r\n", "a\r\nB\r\nc\r\n"},
		"LF among CRLF":  {"diff --git a/d/f b/d/f\nindex 533790e..1234567\n--- a/d/f\n+++ b/d/f\n@@ -1,0 +2 @@\n+b\n", "a\r\n", "a\r\nb\n"},
		"an empty file":  {"diff --git a/d/f b/d/f\nindex e69de29..587be6b 100644\n--- a/d/f\n+++ b/d/f\n@@ -0,0 +1 @@\n+x\n", "", "x\n"},
		"moved":          {git, "0\n0\na\nb\nc\nd", "0\n0\na\nB\nc\nd"},
		"empty":          {"", "a\n", "a\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "d/f", c.before)
			p.env.Dir = p.path("d") // names start from the root all the same
			p.ok("apply_patch", diffArgs(c.diff))
			p.holds("d/f", c.after)
		})
	}
}

func TestAPatchIsNotAppliedTwice(t *testing.T) {
	for _, hunk := range []string{"@@ -1 +1,2 @@\n a\n+z\n", "@@ -1 +1,2 @@\n+z\n a\n"} {
		p := newProject(t, "f", "a\n")
		p.ok("apply_patch", diffArgs("--- a/f\n+++ b/f\n", hunk))
		p.fails("apply_patch", diffArgs("--- a/f\n+++ b/f\n", hunk), "does not match")
	}
}

// A failingEditor cannot write one file.
type failingEditor struct {
	*editor
	path string
}

func (e failingEditor) WriteFile(ctx context.Context, path, text string) error {
	if path == e.path {
		return errors.New("no space left")
	}
	return e.editor.WriteFile(ctx, path, text)
}

func TestAPatchThatFailsMidwayIsTakenBack(t *testing.T) {
	p := newProject(t, "a", "a\n", "old/b", "b\n")
	p.must(os.Chmod(p.path("old/b"), 0o755))
	p.env.Workspace.Writer = failingEditor{p.openEditor(), p.path("last/z")}
	before := p.snapshot()
	p.fails("apply_patch", diffArgs(changing("a", "a", "1"), deleting("old/b", "b"), adding("new/c", "c"), linking("l", "a"), adding("last/z", "z")),
		"no space left; all the files are as they were")
	p.isAs(before, "afterwards")
}

func TestAPatchRespectsUnsavedText(t *testing.T) {
	p := newProject(t, "f", "saved\n", "g", "g\n", "crlf", bom+"a\r\n")
	e := p.openEditor()
	e.buffers[p.path("f")], e.buffers[p.path("g")] = "unsaved\n", "typed\n"
	p.fails("apply_patch", diffArgs(changing("f", "saved", "new")), "f: hunk 1")
	p.fails("apply_patch", diffArgs(deleting("g", "typed")), "g: the editor holds unsaved changes")
	p.ok("apply_patch", diffArgs(changing("f", "unsaved", "new"), changing("crlf", bom+"a\r", bom+"b\r")))
	p.holds("crlf", bom+"b\r\n")
	if got := e.buffers[p.path("f")]; got != "new\n" {
		t.Errorf("the editor holds %q", got)
	}
}

func TestAnApprovedPatchIsHeldToWhatWasShown(t *testing.T) {
	p := newProject(t, "a", "a\nrest\n", "b", "b\n")
	args := diffArgs(changing("a", "a", "1"), deleting("b", "b"))
	p.env.Approved.Change = p.preview("apply_patch", args)
	if files := p.env.Approved.Change.Files; len(files) != 2 || files[0].New != "1\nrest\n" || files[1].Heading() != "b (deleted)" {
		t.Errorf("it showed %+v", files)
	}
	p.put("a", "a\nother\n")
	p.fails("apply_patch", args, "has changed since this diff was shown")
	p.put("a", "a\nrest\n")
	p.gives("apply_patch", args, `{"files":[{"path":"a","status":"changed"},{"path":"b","status":"deleted"}]}`)
}
