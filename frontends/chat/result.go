package chat

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
)

func (v *view) showPrinted(e engine.Printed) {
	v.ownOutput = ""
	if !sameText(e.Text, v.ended.Unshown()) {
		v.showEarlierOutput()
	}
	switch {
	case e.Thought:
		v.think(e.Text)
		v.endFlow()
	case v.opts.JSON:
	case !v.streams && v.opts.Result == chains.UnknownForm:
		v.unplaced = append(v.unplaced, e.Text)
	default:
		v.print(e.Text, v.opts.Result == chains.JSONForm)
	}
}

func (v *view) print(text string, besideJSON bool) {
	if besideJSON && !v.streams {
		v.note(plain, text)
		return
	}
	v.say(text)
	v.printed = text
	if _, found := redact.FindMark(text); found {
		v.marked = append(v.marked, text)
	}
}

// say is result for words, which a conversation shows as Markdown.
func (v *view) say(text string) {
	if v.opts.Mode == Script || !v.out.color || text == "" {
		v.result(text)
		return
	}
	v.endFlow()
	v.begin(textBlock)
	v.out.line(plain, v.out.styled(prose(text)))
}

func (v *view) result(text string) {
	if v.opts.JSON || text == "" {
		return
	}
	if v.streams {
		text = prose(text)
	}
	v.endFlow()
	v.out.line(plain, text)
}

// finish leaves the panes at the start of a line, with the result shown once.
func (v *view) finish(result session.Result, interrupted bool) {
	v.log.clearStatus()
	if interrupted && v.log.live && v.transcript == nil && v.log.midLine == nil {
		v.log.put(eraseLine) // the terminal's own "^C"
	}
	v.endFlow()
	text, isJSON := result.Text, v.ended.JSON != nil
	if v.streams {
		text = v.ended.Unshown()
	}
	for _, printed := range v.unplaced {
		if !isJSON || !sameText(printed, text) {
			v.print(printed, isJSON)
		}
	}
	v.leaveTasks()
	if result.Outcome != engine.Done {
		v.showEarlierOutput()
		return
	}
	if v.listed && v.opts.Mode == Script {
		v.note(dim, "Details: "+v.opts.command("runs show "+result.Run))
	}
	v.showOutput(text, isJSON)
}

// showEarlierOutput shows the output of a run that has ended while its Lua command goes on.
// Where nothing streams, there is room for one result only, which is the command's.
func (v *view) showEarlierOutput() {
	if v.streams && v.ended.Outcome == engine.Done {
		v.showOutput(v.ended.Unshown(), v.ended.JSON != nil)
		v.ended.Shown = true
	}
}

func (v *view) showOutput(text string, isJSON bool) {
	switch {
	case sameText(text, v.printed), v.opts.OutputFlag != "":
	case isJSON && v.out.terminal:
		v.result(PrintableJSON(indented(text)))
	default:
		v.say(text)
	}
}

// checkMarks is the error for a script's output that has a mark where its data had a secret.
func (v *view) checkMarks(result session.Result) error {
	if v.opts.Mode != Script {
		return nil
	}
	if v.opts.JSON {
		result = result.Redacted() // as the last event holds it
	}
	for _, text := range append(v.marked, result.Text) {
		if mark, found := result.MarkIn(text); found {
			return markedError(mark)
		}
	}
	return nil
}

func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// indented lays out JSON for reading, unless that would take many screens.
func indented(text string) string {
	const maxBytes = 4 << 10
	var b bytes.Buffer
	if len(text) > maxBytes || json.Indent(&b, []byte(text), "", "  ") != nil {
		return text
	}
	return b.String()
}
