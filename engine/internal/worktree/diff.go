package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxDiffBytes is the size of the largest diff.
const MaxDiffBytes = 32 << 20

// verbatim outranks every .gitattributes file. What follows it says whether a file's diff is text.
const verbatim = "* -text -eol -crlf -filter -ident -working-tree-encoding "

func (t Tree) ledgerGit() git {
	return sealedGit(t.Copy(), "GIT_DIR="+t.ledger(), "GIT_WORK_TREE="+t.Copy())
}

func (t Tree) openLedger(ctx context.Context, source checkout, carried []string) error {
	var excludes strings.Builder
	excludes.WriteString(source.excludes(ctx))
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, folder := range carried {
		excludes.WriteString("/" + literal.Replace(folder) + "\n")
	}
	return source.lend(ctx, t.ledgerGit(), t.ledger(), map[string]string{"info/exclude": excludes.String(), "info/attributes": verbatim + "!diff\n"})
}

// snapshot stores those of the named files that the copy has, and gives their tree.
func (t Tree) snapshot(ctx context.Context, names []string) (string, error) {
	index := filepath.Join(t.ledger(), "index")
	if err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock")); err != nil {
		return "", err
	}
	var present strings.Builder
	disk := newSurvey(t.Copy())
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if info, err := disk.stat(name); err != nil {
			return "", err
		} else if isFile(info) {
			present.WriteString(name + "\x00")
		}
	}
	if err := t.ledgerGit().pipe(ctx, present.String(), nil, "update-index", "--add", "-z", "--stdin"); err != nil {
		return "", err
	}
	return t.ledgerGit().text(ctx, "write-tree")
}

// unignored lists the files in a folder of the copy that no pattern excludes, those of inner repositories too.
func (t Tree) unignored(ctx context.Context, folder string) (names []string, _ error) {
	dir := filepath.Join(t.Copy(), folder)
	lister := sealedGit(dir, "GIT_DIR="+t.ledger(), "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+filepath.Join(t.ledger(), "no-index"))
	listed, err := lister.names(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	if index := filepath.Join(dir, ".git", "index"); exists(index) { // what the body has added by force counts too
		added, err := lister.with("GIT_INDEX_FILE="+index).names(ctx, "ls-files", "-z", "--cached")
		if err != nil {
			return nil, err
		}
		listed = append(listed, added...)
	}
	for _, name := range listed {
		inner := []string{path.Join(folder, name)}
		if strings.HasSuffix(name, "/") {
			if inner, err = t.unignored(ctx, inner[0]); err != nil {
				return nil, err
			}
		}
		names = append(names, inner...)
	}
	return names, nil
}

// ErrPruned is the error of a worktree whose files can no longer be compared with what they were.
var ErrPruned = errors.New(`objects that it borrows have gone from the repository, as they do in "git gc --prune=now"`)

// Diff gives all that has changed in the copy since it was made, and the files' names.
// Both are relative to project, a folder of the source, outside which a change is an error.
func (t Tree) Diff(ctx context.Context, project string) (diff string, files []string, err error) {
	base, err := os.ReadFile(t.baseFile())
	if err != nil {
		return "", nil, err
	}
	if diff, files, err = t.diffFrom(ctx, string(base), project); err != nil && t.lacksObjects(ctx, string(base)) {
		return "", nil, ErrPruned
	}
	return diff, files, err
}

// lacksObjects reports that git works, and cannot read all of a tree.
func (t Tree) lacksObjects(ctx context.Context, tree string) bool {
	_, unread := t.ledgerGit().text(ctx, "rev-list", "--objects", "--quiet", tree)
	_, broken := t.ledgerGit().text(ctx, "rev-parse", "--git-dir")
	return unread != nil && broken == nil
}

// relink makes relative those of the named links that lead into the copy by its absolute path, which goes with it.
func (t Tree) relink(names []string) (changed bool, _ error) {
	disk := newSurvey(t.Copy())
	for _, name := range names {
		if info, err := disk.stat(name); err != nil {
			return false, err
		} else if info == nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		link := filepath.Join(t.Copy(), name)
		target, err := os.Readlink(link)
		if err != nil {
			return false, err
		}
		if _, inside := below(t.Copy(), target); !inside {
			continue
		}
		relative, _ := below(filepath.Dir(link), target)
		if err := errors.Join(os.Remove(link), os.Symlink(relative, link)); err != nil {
			return false, err
		}
		changed = true
	}
	return changed, nil
}

func (t Tree) diffFrom(ctx context.Context, base, project string) (diff string, files []string, _ error) {
	ledger := t.ledgerGit()
	before, err := ledger.names(ctx, "ls-tree", "-r", "-z", "--name-only", base)
	if err != nil {
		return "", nil, err
	}
	now, err := t.unignored(ctx, ".")
	if err != nil {
		return "", nil, err
	}
	result, err := t.snapshot(ctx, append(before, now...))
	if err != nil || result == base {
		return "", nil, err
	}
	compare := []string{"diff-tree", "-r", "--no-renames", base, result}
	if files, err = ledger.names(ctx, append(compare, "-z", "--name-only")...); err != nil {
		return "", nil, err
	}
	if changed, err := t.relink(files); err != nil {
		return "", nil, err
	} else if changed {
		return t.diffFrom(ctx, base, project)
	}
	if folder, _ := below(t.Source, project); folder != "." {
		compare = append(compare, "--relative="+folder+"/")
		for i, name := range files {
			var inside bool
			if files[i], inside = strings.CutPrefix(name, folder+"/"); !inside {
				return "", nil, fmt.Errorf("the body changed %q, which lies outside the project, so its diff cannot hold that: run the chain in %s, with %q as the task's \"dir\"", name, t.Source, folder)
			}
		}
	}
	diff, err = t.patch(ctx, append(compare, "--patch", "--binary"))
	return diff, files, err
}

// patch gives valid UTF-8, which is all that a chain's values can hold. A file in another encoding gets a binary patch.
func (t Tree) patch(ctx context.Context, command []string) (string, error) {
	parts, err := t.patchesByFile(ctx, command, "!diff")
	if err != nil {
		return "", err
	}
	var binary []string
	for i := range parts {
		if utf8.ValidString(parts[i]) {
			continue
		}
		if binary == nil {
			if binary, err = t.patchesByFile(ctx, command, "-diff"); err != nil {
				return "", err
			}
		}
		if len(binary) != len(parts) || !utf8.ValidString(binary[i]) {
			return "", errors.New("git gave a diff that is not UTF-8")
		}
		parts[i] = binary[i]
	}
	return strings.Join(parts, fileHeader), nil
}

// fileHeader stands nowhere in a hunk, whose lines all start with a sign.
const fileHeader = "\ndiff --git "

func (t Tree) patchesByFile(ctx context.Context, command []string, attribute string) ([]string, error) {
	if err := os.WriteFile(filepath.Join(t.ledger(), "info", "attributes"), []byte(verbatim+attribute+"\n"), 0o600); err != nil {
		return nil, err
	}
	var out limitedText
	err := t.ledgerGit().pipe(ctx, "", &out, command...)
	if out.tooLong {
		return nil, fmt.Errorf("the diff is over the limit of %d MiB: add what the body builds or downloads to .gitignore, or have it remove that", MaxDiffBytes>>20)
	}
	return strings.Split(out.text.String(), fileHeader), err
}

type limitedText struct {
	text    strings.Builder
	tooLong bool
}

func (l *limitedText) Write(data []byte) (int, error) {
	if l.tooLong = l.text.Len()+len(data) > MaxDiffBytes; l.tooLong {
		return 0, errors.New("the text is too long")
	}
	return l.text.Write(data)
}
