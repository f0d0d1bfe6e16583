package files

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/catena/catena/engine/tools"
)

// A listing gathers the lines of a result until it is full.
type listing struct {
	room, maxLines int
	lines          []string
	bytes          int
	cut            bool
}

func (l *listing) add(line string) (more bool) {
	if l.cut = l.cut || len(l.lines) == l.maxLines || l.bytes+len(line) > l.room; l.cut {
		return false
	}
	l.lines = append(l.lines, line)
	l.bytes += len(line) + 1
	return true
}

// result returns the lines, or what to say of none, and advice if some were left out.
func (l *listing) result(none, advice string) tools.Result {
	if l.cut {
		for len(l.lines) > 0 && l.bytes > l.room-noticeBytes {
			last := len(l.lines) - 1
			l.lines, l.bytes = l.lines[:last], l.bytes-len(l.lines[last])-1
		}
		l.lines = append(l.lines, fmt.Sprintf("[Truncated after %d results. %s]", len(l.lines), advice))
	}
	if len(l.lines) == 0 {
		return tools.Result{Text: none}
	}
	return tools.Result{Text: strings.Join(l.lines, "\n")}
}

// oneLine quotes a name that could pass for several lines of a listing.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}
