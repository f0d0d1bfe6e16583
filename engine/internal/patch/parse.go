// Package patch reads a unified diff and works out what it makes of a file's
// bytes. It touches no file. What it cannot apply whole and without a guess is
// an error.
//
// The go-gitdiff library reads the format and applies binary changes. It passes
// over lines that it does not know, so [Parse] accounts for those; and it
// cannot find a hunk that has moved, so text is changed here.
package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Git's modes.
const (
	typeBits      fs.FileMode = 0o170000
	linkMode      fs.FileMode = 0o120000
	submoduleMode fs.FileMode = 0o160000
)

const noFile = "/dev/null"

// A File is the change to one file.
type File struct {
	// Old is "" for a new file, and New for a deleted one. They differ for a rename or a copy.
	Old, New string
	Copy     bool
	// Link says that the file is a symbolic link, whose content is its target.
	Link bool
	// Executable is nil unless the diff sets or clears that bit.
	Executable *bool

	parsed *gitdiff.File
}

// KeepsContent reports a change of name or mode alone. Git does not say of a file that it only moves whether it is a link.
func (f *File) KeepsContent() bool { return len(f.parsed.TextFragments) == 0 && !f.parsed.IsBinary }

// Name is what the file is called in an error.
func (f *File) Name() string {
	if f.Old == "" {
		return f.New
	}
	return f.Old
}

// Parse reads what git diff or diff -u printed. A blank text has no files.
func Parse(text string) ([]*File, error) {
	text = asPrinted(text)
	parsed, _, err := gitdiff.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("the diff cannot be read: %s", strings.TrimPrefix(err.Error(), "gitdiff: "))
	}
	if len(parsed) == 0 && strings.TrimSpace(text) != "" && !unappliable.MatchString(text) {
		return nil, errors.New("the text holds no diff; make one with git diff --binary --no-color, or diff -u")
	}
	if err := (&audit{lines: strings.SplitAfter(text, "\n")}).run(parsed); err != nil {
		return nil, err
	}
	files := make([]*File, len(parsed))
	for i, one := range parsed {
		if files[i], err = newFile(one); err != nil {
			return nil, fmt.Errorf("%s: %w", files[i].Name(), err)
		}
	}
	return files, nil
}

var crlfHeader = regexp.MustCompile(`(?m)^(diff --git .*|@@ -[\d,]+ \+[\d,]+ @@.*)\r$`)

// asPrinted takes back what saving or pasting does to a diff. The lines of a CRLF file end in CRLF in any diff, but its headers do not.
func asPrinted(text string) string {
	text = strings.TrimPrefix(text, "\uFEFF")
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") && crlfHeader.MatchString(text) {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + "\n" // which ends a binary file's data, and is trimmed as easily
}

func newFile(parsed *gitdiff.File) (*File, error) {
	f := &File{Old: parsed.OldName, New: parsed.NewName, Copy: parsed.IsCopy, parsed: parsed}
	if parsed.IsNew {
		f.Old = ""
	}
	if parsed.IsDelete {
		f.New = ""
	}
	was, is := parsed.OldMode&typeBits, parsed.NewMode&typeBits
	f.Link = was == linkMode || is == linkMode
	if is != 0 && !f.Link {
		f.Executable = new(parsed.NewMode&0o100 != 0)
	}
	switch {
	case f.Name() == "":
		return f, errors.New("a header of the diff names no file")
	case was == submoduleMode || is == submoduleMode:
		return f, errors.New("it is a submodule, which only git can move; leave it out of the diff")
	case parsed.IsBinary && parsed.BinaryFragment == nil:
		return f, errors.New("the diff leaves out this binary file's content; make it with git diff --binary")
	case f.KeepsContent() && f.lacksHunks():
		return f, errors.New("the diff has its header and no hunks, so it was cut short")
	}
	return f, nil
}

func (f *File) lacksHunks() bool {
	p := f.parsed
	switch {
	case p.IsNew:
		return !isBlob(p.NewOIDPrefix, "")
	case p.IsDelete:
		return !isBlob(p.OldOIDPrefix, "")
	}
	return p.OldOIDPrefix != p.NewOIDPrefix || p.Score > 0 && p.Score < 100 || f.Old == f.New && f.Executable == nil
}
