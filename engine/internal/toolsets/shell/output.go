package shell

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

type output struct {
	stdout, stderr capture
	room           int
	// escapes spells out the bytes that are not UTF-8, where a model gets a replacement character.
	escapes bool
}

func newOutput(room int) *output {
	return &output{stdout: capture{keep: room/2 + 1}, stderr: capture{keep: room/2 + 1}, room: room}
}

// wholeness says which streams a result has all of.
type wholeness struct{ stdout, stderr bool }

// result fills in the report's output, cut so that the JSON fits.
func (o *output) result(report tools.CommandResult) (result tools.Result, whole wholeness) {
	cutByEditor := report.Truncated
	if cutByEditor {
		report.Stderr = "[The editor's terminal kept only part of the output. Filter it, or send it to a file.]"
	}
	notice := report.Stderr
	report.Command = tools.Truncate(report.Command, max(o.room/4, 128))
	for room := o.room; ; {
		// Each stream gets half, and whatever the other does not need.
		forStderr := int(min(o.stderr.total, max(int64(room/2), int64(room)-o.stdout.total)))
		forStdout := room - forStderr
		whole = wholeness{stdout: !cutByEditor && o.stdout.total <= int64(forStdout), stderr: o.stderr.total <= int64(forStderr)}
		report.Stdout, report.Stderr = o.readable(o.stdout.text(forStdout)), o.readable(o.stderr.text(forStderr))+notice
		report.Truncated = !whole.stdout || !whole.stderr
		result, _ = toolkit.JSON(report) // strings and finite numbers always encode
		if len(result.Text) <= o.room || room == 0 {
			result.Format = tools.CommandJSON
			return result, whole
		}
		used := min(int64(room), o.stdout.total+o.stderr.total)
		room = int(used * int64(o.room) / int64(len(result.Text)))
	}
}

func (o *output) readable(raw string) string {
	if !o.escapes || utf8.ValidString(raw) {
		return strings.ToValidUTF8(raw, "\uFFFD")
	}
	var text strings.Builder
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, `\x%02x`, raw[0])
		} else {
			text.WriteString(raw[:size])
		}
		raw = raw[size:]
	}
	return text.String()
}

// A capture keeps the start and the end of a stream of any length.
type capture struct {
	keep       int // bytes at each end
	head, tail []byte
	total      int64
	live       *live
	screen     *toolkit.Screen // nil to keep the exact bytes
}

// collapse drops colours and redrawn lines as they arrive, so that they take no room from what matters.
func (c *capture) collapse() { c.screen = toolkit.NewScreen(keeper{c}) }

func (c *capture) finish() {
	if c.screen != nil {
		c.screen.Finish()
	}
}

func (c *capture) Write(p []byte) (int, error) {
	if c.live != nil {
		c.live.add(p)
	}
	if c.screen != nil {
		return c.screen.Write(p)
	}
	return keeper{c}.Write(p)
}

// A keeper writes to a capture's store.
type keeper struct{ *capture }

func (c keeper) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	n := min(len(p), c.keep-len(c.head))
	c.head = append(c.head, p[:n]...)
	if c.tail = append(c.tail, p[n:]...); len(c.tail) > 2*c.keep {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-c.keep:])]
	}
	return len(p), nil
}

// text returns n bytes of the stream at most, and a notice in place of the rest.
func (c *capture) text(n int) string {
	text := string(c.head) + string(c.tail)
	if c.total > int64(n) {
		head, tail := toolkit.Head(text, n/2), toolkit.Tail(text, n/2)
		text = fmt.Sprintf("%s\n[Truncated: %d bytes left out. Filter the output, or send it to a file.]\n%s",
			head, c.total-int64(len(head)+len(tail)), tail)
	}
	return text
}
