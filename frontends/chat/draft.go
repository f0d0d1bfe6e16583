package chat

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
)

// A draft is the message that is being typed. A long paste stands in it as a marker.
type draft struct {
	area   textarea.Model
	pastes []foldedPaste
	// drawn is the text area as it looks, until the next edit. It lays out all of its text each time it is asked.
	drawn []string
}

type foldedPaste struct{ marker, text string }

func newDraft() *draft {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.DynamicHeight = "", false, true
	area.MaxWidth, area.MaxContentHeight = 0, math.MaxInt32
	area.SetStyles(textarea.Styles{Cursor: textarea.CursorStyle{Blink: true}})
	area.SetVirtualCursor(false)
	// The terminal pastes and selects. The library would start a program to reach the clipboard.
	keys := &area.KeyMap
	for _, binding := range []interface{ Unbind() }{
		&keys.Paste, &keys.CopySelection, &keys.SelectAll, &keys.SelectLineUp, &keys.SelectLineDown,
		&keys.SelectWordForward, &keys.SelectWordBackward, &keys.SelectCharacterForward, &keys.SelectCharacterBackward,
	} {
		binding.Unbind()
	}
	area.Focus()
	return &draft{area: area}
}

func (d *draft) resize(width, maxRows int) {
	d.area.MaxHeight = maxRows
	d.area.SetWidth(width)
	d.edit(nil)
}

// edit gives a key to the text area, which also scrolls to its cursor then.
func (d *draft) edit(msg tea.Msg) {
	d.area, _ = d.area.Update(msg)
	d.drawn = nil
}

// typed is the draft as it shows, and text what it would send.
func (d *draft) typed() string { return d.area.Value() }
func (d *draft) empty() bool   { return d.typed() == "" }

func (d *draft) text() string {
	var pairs []string
	for _, paste := range d.pastes {
		pairs = append(pairs, paste.marker, paste.text)
	}
	return strings.NewReplacer(pairs...).Replace(d.typed())
}

func (d *draft) insert(text string) {
	d.area.InsertString(text)
	d.edit(nil)
}

// set replaces the draft with an earlier message.
func (d *draft) set(text string) {
	const maxLines, maxBytes = 30, 4 << 10
	d.area.Reset()
	d.pastes = nil
	d.insert(d.folded(text, maxLines, maxBytes))
}

func (d *draft) paste(text string) {
	const maxLines, maxBytes = 3, 800
	text = Printable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	d.insert(d.folded(text, maxLines, maxBytes))
}

// folded also folds what the text area would alter: it turns tabs to spaces, and drops U+FFFD.
func (d *draft) folded(text string, maxLines, maxBytes int) string {
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if lines <= maxLines && len(text) <= maxBytes && !strings.ContainsAny(text, "\t\ufffd") {
		return text
	}
	size := fmt.Sprintf("%d lines", lines)
	if lines == 1 {
		size = fmt.Sprintf("%d characters", utf8.RuneCountInString(text))
	}
	marker := fmt.Sprintf("[Paste %d: %s]", len(d.pastes)+1, size)
	d.pastes = append(d.pastes, foldedPaste{marker, text})
	return marker
}

// before gives the draft up to the cursor.
func (d *draft) before() string {
	lines := strings.Split(d.typed(), "\n")[:d.area.Line()+1]
	last := len(lines) - 1
	lines[last] = string([]rune(lines[last])[:d.area.Column()])
	return strings.Join(lines, "\n")
}

// replace puts text in the place of old, which ends at the cursor.
func (d *draft) replace(old, text string) {
	for range utf8.RuneCountInString(old) {
		d.edit(tea.KeyPressMsg{Code: tea.KeyBackspace})
	}
	d.insert(text)
}

// press gives the text area a key of the person's. A marker acts as one character, since part of
// one would be sent in place of its paste: the cursor passes over it, and it is deleted whole or not at all.
func (d *draft) press(key tea.KeyPressMsg) {
	if len(d.pastes) == 0 {
		d.edit(key)
		return
	}
	was, wasAt := d.typed(), len(d.before())
	d.edit(key)
	now, at := d.typed(), len(d.before())
	switch deleted := len(was) - len(now); {
	case now == was:
		if start, end := d.markerAround(now, at); start < end && at < wasAt {
			d.rewrite(now[:start], now[start:])
		} else if start < end {
			d.rewrite(now[:end], now[end:])
		}
	case deleted > 0 && now == was[:at]+was[at+deleted:]:
		start, _ := d.markerAround(was, at)
		_, end := d.markerAround(was, at+deleted)
		if end-start > deleted {
			d.rewrite(was[:start], was[end:])
		}
	case slices.ContainsFunc(d.pastes, func(p foldedPaste) bool { return strings.Count(now, p.marker) < strings.Count(was, p.marker) }):
		d.rewrite(was[:wasAt], was[wasAt:]) // a change of case, or a swap of two characters
	}
}

// markerAround gives the bounds of the marker that an offset lies inside, or else the offset twice.
func (d *draft) markerAround(typed string, at int) (start, end int) {
	start = strings.LastIndex(typed[:at], "[")
	for _, paste := range d.pastes {
		if end = start + len(paste.marker); start >= 0 && at < end && strings.HasPrefix(typed[start:], paste.marker) {
			return start, end
		}
	}
	return at, at
}

// rewrite sets what is typed before the cursor and after it.
func (d *draft) rewrite(before, after string) {
	d.area.SetValue(after)
	d.area.MoveToBegin()
	d.insert(before)
}

func (d *draft) onFirstRow() bool { return d.area.Line() == 0 && d.area.LineInfo().RowOffset == 0 }

func (d *draft) onLastRow() bool {
	line := d.area.LineInfo()
	return d.area.Line() == d.area.LineCount()-1 && line.RowOffset >= line.Height-1
}

func (d *draft) rows() []string {
	if d.drawn == nil {
		for row := range strings.SplitSeq(d.area.View(), "\n") {
			d.drawn = append(d.drawn, strings.TrimRight(row, " "))
		}
	}
	return d.drawn
}
