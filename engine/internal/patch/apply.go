package patch

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Apply gives the content that the change makes of old. A binary result may be maxBytes long.
func (f *File) Apply(old string, maxBytes int64) (string, error) {
	if f.parsed.IsBinary {
		return f.applyBinary(old, maxBytes)
	}
	if f.insertsBlindly(old) {
		return "", errors.New("it has changed since the diff was made, and a hunk has no line by which to find its place")
	}
	src := newSource(old)
	src.mayBeConverted = src.mayBeConverted && !isBlob(f.parsed.OldOIDPrefix, old)
	result, err := src.apply(f.parsed.TextFragments)
	switch {
	case err != nil:
		return "", err
	case f.New == "" && result != "":
		return "", errors.New("it holds more than the diff deletes")
	case f.lostBytes(old, result):
		return "", errors.New("its new text was not UTF-8, and the diff has lost those bytes; give the file as a binary patch")
	}
	return result, nil
}

// insertsBlindly reports a hunk that would fit any file, such as one that fills an empty file,
// if git made it from another file than old.
func (f *File) insertsBlindly(old string) bool {
	id := f.parsed.OldOIDPrefix
	fitsAnywhere := func(hunk *gitdiff.TextFragment) bool { return hunk.OldLines == 0 }
	return f.Old != "" && id != "" && slices.ContainsFunc(f.parsed.TextFragments, fitsAnywhere) &&
		!isBlob(id, old) && !isBlob(id, strings.ReplaceAll(old, "\r\n", "\n"))
}

// lostBytes reports a replacement character that was not in the file from which git made the diff.
func (f *File) lostBytes(old, result string) bool {
	const replacement = string(utf8.RuneError)
	return strings.Count(result, replacement) > strings.Count(old, replacement) && f.parsed.NewOIDPrefix != "" &&
		(f.Old == "" || isBlob(f.parsed.OldOIDPrefix, old)) && !isBlob(f.parsed.NewOIDPrefix, result)
}

func (f *File) applyBinary(old string, maxBytes int64) (string, error) {
	// A binary change has no context: only the hash says what it replaces.
	if f.Old != "" && !isBlob(f.parsed.OldOIDPrefix, old) {
		return "", errors.New("it is not the binary file that the diff was made from")
	}
	var result strings.Builder
	if err := gitdiff.Apply(&result, strings.NewReader(old), f.parsed, gitdiff.WithMaxBinaryFragmentBytes(maxBytes)); err != nil {
		return "", err
	}
	if f.New != "" && !isBlob(f.parsed.NewOIDPrefix, result.String()) {
		return "", errors.New("its binary data in the diff is damaged")
	}
	return result.String(), nil
}

// isBlob reports whether git's name for a content starts with id, in either kind of repository.
func isBlob(id, content string) bool {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	short := sha1.Sum(object)
	if id == "" || strings.HasPrefix(hex.EncodeToString(short[:]), id) {
		return id != ""
	}
	long := sha256.Sum256(object)
	return strings.HasPrefix(hex.EncodeToString(long[:]), id)
}

// A source is a file's text, and where each of its lines starts. The last start is the text's end.
type source struct {
	text   string
	starts []int
	// mayBeConverted says that all its lines end in CRLF, which git may have stored, and so printed, as LF.
	mayBeConverted bool
}

func newSource(text string) source {
	s := source{text: text, starts: []int{0}}
	for line := range strings.Lines(text) {
		s.starts = append(s.starts, s.starts[len(s.starts)-1]+len(line))
	}
	breaks := strings.Count(text, "\n")
	s.mayBeConverted = breaks > 0 && strings.Count(text, "\r\n") == breaks
	return s
}

func (s source) apply(hunks []*gitdiff.TextFragment) (string, error) {
	var result strings.Builder
	var done, moved int // the lines of the source that are dealt with, and how far the last hunk had moved
	for i, hunk := range hunks {
		before, after := s.sides(hunk)
		stated := int(hunk.OldPosition)
		if hunk.OldLines > 0 { // otherwise it is the line to insert after
			stated--
		}
		line, err := s.find(hunk, before, done, stated+moved)
		if err != nil {
			return "", fmt.Errorf("hunk %d of %d (@@ -%d,%d) %w", i+1, len(hunks), hunk.OldPosition, hunk.OldLines, err)
		}
		result.WriteString(s.text[s.starts[done]:s.starts[line]])
		result.WriteString(after)
		done, moved = line+int(hunk.OldLines), line-stated
	}
	result.WriteString(s.text[s.starts[done]:])
	return result.String(), nil
}

// sides gives a hunk's text before and after.
func (s source) sides(hunk *gitdiff.TextFragment) (before, after string) {
	var old, changed strings.Builder
	for _, line := range hunk.Lines {
		if line.Old() {
			old.WriteString(line.Line)
		}
		if line.New() {
			changed.WriteString(line.Line)
		}
	}
	before, after = old.String(), changed.String()
	if s.mayBeConverted && !strings.Contains(before+after, "\r\n") {
		return strings.ReplaceAll(before, "\n", "\r\n"), strings.ReplaceAll(after, "\n", "\r\n")
	}
	return before, after
}

var errNoMatch = errors.New("does not match the file")

// find gives the line, from 0, at which a hunk applies: the expected one, or else the only one from first on.
func (s source) find(hunk *gitdiff.TextFragment, before string, first, expected int) (int, error) {
	last := len(s.starts) - 1 - int(hunk.OldLines)
	// Context on one side alone says that the file starts or ends there.
	atStart := hunk.LeadingContext == 0 && hunk.TrailingContext > 0 && hunk.OldPosition <= 1
	atEnd := hunk.TrailingContext == 0 && hunk.LeadingContext > 0 || hunk.Lines[len(hunk.Lines)-1].NoEOL()
	fits := func(line int) bool {
		return line >= first && line <= last && (!atStart || line == 0) && (!atEnd || line == last) &&
			s.text[s.starts[line]:s.starts[line+int(hunk.OldLines)]] == before
	}
	switch {
	case fits(expected):
		return expected, nil
	case hunk.LeadingContext+hunk.TrailingContext == 0: // nothing says where else it would belong
		return 0, errNoMatch
	}
	found := -1
	for line := first; line <= last; line++ {
		if !fits(line) {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("has moved, and matches at both line %d and line %d", found+1, line+1)
		}
		found = line
	}
	if found < 0 {
		return 0, errNoMatch
	}
	return found, nil
}
