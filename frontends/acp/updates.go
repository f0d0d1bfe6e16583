package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"
)

// notify sends an update. It takes no context, because a cancelled turn still has cards to close.
func (a *agent) notify(n sdk.SessionNotification) {
	if err := a.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, wireForm(n)); err != nil {
		a.log.Error("sending an update", "session", n.SessionId, "error", err)
	}
}

func (t *transcript) send(update sdk.SessionUpdate) {
	t.notify(sdk.SessionNotification{SessionId: t.id, Update: update})
}

// open sends an update that adds an entry to the thread.
func (t *transcript) open(update sdk.SessionUpdate) {
	t.promptLast = false
	t.send(update)
}

// change updates a card, always with its status: VS Code draws a card without one as completed.
func (t *transcript) change(cardID string, status sdk.ToolCallStatus, changes ...sdk.ToolCallUpdateOpt) {
	t.send(sdk.UpdateToolCall(sdk.ToolCallId(cardID), append(changes, sdk.WithUpdateStatus(status))...))
}

func answerChunk(text string, id *sdk.MessageId) sdk.SessionUpdate {
	return sdk.SessionUpdate{AgentMessageChunk: &sdk.SessionUpdateAgentMessageChunk{Content: sdk.TextBlock(text), MessageId: id}}
}

func thoughtChunk(text string, id *sdk.MessageId) sdk.SessionUpdate {
	return sdk.SessionUpdate{AgentThoughtChunk: &sdk.SessionUpdateAgentThoughtChunk{Content: sdk.TextBlock(text), MessageId: id}}
}

// thinkingCard opens the card of work that is not a tool call.
func thinkingCard(id, title string, meta sdk.Meta) sdk.SessionUpdate {
	return sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(id), Title: title, Kind: sdk.ToolKindThink, Status: sdk.ToolCallStatusInProgress, Meta: meta,
	}}
}

// withBody replaces a card's content, unless there is none to put there.
func withBody(body ...sdk.ToolCallContent) sdk.ToolCallUpdateOpt { return sdk.WithUpdateContent(body) }

func withMeta(meta sdk.Meta) sdk.ToolCallUpdateOpt {
	return func(update *sdk.SessionToolCallUpdate) { update.Meta = sdk.PatchSet(meta) }
}

func textContent(markdown string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(markdown))
}

// optional leaves a zero value out of a message.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
