package patch

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

var (
	// unappliable matches a line that stands for a change and does not give it.
	unappliable = regexp.MustCompile(`(?m)^(Only in .+: |Binary files .+ differ$|diff --(cc|combined) |Submodule \S+ [0-9a-f]+\.\.|@@)`)
	gitPrefixes = regexp.MustCompile(`^diff --git "?([a-z12])/.* "?([a-z12])/`)
	gitDetail   = regexp.MustCompile(`^(index|(old|new|new file|deleted file) mode|(dis)?similarity index|(rename|copy) (from|to|old|new)|---|\+\+\+) `)
)

// An audit walks a diff's lines beside the files that the library found in them, so that no change is passed over.
type audit struct {
	lines []string
	at    int
}

func (a *audit) peek(ahead int) string {
	if a.at+ahead >= len(a.lines) {
		return ""
	}
	return a.lines[a.at+ahead]
}

func (a *audit) starts(ahead int, prefix string) bool {
	return strings.HasPrefix(a.peek(ahead), prefix)
}

func (a *audit) atNames() bool { return a.starts(0, "--- ") && a.starts(1, "+++ ") }

func (a *audit) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d of the diff %s", a.at+1, fmt.Sprintf(format, args...))
}

func (a *audit) run(files []*gitdiff.File) error {
	for a.at < len(a.lines) {
		isGit := a.starts(0, "diff --git ")
		switch {
		case unappliable.MatchString(a.peek(0)):
			return a.errorf("is a change that cannot be applied, %q; make the diff with git diff --binary, or diff -ruN", strings.TrimSpace(a.peek(0)))
		case !isGit && !a.atNames():
			a.at++
			continue
		case len(files) == 0, !isGit && !a.starts(2, "@@ -"):
			return a.errorf("names a file, and no hunk follows")
		case !isGit:
			namePlainFile(files[0], sideName(a.peek(0)), sideName(a.peek(1)))
			a.at += 2
		default:
			if err := a.gitHeader(); err != nil {
				return err
			}
		}
		if err := a.hunks(files[0]); err != nil {
			return err
		}
		files = files[1:]
	}
	return nil
}

func (a *audit) gitHeader() error {
	// The library drops each name's first folder, whatever it is.
	operands := strings.TrimSuffix(strings.TrimPrefix(a.peek(0), "diff --git "), "\n")
	if half := len(operands) / 2; !gitPrefixes.MatchString(a.peek(0)) || operands[:half] == operands[half+1:] {
		return a.errorf("lacks git's a/ and b/ before the names; make it with git diff --default-prefix")
	}
	for a.at++; gitDetail.MatchString(a.peek(0)); {
		a.at++
	}
	if a.starts(0, "Binary files ") {
		a.at++ // its file is refused by name
	}
	return nil
}

func (a *audit) hunks(file *gitdiff.File) error {
	for _, hunk := range file.TextFragments {
		a.at++
		for range hunk.Lines {
			if a.at++; a.starts(0, `\ `) {
				a.at++
			}
		}
	}
	if a.at >= len(a.lines)-1 && len(file.TextFragments) > 0 { // it took the blank line that was added
		return errors.New("the diff ends within its last hunk, so it was cut short")
	}
	const mailSignature = "-- \n"
	if line := a.peek(0); len(file.TextFragments) > 0 && strings.IndexAny(line, "+- ") == 0 && line != mailSignature && !a.atNames() {
		return a.errorf("lies past the lines that its hunk's header counts")
	}
	return nil
}

// sideName reads the name in a "---" or "+++" line.
func sideName(line string) string {
	name, _, _ := strings.Cut(strings.TrimSuffix(line[len("--- "):], "\n"), "\t")
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return unquoted
	}
	return name
}

// namePlainFile drops the first folder of diff -u's names, where they are those of two copies of a tree.
func namePlainFile(file *gitdiff.File, before, after string) {
	oldTree, oldName, _ := strings.Cut(before, "/")
	newTree, newName, _ := strings.Cut(after, "/")
	switch {
	case before == noFile && newTree == "b", oldName == newName && newName != "" && oldTree != newTree:
		file.OldName, file.NewName = newName, newName
	case after == noFile && oldTree == "a":
		file.OldName = oldName
	}
}
