//go:build unix

package files

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// treeNames overlap, so that files and folders take each other's names.
var treeNames = []string{
	"a", "a/b", "a/b/c", "b", "two words", "b/x b/x", "größe.txt", "日本/語", `say "hi"`, "tab\there", "-dash", `back\slash`, "d/e/f", "d/g", "new\nline",
}

func randomText(r *rand.Rand) string {
	if r.IntN(6) == 0 {
		data := make([]byte, r.IntN(3000))
		for i := range data {
			data[i] = byte(r.UintN(256))
		}
		return "\x00" + string(data)
	}
	lines := []string{"", "same", "same", "-- a", "++ b", "@@ -1 +1 @@", `\ No newline at end of file`, "diff --git a/b b/b", " é ", "\r"}
	ending := []string{"\n", "\n", "\r\n"}[r.IntN(3)]
	text := []string{"", "", "", bom}[r.IntN(4)]
	for range r.IntN(3) * r.IntN(20) {
		text += []string{lines[r.IntN(len(lines))], fmt.Sprint("line ", r.IntN(1000))}[r.IntN(2)] + ending
	}
	return text + []string{"", "", "no ending"}[r.IntN(3)]
}

func edited(r *rand.Rand, text string) string {
	lines := strings.SplitAfter(text, "\n")
	for range 1 + r.IntN(3) {
		at := r.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+r.IntN(2), len(lines)), []string{"", "new\n", "new\r\n", "new"}[r.IntN(4)])
	}
	if hasNUL(text) {
		return "\x00" + strings.Join(lines, "") // or git would print its bytes as text, which JSON cannot hold
	}
	return strings.Join(lines, "")
}

// scramble makes random changes to the project's files.
func (p *project) scramble(r *rand.Rand, changes int) {
	pick := func() string { return treeNames[r.IntN(len(treeNames))] }
	room := func(name string) string {
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if mode := modeOf(p.path(dir)); mode != 0 && !mode.IsDir() {
				p.must(os.Remove(p.path(dir)))
			}
		}
		p.must(os.RemoveAll(p.path(name)))
		p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
		return name
	}
	for range changes {
		name := pick()
		var old content
		if mode := modeOf(p.path(name)); mode != 0 && mode.IsRegular() {
			old, _ = readDisk(p.path(name))
		}
		switch choice := r.IntN(9); {
		case choice == 0:
			p.must(os.Symlink("nowhere"+fmt.Sprint(r.IntN(2)), p.path(room(name))))
		case choice == 1:
			room(name)
		case !old.exists:
			p.put(room(name), randomText(r))
		case choice == 2:
			p.must(os.Chmod(p.path(name), modeOf(p.path(name))^0o111))
		case choice == 3:
			p.put(room(pick()), old.raw)
		case choice < 6:
			room(name)
			p.put(room(pick()), []string{old.raw, edited(r, old.raw)}[r.IntN(2)])
		default:
			p.put(name, edited(r, old.raw))
		}
	}
	for range 3 { // git knows no empty folders
		for name, is := range p.snapshot() {
			if is == "folder" && name != "." {
				_ = os.Remove(p.path(name))
			}
		}
	}
}

func TestAPatchFromGitGivesTheTreeThatGitSaw(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			theirs, ours, repository := newProject(t), newProject(t), t.TempDir()
			git := func(args ...string) string {
				cmd := exec.CommandContext(t.Context(), "git", args...)
				cmd.Dir = theirs.env.Root
				cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + repository, "GIT_WORK_TREE=" + cmd.Dir}
				out, err := cmd.Output()
				theirs.must(err)
				return string(out)
			}
			ours.scramble(rand.New(rand.NewPCG(seed, 0)), 30)
			theirs.scramble(rand.New(rand.NewPCG(seed, 0)), 30)
			git("init", "-q", "--template=")
			git("add", "-A")
			start := strings.TrimSpace(git("write-tree"))
			theirs.scramble(rand.New(rand.NewPCG(seed, 1)), 14)
			git("add", "-A")
			diff := git("-c", fmt.Sprint("core.quotePath=", seed%2 == 0), "diff", "--cached", "--binary",
				[]string{"--no-renames", "-M", "--find-copies-harder"}[seed%3], []string{"-U3", "-U3", "-U1", "-U0", "-U3"}[seed%5], start)

			before, undo := ours.snapshot(), ours.keepChanges()
			if seed%4 == 3 {
				ours.openEditor()
			}
			_, err := ours.run("apply_patch", diffArgs(diff))
			ours.must(err)
			ours.isAs(theirs.snapshot(), "after the patch")
			undo()
			ours.isAs(before, "after undo")
		})
	}
}
