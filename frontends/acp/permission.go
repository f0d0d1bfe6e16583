package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
)

const (
	optionAllow  = "allow_once"
	optionReject = "reject_once"
)

type permissionRequest struct {
	SessionID sdk.SessionId          `json:"sessionId"`
	ToolCall  toolCall               `json:"toolCall"`
	Options   []sdk.PermissionOption `json:"options"`
}

// ask puts a question in the editor's permission dialog.
func (t *thread) ask(ctx context.Context, cardID string, q engine.Question) (engine.Answer, error) {
	allow, reject := "Allow", "Reject"
	if q.Kind == engine.UnknownOutcome {
		allow, reject = "Run it again", "Skip it"
	}
	reply, err := request[sdk.RequestPermissionResponse](ctx, t, sdk.ClientMethodSessionRequestPermission, permissionRequest{
		SessionID: t.id,
		ToolCall:  questionCall(cardID, q),
		Options: []sdk.PermissionOption{
			{OptionId: optionAllow, Kind: sdk.PermissionOptionKindAllowOnce, Name: allow},
			{OptionId: optionReject, Kind: sdk.PermissionOptionKindRejectOnce, Name: reject},
		},
	})
	if err != nil {
		return engine.Answer{}, err
	}
	if reply.Outcome.Selected == nil {
		// The editor is cancelling the turn, and may say so only after this answer.
		t.interrupt()
		return engine.Answer{}, context.Canceled
	}
	return engine.Answer{Approved: reply.Outcome.Selected.OptionId == optionAllow, By: engine.ByPerson}, nil
}

// questionCall describes the call in full, since some editors show the request and not the card.
func questionCall(cardID string, q engine.Question) toolCall {
	if q.Verdict == nil {
		return toolCall{ID: cardID, Status: sdk.ToolCallStatusPending, Title: escapeMarkdown(oneLine(q.Text))}
	}
	call := describe(cardID, *q.Verdict)
	switch action := q.Verdict.Action; {
	case action.Command != "":
		call.Content = []content{textContent(fenced("sh", action.Command))}
		if action.Path != "" {
			call.Content = append(call.Content, textContent("In "+escapeMarkdown(oneLine(action.Path))))
		}
	case action.Change == nil:
		call.Content = []content{textContent(fenced("json", string(q.Verdict.Call.Args)))}
	}
	for _, remark := range []string{q.Text, q.Verdict.Decision.Reason} {
		if remark != "" {
			call.Content = append(call.Content, textContent(prose(remark)))
		}
	}
	return call
}
