package files

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// A listing gathers the lines of a search's result until it is full. A task
// computes with what it is given, so it gets all of them or an error. A model
// gets what there is, and a last line that says what is missing.
type listing struct {
	*request
	maxLines int
	linesKey string // the tools_policies key behind maxLines
	lines    []string
	bytes    int
	// full names the limit that ended the listing, once one has.
	full string
	// gaps says of each place that was passed over why it was.
	gaps []string
}

func (l *listing) add(line string) (more bool) {
	switch {
	case l.full != "":
	case len(l.lines) == l.maxLines:
		l.full = fmt.Sprintf("%d results (%s)", l.maxLines, l.linesKey)
	case l.bytes+len(line) > l.room:
		l.full = l.roomLimit()
	default:
		l.lines = append(l.lines, line)
		l.bytes += len(line) + 1
	}
	return l.full == ""
}

func (r *request) roomLimit() string { return fmt.Sprintf("%d bytes (_max_output_bytes)", r.room) }

// result returns the lines, or what a model is told of none, with advice if the listing is full.
func (l *listing) result(none, advice string) (tools.Result, error) {
	if l.fromTask {
		if err := incomplete(l.full, l.gaps); err != nil {
			return tools.Result{}, err
		}
		return tools.Result{Text: strings.Join(l.lines, "\n")}, nil
	}
	var notices []string
	room := l.room
	if len(l.gaps) > 0 {
		notices = []string{"[Truncated: " + tools.Truncate(summary(l.gaps), max(l.room/2, noticeBytes)) + ".]"}
		room -= len(notices[0])
	}
	if l.full != "" || len(notices) > 0 && l.bytes > room {
		for len(l.lines) > 0 && l.bytes > room-noticeBytes {
			last := len(l.lines) - 1
			l.lines, l.bytes = l.lines[:last], l.bytes-len(l.lines[last])-1
		}
		notices = append(notices, fmt.Sprintf("[Truncated after %d results. %s]", len(l.lines), advice))
	} else if len(l.lines) == 0 {
		l.lines = []string{none}
	}
	return tools.Result{Text: strings.Join(slices.Concat(l.lines, notices), "\n")}, nil
}

// incomplete is a task's error for a result that passed a limit or has gaps, and else nil.
func incomplete(limit string, gaps []string) error {
	switch {
	case limit != "":
		return fmt.Errorf("the whole result is more than the limit of %s; narrow the path or the pattern", limit)
	case len(gaps) > 0:
		return fmt.Errorf("the result would not be whole: %s; mend that, or leave it out with the path or with _denied_path_substrings", summary(gaps))
	}
	return nil
}

func summary(gaps []string) string {
	if len(gaps) == 1 {
		return gaps[0]
	}
	return fmt.Sprintf("%s (and %d more left out)", gaps[0], len(gaps)-1)
}

// unreadable gives the gap that a file or folder leaves by an error. One that
// has just been removed, or that may not be revealed, leaves none.
func (r *request) unreadable(path string, err error) []string {
	if err == nil || errors.Is(err, fs.ErrNotExist) || !r.mayReveal(path) {
		return nil
	}
	return []string{"cannot read " + toolkit.PathError(oneLine(relative(r.dir, path)), err).Error()}
}

// oneLine quotes a name that could pass for several lines of a listing.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}
