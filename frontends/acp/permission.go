package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// ask puts a question to the person in the best way that the editor has.
func (t *thread) ask(ctx context.Context, cardID string, q engine.Question) (engine.Answer, error) {
	if q.Verdict != nil {
		return t.seekApproval(ctx, cardID, q)
	}
	if t.offers.mediumFor(q) == byForm {
		answer, err := t.askByForm(ctx, q)
		if err == nil || ctx.Err() != nil || errors.Is(err, engine.ErrSuspended) {
			return answer, err
		}
		t.agent.log.Warn("asking without forms from now on", "error", err)
		t.offers.formsRefused.Store(true)
	}
	if t.offers.formsRefused.Load() {
		t.transcript.showWithoutForm(cardID, q)
	}
	if t.offers.mediumFor(q) == byMessage {
		if q.Live {
			return t.askByDialogs(ctx, cardID, q)
		}
		return engine.Answer{}, engine.ErrSuspended
	}
	return t.askByDialog(ctx, cardID, q)
}

// askByDialog puts a question that has choices, and is not about a call.
func (t *thread) askByDialog(ctx context.Context, cardID string, q engine.Question) (engine.Answer, error) {
	buttons := make([]sdk.PermissionOption, len(q.Choices))
	for i, choice := range q.Choices {
		buttons[i] = sdk.PermissionOption{OptionId: sdk.PermissionOptionId(choice), Kind: sdk.PermissionOptionKindAllowOnce, Name: oneLine(choice)}
		if isRefusal(choice) || q.Plan != "" && choice == session.DiscussPlan {
			buttons[i].Kind = sdk.PermissionOptionKindRejectOnce
		}
	}
	picked, err := t.pick(ctx, questionCall(cardID, q), buttons)
	if err != nil || picked < 0 {
		return engine.Answer{}, err
	}
	return q.Read(q.Choices[picked])
}

// isRefusal reports a choice that says no, such as "No, keep it". It decides only which mark an editor draws.
func isRefusal(choice string) bool {
	words := strings.FieldsFunc(strings.ToLower(choice), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",.:;!()", r) })
	refusals := []string{"no", "n", "not", "don't", "never", "none", "false", "reject", "deny", "decline", "cancel", "abort", "stop", "skip"}
	return len(words) > 0 && slices.Contains(refusals, words[0])
}

// pick opens the editor's dialog, and gives the index of the button that was pressed, or -1 for one that was not offered.
func (t *thread) pick(ctx context.Context, call *sdk.SessionUpdateToolCall, buttons []sdk.PermissionOption) (int, error) {
	reply, err := request[sdk.RequestPermissionResponse](ctx, t, sdk.ClientMethodSessionRequestPermission, sdk.RequestPermissionRequest{
		SessionId: t.id, ToolCall: inDialog(call), Options: buttons,
	})
	if err != nil {
		return -1, err
	}
	if reply.Outcome.Selected == nil {
		// The editor is cancelling the turn, and may say so only after this answer.
		t.interrupt()
		return -1, context.Canceled
	}
	return slices.IndexFunc(buttons, func(b sdk.PermissionOption) bool { return b.OptionId == reply.Outcome.Selected.OptionId }), nil
}

// questionCall is the card of a question that is not about a call.
func questionCall(cardID string, q engine.Question) *sdk.SessionUpdateToolCall {
	text := strings.TrimSpace(q.Text)
	call := &sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(cardID), Status: sdk.ToolCallStatusPending, Title: escapeMarkdown(oneLine(cmp.Or(text, "Question"))),
	}
	switch {
	case q.Plan != "":
		call.Kind, call.Content = sdk.ToolKindSwitchMode, []sdk.ToolCallContent{textContent(visible(q.Plan))}
	case strings.Contains(text, "\n"): // the title says all of a single line
		call.Content = []sdk.ToolCallContent{plainContent(text)}
	}
	return call
}

// inDialog gives a call in the form that a permission request takes, where an empty field must stay unset.
func inDialog(call *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	asked := sdk.ToolCallUpdate{
		ToolCallId: call.ToolCallId, Status: sdk.PatchSet(call.Status), Title: sdk.PatchSet(call.Title), Kind: sdk.PatchFromPtr(optional(call.Kind)),
	}
	if call.Content != nil {
		asked.Content = sdk.PatchSet(call.Content)
	}
	if call.Locations != nil {
		asked.Locations = sdk.PatchSet(call.Locations)
	}
	if call.RawInput != nil {
		asked.RawInput = sdk.PatchSet(call.RawInput)
	}
	return asked
}
