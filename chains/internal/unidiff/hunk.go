package unidiff

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxRowBytes is the most of a line that one row of a file's Text holds. A
// longer line goes on in rows with the same number, so that the text can be cut
// between any two rows.
const maxRowBytes = 1000

var (
	hunkHead  = regexp.MustCompile(`^@@+ ((?:-\d{1,9}(?:,\d{1,9})? )+\+\d{1,9}(?:,\d{1,9})?) @@`)
	signature = regexp.MustCompile(`^-- ?\n\d+\.\d+`) // which git format-patch ends with
	// A submodule that stays at its commit has no header line with its mode.
	dirtySubmodule = regexp.MustCompile(`^Subproject commit [0-9a-f]+-dirty$`)
	changedWords   = regexp.MustCompile(`\[-.+-\]|\{\+.+\+\}`)
	// brokenHead matches what a cut leaves of the next hunk's head or the next file's header.
	brokenHead = regexp.MustCompile(`^(@|d$|di$|dif$|diff\b|--- |\+\+\+ )`)
)

// A hunk is what its head has promised and its lines have not yet given.
type hunk struct {
	next    int   // the number of the new file's next line
	missing []int // lines, of each parent and then of the new file
	astray  bool  // a line had no marks, so what follows has no certain number
	// A word diff has no column of marks, only a row for each line of the new file.
	byWords     bool
	missingRows int
}

func newHunk(ranges string) *hunk {
	h := &hunk{}
	for span := range strings.FieldsSeq(ranges) {
		start, count, counted := strings.Cut(span[1:], ",")
		if !counted {
			count = "1"
		}
		// hunkHead has seen that these are short runs of digits.
		h.next, _ = strconv.Atoi(start)
		lines, _ := strconv.Atoi(count)
		h.missing = append(h.missing, lines)
		h.missingRows = lines
	}
	return h
}

func (h *hunk) open() bool { return h != nil && slices.Max(h.missing) > 0 }

// short reports whether a hunk that has ended lacks some of its lines.
func (h *hunk) short() bool { return h.open() && (!h.byWords || h.missingRows > 0) }

// read counts a line of the hunk, and gives its one mark and its text.
func (h *hunk) read(line string) (mark byte, text string, ok bool) {
	parents := len(h.missing) - 1
	marks := line[:min(parents, len(line))] // mailers strip an empty line's blank
	if strings.Trim(marks, " +-") != "" {
		return 0, "", false
	}
	mark = ' '
	if strings.Contains(marks, "-") {
		mark = '-'
	} else if strings.Contains(marks, "+") {
		mark = '+'
	}
	for i := range parents {
		own := byte(' ')
		if i < len(marks) {
			own = marks[i]
		}
		if own == '-' || own == ' ' && mark != '-' {
			h.missing[i]--
		}
	}
	if mark != '-' {
		h.missing[parents]--
		h.next++
	}
	return mark, line[len(marks):], true
}

// countUnmarked counts a line as one of every side, as those of a word diff are.
func (h *hunk) countUnmarked() {
	h.astray = true
	for i := range h.missing {
		h.missing[i]--
	}
}

// endsWithNames reports whether a removed "-- x" and an added "++ y" are all that a hunk lacks.
// Before the next hunk's head, they look just like another file's header.
func (h *hunk) endsWithNames(r *reader) bool {
	return h != nil && !h.astray && slices.Equal(h.missing, []int{1, 1}) && r.starts(0, "--- ")
}

// body reads a file's hunks, and whatever else comes before the next file or commit.
func (r *reader) body(file *File) error {
	var text strings.Builder
	var h *hunk
	for !r.atBoundary() || h.endsWithNames(r) {
		if err := r.refuseOtherFormat(); err != nil {
			return err
		}
		if !h.open() && signature.MatchString(r.peek(0)+"\n"+r.peek(1)) {
			r.at += 2
			continue
		}
		line := r.take()
		if head := hunkHead.FindStringSubmatch(line); head != nil {
			file.Cut = file.Cut || h.short()
			h = newHunk(head[1])
			writeRows(&text, "", line)
			continue
		}
		if line == "" && !h.open() {
			continue
		}
		if h.open() {
			h.missingRows--
			h.byWords = h.byWords || changedWords.MatchString(line)
		}
		if r.done() && !h.open() && brokenHead.MatchString(line) {
			file.Cut = true
		}
		if !file.addLine(&text, h, line) {
			writeRows(&text, "", line)
			if h != nil && !strings.HasPrefix(line, `\`) { // "\ No newline at end of file"
				h.countUnmarked()
			}
		}
	}
	file.Cut = file.Cut || h.short()
	file.Text = text.String()
	return nil
}

// addLine adds a line to a file's text, if it is one of the hunk's.
func (f *File) addLine(text *strings.Builder, h *hunk, line string) bool {
	if h == nil || h.astray {
		return false
	}
	number := strconv.Itoa(h.next)
	mark, code, ok := h.read(line)
	if !ok {
		return false
	}
	switch mark {
	case '+':
		f.Added++
		f.Submodule = f.Submodule || dirtySubmodule.MatchString(code)
	case '-':
		f.Removed++
		number = ""
	}
	writeRows(text, fmt.Sprintf("%4s|%c", number, mark), code)
	return true
}

func writeRows(text *strings.Builder, margin, line string) {
	if margin == "" {
		margin = "    |"
	}
	for more := true; more; more = line != "" {
		end := RowEnd(line, maxRowBytes)
		text.WriteString(margin)
		text.WriteString(line[:end])
		text.WriteByte('\n')
		line = line[end:]
	}
}

// RowEnd says where to cut a line that may be longer than size bytes: after a
// blank or a punctuation mark if one is near, and never inside a character.
func RowEnd(line string, size int) int {
	if len(line) <= size {
		return len(line)
	}
	if end := strings.LastIndexAny(line[:size], " \t,;") + 1; end > size/2 {
		return end
	}
	for end := size; end > max(size-utf8.UTFMax, 0); end-- {
		if utf8.RuneStart(line[end]) {
			return end
		}
	}
	return size
}
