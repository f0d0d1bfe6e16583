package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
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
	inquiry bool // it holds a question, and no call
	output  commandOutput
}

// describe gives all that is known of a call before it runs.
func describe(id string, v engine.Verdict) toolCall {
	action := v.Action
	call := toolCall{
		ID:      id,
		Status:  sdk.ToolCallStatusPending,
		Title:   oneLine(cmp.Or(action.Title, v.Call.Name(), "unnamed tool")),
		Kind:    cmp.Or(sdk.ToolKind(action.Kind), sdk.ToolKindOther),
		Content: diffOf(action),
	}
	if v.Decision.Action == policies.Deny { // some editors show nothing of a card but its title
		call.Title += oneLine(fmt.Sprintf(" (denied by %s)", v.Decision.Rule))
	}
	if action.Kind != tools.Execute { // editors show a command as it is, and other titles as Markdown
		call.Title = escapeMarkdown(call.Title)
	}
	if action.Path != "" {
		call.Locations = []location{{Path: action.Path, Line: action.Line}}
		if action.Change != nil {
			call.Locations[0].Line = cmp.Or(action.Line, action.Change.Line)
		}
	}
	if args := v.Call.Args; len(args) <= maxRawInput && json.Valid(args) {
		call.RawInput = args
	}
	return call
}

func diffOf(action tools.Action) []content {
	if action.Change == nil {
		return nil
	}
	return []content{{Type: "diff", diff: &diff{Path: action.Path, OldText: action.Change.Old, NewText: action.Change.New}}}
}

func (t *transcript) callDecided(id string, e engine.CallDecided) {
	c := &card{id: id, verdict: e.Verdict}
	t.cards[id] = c
	if !e.Hidden {
		t.reveal(c)
	}
}

func (t *transcript) asked(id string, e engine.Asked) {
	if e.Verdict == nil {
		if len(e.Choices) > 0 { // the dialog needs a card to stand on
			t.callDecided(id, engine.CallDecided{Verdict: engine.Verdict{Action: tools.Action{Title: e.Text}}})
			t.cards[id].inquiry = true
		}
		return
	}
	c := t.cards[id]
	if c == nil { // a resumed run asks about a call of an earlier pass
		c = &card{id: id}
		t.cards[id] = c
	}
	c.verdict = *e.Verdict
	if !c.shown {
		t.reveal(c)
	}
}

func (t *transcript) answered(id string, answer engine.Answer) {
	if c := t.cards[id]; c != nil && c.inquiry {
		result := engine.CallResult{Outcome: engine.Done, Result: tools.Result{Text: cmp.Or(string(answer.Value), "Declined.")}}
		t.callEnded(id, result)
	}
}

func (t *transcript) reveal(c *card) {
	call := describe(c.id, c.verdict)
	call.Update = "tool_call"
	if action := c.verdict.Action; action.Kind == tools.Execute && t.displayTerminal {
		// Zed makes the terminal only with the card. It stays unseen until the card's content names it.
		call.Meta.TerminalInfo = &terminalMeta{ID: c.id, Cwd: action.Path}
	}
	c.shown, t.promptLast = true, false
	t.updates.send(call)
}

// shownCard returns nil for a hidden call and for one that has ended.
func (t *transcript) shownCard(id string) *card {
	if c := t.cards[id]; c != nil && c.shown {
		return c
	}
	return nil
}

func (t *transcript) change(c *card, status sdk.ToolCallStatus, body ...content) {
	t.updates.send(toolCall{Update: "tool_call_update", ID: c.id, Status: status, Content: body})
}

func (t *transcript) callStarted(id string) {
	if c := t.shownCard(id); c != nil {
		t.change(c, sdk.ToolCallStatusInProgress)
	}
}

func (t *transcript) callEnded(id string, result engine.CallResult) {
	c := t.shownCard(id)
	delete(t.cards, id)
	if c == nil {
		return
	}
	if result.Outcome != engine.Done {
		result.Text = cmp.Or(result.Text, "The call was "+string(result.Outcome)+".")
	}
	action := c.verdict.Action
	switch {
	case action.Kind == tools.Execute:
		t.commandEnded(c, result)
	case result.Outcome != engine.Done:
		t.change(c, sdk.ToolCallStatusFailed, append(diffOf(action), resultContent(result.Result))...)
	case action.Change != nil:
		t.change(c, sdk.ToolCallStatusCompleted, diffOf(action)...)
	default:
		t.change(c, sdk.ToolCallStatusCompleted, resultContent(result.Result))
	}
}

func resultContent(result tools.Result) content {
	return textContent(fenced(string(result.Format), tools.Truncate(result.Text, maxCardText)))
}

// abandonCards fails the calls whose run ended, or died, without their results.
func (t *transcript) abandonCards() {
	if len(t.cards) == 0 {
		return
	}
	lost := engine.CallResult{Outcome: engine.Failed, Result: tools.Result{Text: "The call was interrupted and has no result."}}
	for _, id := range slices.Sorted(maps.Keys(t.cards)) {
		t.callEnded(id, lost)
	}
}
