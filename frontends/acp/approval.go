package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/frontends/internal/dialog"
)

// maxWhys bounds how often "why" is shown and hidden, for a program that always picks the last button.
const maxWhys = 6

// seekApproval puts a question about a call.
func (t *thread) seekApproval(ctx context.Context, cardID string, q engine.Question) (engine.Answer, error) {
	d := dialog.For(q, t.session.Info().Dir)
	if manner := dialog.Manner(*q.Verdict); manner != "" { // an editor titles a command's dialog by the command
		d.Notes = slices.Insert(d.Notes, 0, "It runs"+manner+".")
	}
	if owner := t.transcript.lendCard(cardID); owner != "" {
		d.Notes = slices.Insert(d.Notes, 0, "From: "+owner)
	}
	call, buttons := approvalCall(cardID, *q.Verdict, d), buttonsOf(d.Choices)
	var picked int
	var err error
	if t.offers.dialogShowsContent() {
		picked, err = t.pickWithWhy(ctx, call, buttons, d.Why)
	} else {
		call.Title += titleAlone(*q.Verdict, d)
		picked, err = t.pick(ctx, call, buttons)
	}
	if err != nil || picked < 0 {
		return engine.Answer{}, err
	}
	return d.Choices[picked].Answer, nil
}

// pickWithWhy adds a last button that answers nothing: the dialog comes again, with or without the rule that asks.
// It keeps its place, so that a second click meets no other button. The protocol has no kind
// for it, and one that rejects is safe with an editor that acts on the kind.
func (t *thread) pickWithWhy(ctx context.Context, call *sdk.SessionUpdateToolCall, buttons []sdk.PermissionOption, why []string) (int, error) {
	explained := *call
	explained.Content = append(slices.Clip(call.Content), textContent(prose(strings.Join(why, "\n"))))
	for n := range maxWhys {
		shown, label := call, "Why am I asked?"
		if n%2 == 1 {
			shown, label = &explained, "Hide why"
		}
		button := sdk.PermissionOption{OptionId: "why", Kind: sdk.PermissionOptionKindRejectOnce, Name: label}
		if picked, err := t.pick(ctx, shown, append(slices.Clip(buttons), button)); err != nil || picked != len(buttons) {
			return picked, err
		}
		if call.Content == nil {
			call.Content = []sdk.ToolCallContent{} // none would leave the reasons in place
		}
	}
	return t.pick(ctx, &explained, buttons)
}

func buttonsOf(choices []dialog.Choice) []sdk.PermissionOption {
	buttons := make([]sdk.PermissionOption, len(choices))
	for i, choice := range choices {
		kind := sdk.PermissionOptionKind(choice.Kind)
		if choice.Kind == dialog.AllowEdits {
			kind = sdk.PermissionOptionKindAllowAlways
		}
		buttons[i] = sdk.PermissionOption{OptionId: sdk.PermissionOptionId(choice.Kind), Kind: kind, Name: oneLine(choice.Label)}
	}
	return buttons
}

// approvalCall describes the call in full, since some editors show the request and not the card.
// A command is in the title alone: every editor shows that, and Zed wraps it where it would cut off a code block.
func approvalCall(cardID string, v engine.Verdict, d dialog.Dialog) *sdk.SessionUpdateToolCall {
	call := describe(cardID, v)
	call.Title, call.Content = titleText(v, cmp.Or(d.Command, d.Title)), diffOf(v.Action)
	add := func(markdown string) { call.Content = append(call.Content, textContent(markdown)) }
	switch {
	case d.Input != "":
		add("With this input:\n" + fenced("", d.Input))
	case d.Workflow != "":
		add(fenced("", d.Workflow))
	case d.Arguments != "":
		add(fenced("json", d.Arguments))
	}
	for _, note := range d.Notes {
		add(prose(note))
	}
	return call
}

// titleAlone gives what a title must add in an editor that may show no more of a dialog than that and the buttons.
func titleAlone(v engine.Verdict, d dialog.Dialog) string {
	var parts []string
	if d.Input != "" {
		parts = append(parts, "With this input: "+d.Input)
	}
	if d.Arguments != "" {
		parts = append(parts, string(v.Call.Args))
	}
	if parts = append(parts, d.Notes...); len(parts) == 0 {
		return ""
	}
	return titleText(v, " · "+strings.Join(parts, " · "))
}

// titleText makes text fit for a call's title. Editors show a command's as it is, and others as Markdown.
func titleText(v engine.Verdict, text string) string {
	if v.Action.Kind == tools.Execute {
		return oneLine(text)
	}
	return escapeMarkdown(oneLine(text))
}

// lendCard notes that a dialog takes the place of a card's title and content, and says whose call it is.
func (t *transcript) lendCard(id string) (owner string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.shownCard(id)
	if c == nil {
		return ""
	}
	c.lent = true
	if c.owner == nil {
		return ""
	}
	return strings.TrimPrefix(c.owner.name, laneMark)
}

// callAnswered gives a card back its own title.
func (t *transcript) callAnswered(c *card, answer engine.Answer) {
	c.rejected = !answer.Approved && answer.By == engine.ByPerson && answer.Reason == ""
	if c.judged = answer.By == engine.ByJudge; c.judged || c.lent {
		t.change(c.id, sdk.ToolCallStatusPending, sdk.WithUpdateTitle(c.title()))
	}
}
