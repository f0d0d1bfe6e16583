package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/trace"
	"github.com/catena/catena/frontends/internal/progress"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

const (
	// maxCardText is the most of a result that a card shows.
	maxCardText = 64 << 10
	// maxRawInput keeps a file's content from being sent again as an argument.
	maxRawInput = 4 << 10
)

// A card is a tool call that has not ended.
type card struct {
	id      string
	verdict engine.Verdict
	shown   bool
	output  commandOutput
	// owner is the sub-agent or the lane that makes the call, if one does.
	owner *job
	// lent says that a dialog has replaced the title, and rejected that the person said no, and no more.
	lent, rejected, judged bool
	// A card that is not a call holds a question or a compaction.
	question   *engine.Question
	compaction bool
}

// describe gives all that is known of a call before it runs, but for its title.
func describe(id string, v engine.Verdict) *sdk.SessionUpdateToolCall {
	action := v.Action
	call := &sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(id),
		Status:     sdk.ToolCallStatusPending,
		Kind:       cmp.Or(sdk.ToolKind(action.Kind), sdk.ToolKindOther),
		Content:    diffOf(action),
	}
	if action.Workflow != "" {
		call.Content = workflowContent(action)
	}
	if action.Path != "" {
		line := action.Line
		if action.Change != nil {
			line = cmp.Or(line, action.Change.Line)
		}
		call.Locations = []sdk.ToolCallLocation{{Path: action.Path, Line: optional(int64(line))}}
	}
	for _, file := range action.Files {
		if file.Writes {
			call.Locations = append(call.Locations, sdk.ToolCallLocation{Path: file.Path})
		}
	}
	if args := v.Call.Args; len(args) <= maxRawInput && json.Valid(args) {
		call.RawInput = args
	}
	return call
}

// cardTitle says all that matters of a refused call, since some editors show nothing of a card but its title.
func cardTitle(v engine.Verdict) string {
	title := cmp.Or(progress.Title(v), "unnamed tool")
	if args, ok := progress.Dispatch(v.Call); ok {
		title = dispatchName(args)
	}
	if v.Decision.Action == policies.Deny {
		title += fmt.Sprintf(" (denied by %s)", v.Decision.Rule)
	}
	return title
}

// title says whose call it is, too, and whether the judge let it run.
func (c *card) title() string {
	title := cardTitle(c.verdict)
	if c.owner != nil {
		title = c.owner.tag + " › " + title
	}
	if c.judged {
		title += " (approved by the judge)"
	}
	return titleText(c.verdict, title)
}

// onlyListsTasks reports a call that the plan view shows. It gets a card only if it cannot simply run.
func onlyListsTasks(v engine.Verdict) bool {
	return v.Call.Toolset == schemas.AgentToolset && v.Call.Tool == engine.TaskListTool && v.Invalid == "" && v.Decision.Action == policies.Allow
}

func diffOf(action tools.Action) []sdk.ToolCallContent {
	if action.Change == nil {
		return nil
	}
	var content []sdk.ToolCallContent
	for _, file := range action.Change.ByFile(action.Path) {
		if file.Note != "" {
			content = append(content, textContent(escapeMarkdown(oneLine(file.Heading()))))
		}
		content = append(content, sdk.ToolCallContent{Diff: &sdk.ToolCallContentDiff{Path: file.Path, OldText: file.Old, NewText: file.New}})
	}
	return content
}

func (t *transcript) callDecided(id string, e engine.CallDecided) {
	c := t.cards[id]
	if c == nil {
		c = &card{id: id}
		t.cards[id] = c
	}
	if c.verdict = e.Verdict; e.Hidden || c.shown || onlyListsTasks(e.Verdict) {
		return
	}
	t.noteWork(e.At, progress.Title(e.Verdict), 1)
	if !t.isQuiet(e.At) {
		t.reveal(c, e.At)
	}
}

func (t *transcript) asked(record session.Record, e engine.Asked) {
	if e.Verdict == nil {
		if t.root == "" { // the person is asked in the main thread
			t.inquired(record, e.Question)
		}
		return
	}
	id := record.Card()
	c := t.cards[id]
	if c == nil { // a resumed run asks about a call of an earlier pass
		c = &card{id: id}
		t.cards[id] = c
	}
	c.verdict = *e.Verdict
	if !c.shown {
		t.reveal(c, e.At)
	}
}

func (t *transcript) reveal(c *card, at engine.Address) {
	c.owner = t.ownerAt(at.Parent())
	call := describe(c.id, c.verdict)
	call.Title = c.title()
	if action := c.verdict.Action; action.Kind == tools.Execute && t.offers.displayTerminal {
		// Zed makes the terminal only with the card. It stays unseen until the card's content names it.
		call.Meta = zedMeta("terminal_info", zedTerminal{ID: c.id, Cwd: action.Path})
	}
	if args, ok := progress.Dispatch(c.verdict.Call); ok && len(args.Prompts) == 0 {
		call.Meta = t.childMeta(c.id)
	}
	c.shown = true
	t.open(sdk.SessionUpdate{ToolCall: call})
}

// shownCard returns nil for a hidden call and for one that has ended.
func (t *transcript) shownCard(id string) *card {
	if c := t.cards[id]; c != nil && c.shown {
		return c
	}
	return nil
}

func (t *transcript) callStarted(w *work, record session.Record) {
	c := t.cards[record.Card()]
	if c == nil {
		return
	}
	if c.shown {
		t.change(c.id, sdk.ToolCallStatusInProgress)
	}
	if args, ok := progress.Dispatch(c.verdict.Call); ok {
		t.dispatched(w, record, c, args)
	} else if c.verdict.Action.Workflow != "" {
		t.workflowStarted(w, c)
	}
}

func (t *transcript) callEnded(j *job, id string, e engine.CallEnded) {
	if j != nil && j.id == id {
		delete(t.cards, id)
		t.endJob(j, e.Outcome, e.Text)
		return
	}
	t.endCard(id, e.CallResult)
}

func (t *transcript) endCard(id string, result engine.CallResult) {
	c := t.shownCard(id)
	delete(t.cards, id)
	if c == nil {
		return
	}
	if c.rejected && result.Outcome == engine.Denied { // the result's own words are for the model
		result.Text = "You rejected this, and it did not run."
	} else if result.Outcome != engine.Done {
		result.Text = cmp.Or(result.Text, "The call was "+string(result.Outcome)+".")
	}
	action := c.verdict.Action
	switch {
	case action.Kind == tools.Execute:
		t.commandEnded(c, result)
	case result.Outcome != engine.Done:
		t.change(c.id, sdk.ToolCallStatusFailed, withBody(append(diffOf(action), resultContent(result.Result))...))
	case action.Change != nil:
		t.change(c.id, sdk.ToolCallStatusCompleted, withBody(diffOf(action)...))
	default:
		body := []sdk.ToolCallContent{resultContent(result.Result)}
		for _, image := range result.Images {
			body = append(body, sdk.ToolContent(imageBlock(image)))
		}
		t.change(c.id, sdk.ToolCallStatusCompleted, withBody(body...))
	}
}

func resultContent(result tools.Result) sdk.ToolCallContent {
	return textContent(fenced(string(result.Format), tools.Truncate(result.Text, maxCardText)))
}

func plainContent(text string) sdk.ToolCallContent { return resultContent(tools.Result{Text: text}) }

// abandonCards fails the calls whose run ended, or died, without their results.
func (t *transcript) abandonCards() {
	t.waiting = false
	clear(t.awaited)
	for _, w := range t.work.ByAddress() {
		if w.View != nil {
			delete(t.cards, w.View.id)
		}
	}
	t.endJobs(trace.Interrupted)
	t.work.Clear()
	if len(t.cards) == 0 {
		return
	}
	lost := engine.CallResult{Outcome: engine.Failed, Result: tools.Result{Text: "The call was interrupted and has no result."}}
	for _, id := range slices.Sorted(maps.Keys(t.cards)) {
		switch c := t.cards[id]; {
		case c.compaction:
			t.compacted(id, engine.Compacted{Outcome: engine.Cancelled})
		case c.question != nil:
			delete(t.cards, id)
			t.change(c.id, sdk.ToolCallStatusFailed)
		default:
			t.endCard(id, lost)
		}
	}
}
