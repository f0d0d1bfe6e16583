package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/frontends/internal/progress"
	"github.com/catena/catena/schemas"
)

const (
	unfinished   engine.Outcome = "unfinished"
	dispatchTool                = schemas.AgentToolset + "." + engine.DispatchTool
)

// A transcriber turns a session's events into entries.
type transcriber struct {
	top    Entry
	record session.Record
	// These are of the current run. Questions are apart, since one may share its call's address.
	holders   progress.Fold[*Entry]
	questions map[engine.Address]*Entry
	forks     map[engine.Address]engine.Forked
}

func newTranscriber() *transcriber {
	return &transcriber{
		holders:   progress.Fold[*Entry]{Keep: progress.KeepViews},
		questions: map[engine.Address]*Entry{}, forks: map[engine.Address]engine.Forked{},
	}
}

func (t *transcriber) transcript(info archive.Info) *Transcript {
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
	case engine.Steered:
		t.put(promptEntry(engine.RunStarted{Prompt: e.Prompt}))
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
	case engine.Forked:
		t.forks[e.At] = e
	case engine.TasksUpdated:
		t.listTasks(e)
	case engine.Asked:
		t.ask(e)
	case engine.Answered:
		t.answer(e)
	case engine.CallDecided, engine.CallEnded, engine.LaneStarted, engine.LaneEnded, engine.CompactionStarted, engine.Compacted:
		t.holders.Take(e, r.Time, t.addSpan)
	}
}

// addSpan takes the events that come in pairs.
func (t *transcriber) addSpan(w *progress.Work[*Entry]) {
	switch e := t.record.Event.(type) {
	case engine.CallDecided:
		toolset, tool := schemas.CanonicalTool(e.Call.Toolset, e.Call.Tool)
		t.open(w, &Entry{
			Kind: Tool, Title: progress.Title(e.Verdict), Tool: toolset + "." + tool,
			Args: e.Call.Args, Diff: hunks(e.Action.Change), hidden: e.Hidden,
		})
	case engine.CallEnded:
		closeEntry(w.View, e.Outcome, e.Text)
	case engine.LaneStarted:
		t.open(w, &Entry{Kind: Lane, Title: e.Label, lane: e.At})
	case engine.LaneEnded:
		closeEntry(w.View, e.Outcome, e.Error)
	case engine.CompactionStarted:
		t.open(w, &Entry{Kind: Compaction, Title: "Compact context"})
	case engine.Compacted:
		closeEntry(w.View, e.Outcome, e.Text+e.Error)
	}
}

// put adds an entry to the nearest call or lane around the event.
func (t *transcriber) put(e *Entry) *Entry {
	holder := &t.top
	for w := range t.holders.Around(t.record.Event.Address()) {
		if w.View != nil {
			holder = w.View
			break
		}
	}
	e.Time = t.record.Time.UTC()
	holder.Entries = slices.Insert(holder.Entries, t.placeAmong(holder.Entries, e), e)
	return e
}

// placeAmong is the end, except for a lane that started after some that it comes before.
func (t *transcriber) placeAmong(entries []*Entry, e *Entry) int {
	place, fork := len(entries), e.lane.Parent()
	for e.Kind == Lane && place > 0 {
		before := entries[place-1].lane
		if before.Parent() != fork || t.forks[fork].CompareLanes(before, e.lane) <= 0 {
			break
		}
		place--
	}
	return place
}

func (t *transcriber) say(kind Kind, text string) {
	if strings.TrimSpace(text) != "" {
		t.put(&Entry{Kind: kind, Text: text})
	}
}

func (t *transcriber) open(w *progress.Work[*Entry], e *Entry) {
	if w.View == nil { // a resumed run may open it again
		e.Status = unfinished
		w.View = t.put(e)
	}
}

func closeEntry(e *Entry, outcome engine.Outcome, text string) {
	if e != nil {
		e.Status, e.Text = outcome, text
	}
}

// holderAt gives the entry of the call, lane or compaction at an address, or nil.
func (t *transcriber) holderAt(at engine.Address) *Entry {
	if w := t.holders.At(at); w != nil {
		return w.View
	}
	return nil
}

func (t *transcriber) start(e engine.RunStarted) {
	t.holders.Clear()
	clear(t.questions)
	t.put(promptEntry(e))
}

func promptEntry(e engine.RunStarted) *Entry {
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
	return entry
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
	for w := range t.holders.Around(at) {
		if w.View != nil && (w.View.Tool == dispatchTool || w.View.Tool == schemas.AgentToolset+"."+engine.WorkflowTool) {
			return true
		}
	}
	return false
}

// listTasks shows the list in place of the call that set it.
func (t *transcriber) listTasks(e engine.TasksUpdated) {
	t.standAside(e.At)
	if len(e.Tasks) > 0 || e.At != "" { // a rewind to before there was a list shows none
		t.put(&Entry{Kind: Tasks, Tasks: e.Tasks})
	}
}

func (t *transcriber) standAside(at engine.Address) {
	if call := t.holderAt(at); call != nil && call.Kind == Tool {
		call.hidden = true
		t.holders.At(at).View = nil
	}
}

func (t *transcriber) ask(e engine.Asked) {
	if call := t.holderAt(e.At); e.Kind != engine.Inquiry && call != nil {
		call.hidden = false
		return
	}
	if call := t.holderAt(e.At.Parent()); call != nil && call.Tool == schemas.AgentToolset+"."+engine.QuestionTool {
		t.standAside(e.At.Parent())
	}
	if t.questions[e.At] == nil {
		t.questions[e.At] = t.put(&Entry{Kind: Question, Title: e.Text, Text: e.Plan, Choices: e.Choices})
	}
}

func (t *transcriber) answer(e engine.Answered) {
	if asked := cmp.Or(t.questions[e.At], t.holderAt(e.At)); asked != nil {
		asked.Answer = &e.Answer
	}
}

// hunks gives a change as a unified diff, with a line for each file only if it is to several.
func hunks(change *tools.Change) string {
	if change == nil {
		return ""
	}
	var text strings.Builder
	for _, file := range change.ByFile("") {
		if file.Name != "" {
			text.WriteString(file.Heading() + "\n")
		}
		text.WriteString(fileHunks(&file.Change))
	}
	return text.String()
}

func fileHunks(change *tools.Change) string {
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
