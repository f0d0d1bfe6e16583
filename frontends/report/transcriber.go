package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

const (
	unfinished   engine.Outcome = "unfinished"
	dispatchTool                = schemas.AgentToolset + "." + engine.DispatchTool
)

// A transcriber folds a session's events into entries.
type transcriber struct {
	top    Entry
	record session.Record
	// These are of the current run. Questions are apart, since one may share its call's address.
	holders, questions map[engine.Address]*Entry
}

func newTranscriber() *transcriber {
	return &transcriber{holders: map[engine.Address]*Entry{}, questions: map[engine.Address]*Entry{}}
}

func (t *transcriber) transcript(info session.Info) *Transcript {
	return &Transcript{Version: 1, Info: info, Entries: append([]*Entry{}, worthShowing(t.top.Entries)...)}
}

func worthShowing(entries []*Entry) []*Entry {
	return slices.DeleteFunc(entries, func(e *Entry) bool {
		e.Entries = worthShowing(e.Entries)
		return len(e.Entries) == 0 && (e.hidden || e.Kind == Lane && e.Status == engine.Done)
	})
}

func (t *transcriber) add(r session.Record) {
	t.record = r
	switch e := r.Event.(type) {
	case engine.RunStarted:
		t.start(e)
	case engine.RunEnded:
		t.end(e)
	case engine.RunResumed:
		t.say(Notice, "The turn was resumed.")
	case engine.Commanded:
		t.say(Command, e.Text)
	case engine.Cleared:
		t.say(Notice, "The model's history was cleared.")
	case engine.Noticed:
		t.say(Notice, e.Text)
	case engine.CallRemarked:
		t.say(Notice, e.Text)
	case engine.Printed:
		kind := Output
		if e.Thought {
			kind = Thinking
		}
		t.say(kind, e.Text)
	case engine.Replied:
		t.reply(e)
	case engine.TasksUpdated:
		t.listTasks(e)
	case engine.Asked:
		t.ask(e)
	case engine.Answered:
		t.answer(e)
	default:
		t.addSpan(e)
	}
}

// addSpan takes the events that come in pairs.
func (t *transcriber) addSpan(event engine.Event) {
	switch e := event.(type) {
	case engine.CallDecided:
		toolset, tool := schemas.CanonicalTool(e.Call.Toolset, e.Call.Tool)
		t.open(&Entry{
			Kind: Tool, Title: cmp.Or(e.Action.Title, e.Call.Name()), Tool: toolset + "." + tool,
			Args: e.Call.Args, Diff: hunks(e.Action.Change), hidden: e.Hidden,
		})
	case engine.CallEnded:
		t.close(e.Outcome, e.Text)
	case engine.LaneStarted:
		t.open(&Entry{Kind: Lane, Title: e.Label})
	case engine.LaneEnded:
		t.close(e.Outcome, e.Error)
	case engine.CompactionStarted:
		t.open(&Entry{Kind: Compaction, Title: "Compact context"})
	case engine.Compacted:
		t.close(e.Outcome, e.Text+e.Error)
	}
}

// put adds an entry to the nearest call or lane around the event.
func (t *transcriber) put(e *Entry) *Entry {
	holder := &t.top
	for at := t.record.Event.Address(); at != "" && holder == &t.top; at = at.Parent() {
		holder = cmp.Or(t.holders[at], holder)
	}
	e.Time = t.record.Time.UTC()
	holder.Entries = append(holder.Entries, e)
	return e
}

func (t *transcriber) say(kind Kind, text string) {
	if strings.TrimSpace(text) != "" {
		t.put(&Entry{Kind: kind, Text: text})
	}
}

func (t *transcriber) open(e *Entry) {
	if at := t.record.Event.Address(); t.holders[at] == nil { // a resumed run may open it again
		e.Status = unfinished
		t.holders[at] = t.put(e)
	}
}

func (t *transcriber) close(outcome engine.Outcome, text string) {
	if e := t.holders[t.record.Event.Address()]; e != nil {
		e.Status, e.Text = outcome, text
	}
}

func (t *transcriber) start(e engine.RunStarted) {
	clear(t.holders)
	clear(t.questions)
	entry := &Entry{Kind: Prompt}
	var words []string
	if e.Typed != "" {
		words, e.Prompt = append(words, e.Typed), e.Prompt[min(1, len(e.Prompt)):]
	}
	for _, part := range e.Prompt {
		switch {
		case part.Image != nil:
			entry.Images = append(entry.Images, *part.Image)
		case part.File != nil:
			entry.Files = append(entry.Files, *part.File)
		case part.Text != "":
			words = append(words, part.Text)
		}
	}
	if e.Input != nil {
		words = append(words, chains.Text(engine.Plain(e.Input.Data)))
	}
	entry.Text = strings.Join(words, "\n")
	t.put(entry)
}

func (t *transcriber) end(e engine.RunEnded) {
	t.record.Event = engine.RunEnded{} // its address is where the run failed, but it belongs at the top
	if e.Outcome == engine.Done {
		t.say(Answer, e.Unshown())
	} else {
		t.put(&Entry{Kind: Stopped, Status: e.Outcome, Text: e.Error})
	}
}

func (t *transcriber) reply(e engine.Replied) {
	switch {
	case e.Message == nil:
	case e.Show == chains.ShowAnswer || t.isSubAgent(e.At):
		if t.say(Thinking, e.Message.Thinking); strings.TrimSpace(e.Message.Content) != "" {
			t.put(&Entry{Kind: Answer, Text: e.Message.Content, Model: e.Model})
		}
	case e.Show == chains.ShowThought:
		t.say(Thinking, e.Message.Thinking+e.Message.Content)
	}
}

// isSubAgent reports whether a step is a sub-agent's own, and not of a hook, the judge or a compaction.
func (t *transcriber) isSubAgent(at engine.Address) bool {
	if at.UnderPart() {
		return false
	}
	for ; at != ""; at = at.Parent() {
		if holder := t.holders[at]; holder != nil && holder.Tool == dispatchTool {
			return true
		}
	}
	return false
}

// listTasks shows the list in place of the call that set it.
func (t *transcriber) listTasks(e engine.TasksUpdated) {
	t.standAside(e.At)
	t.put(&Entry{Kind: Tasks, Tasks: e.Tasks})
}

func (t *transcriber) standAside(at engine.Address) {
	if call := t.holders[at]; call != nil && call.Kind == Tool {
		call.hidden = true
		delete(t.holders, at)
	}
}

func (t *transcriber) ask(e engine.Asked) {
	if call := t.holders[e.At]; e.Kind != engine.Inquiry && call != nil {
		call.hidden = false
		return
	}
	if call := t.holders[e.At.Parent()]; call != nil && call.Tool == schemas.AgentToolset+"."+engine.QuestionTool {
		t.standAside(e.At.Parent())
	}
	if t.questions[e.At] == nil {
		t.questions[e.At] = t.put(&Entry{Kind: Question, Title: e.Text, Text: e.Plan, Choices: e.Choices})
	}
}

func (t *transcriber) answer(e engine.Answered) {
	if asked := cmp.Or(t.questions[e.At], t.holders[e.At]); asked != nil {
		asked.Answer = &e.Answer
	}
}

// hunks gives a change as a unified diff without file names.
func hunks(change *tools.Change) string {
	if change == nil {
		return ""
	}
	before := ""
	if change.Old != nil {
		before = *change.Old
	}
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, change.New), udiff.DefaultContextLines)
	if err != nil {
		return fmt.Sprintf("(no diff: %v)", err)
	}
	for _, hunk := range diff.Hunks {
		hunk.FromLine += max(change.Line-1, 0)
		hunk.ToLine += max(change.Line-1, 0)
	}
	text := diff.String()
	return text[max(strings.Index(text, "@@"), 0):]
}
