// Package unidiff reads unified diffs as git and diff print them, for a model
// to read in turn. It applies nothing, so wrong counts are no error.
//
// It loses no text, and keeps each file's text apart. Whatever follows a file's
// header belongs to that file until the next file or commit starts, even where
// it is no valid hunk. So a caller that withholds a file withholds all of it,
// and one that shows every file has shown the whole change.
//
// The go-diff library reads the names in a header. It knows no merge diffs, so
// hunks are read here, with one column of marks for each parent.
package unidiff

import (
	"fmt"
	"regexp"
	"strings"
)

// A Diff is a text that may hold the changes to some files.
type Diff struct {
	// Words is what stands before the first file or commit.
	Words string
	Files []*File
}

// A Status says what happened to a file.
type Status string

// The statuses.
const (
	Changed Status = "changed"
	Added   Status = "added"
	Deleted Status = "deleted"
	Renamed Status = "renamed"
	Copied  Status = "copied"
	// Unpaired is a file that diff -r found on one side only, and did not print.
	Unpaired Status = "unpaired"
)

// A File is the change to one file.
type File struct {
	Path string
	// Names lists each path that the text may come from: the old one too, and
	// every reading of a name whose prefix is not certain.
	Names             []string
	Status            Status
	Binary, Submodule bool
	// Cut means that the header or a hunk promises lines that the diff does not give.
	Cut bool
	// Commit and Message are those of the commit that the file stands under, if any.
	Commit, Message string
	Added, Removed  int
	// Text is the hunks, with the new file's line numbers: "  12|+code".
	Text string
}

var (
	colour       = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")
	colouredHead = regexp.MustCompile("(?m)^(\x1b\\[[0-9;]*m)+(diff |--- |@@)")
	commitStart  = regexp.MustCompile(`^(?:commit ([0-9a-f]{7,64})\b|From ([0-9a-f]{40,64}) )`)
	oneLineStart = regexp.MustCompile(`^([0-9a-f]{7,64}) `)
	// otherHunk matches the first two lines of a hunk in diff's normal or context format.
	otherHunk = regexp.MustCompile(`^(\d+(,\d+)?[acd]\d+(,\d+)?\n[<>]|\*{15}.*\n\*\*\* )`)
)

// A reader is a place in the lines of a text.
type reader struct {
	lines []string
	at    int
}

func (r *reader) done() bool { return r.at == len(r.lines) }

// peek returns the line so far ahead, or "" past the end.
func (r *reader) peek(ahead int) string {
	if r.at+ahead >= len(r.lines) {
		return ""
	}
	return r.lines[r.at+ahead]
}

func (r *reader) starts(ahead int, prefix string) bool {
	return strings.HasPrefix(r.peek(ahead), prefix)
}

func (r *reader) take() string {
	r.at++
	return r.lines[r.at-1]
}

// Parse reads a text. One that holds no diff has only Words.
func Parse(text string) (Diff, error) {
	if colouredHead.MatchString(text) {
		text = colour.ReplaceAllString(text, "")
	}
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	r := &reader{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}

	words, err := r.prose()
	diff := Diff{Words: words}
	var commit, message string
	for err == nil && !r.done() {
		if hash := r.commit(); hash != "" {
			commit = hash[:7]
			first := r.take()
			message, err = r.prose()
			message = first + "\n" + message
			continue
		}
		var file *File
		if file, err = r.header(); err == nil {
			file.Commit, file.Message = commit, message
			diff.Files = append(diff.Files, file)
			err = r.body(file)
		}
	}
	if len(diff.Files) == 0 {
		diff.Words = strings.TrimSpace(text) // a log's messages too
	}
	return diff, err
}

// commit returns the hash of the commit that starts here, or "".
func (r *reader) commit() string {
	if match := commitStart.FindStringSubmatch(r.peek(0)); match != nil {
		return match[1] + match[2]
	}
	if match := oneLineStart.FindStringSubmatch(r.peek(0)); match != nil && r.starts(1, "diff --") {
		return match[1]
	}
	return ""
}

func (r *reader) atBoundary() bool { return r.done() || r.atHeader() || r.commit() != "" }

// prose reads up to the next file or commit.
func (r *reader) prose() (string, error) {
	start := r.at
	for ; !r.atBoundary(); r.at++ {
		if hunkHead.MatchString(r.peek(0)) {
			return "", fmt.Errorf("line %d of the diff starts a hunk, but no header names its file", r.at+1)
		}
		if err := r.refuseOtherFormat(); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(strings.Join(r.lines[start:r.at], "\n")), nil
}

// refuseOtherFormat keeps the lines of a file that was not recognised from passing as other text.
func (r *reader) refuseOtherFormat() error {
	if otherHunk.MatchString(r.peek(0) + "\n" + r.peek(1)) {
		return fmt.Errorf("line %d of the diff is not in the unified format; make it with diff -u", r.at+1)
	}
	return nil
}
