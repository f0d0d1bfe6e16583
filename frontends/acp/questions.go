package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// inquired shows a question that is not about a call: as a card for its answer to go on, or as a message.
func (t *transcript) inquired(record session.Record, q engine.Question) {
	id, medium := record.Card(), t.offers.mediumFor(q)
	if medium == byMessage {
		text := visible(q.Text)
		if q.Schema != nil {
			text += "\n\n" + quoted("Your next message is the answer. It must fit:\n"+fenced("json", compactJSON(q.Schema)))
		}
		t.say(&t.answer, text)
		t.awaited[id] = true
		return
	}
	call := t.shownCard(cardAt(record.Run, record.Event.Address().Parent()))
	if t.cards[id] != nil || medium == byForm && call != nil && call.verdict.Call.Tool == engine.QuestionTool {
		return
	}
	if q.Plan != "" && !t.offers.dialogShowsContent() {
		t.say(&t.answer, visible(q.Plan))
	}
	t.cards[id] = &card{id: id, shown: true, question: &q}
	opening := questionCall(id, q)
	opening.Update = "tool_call"
	t.open(opening)
}

func (t *transcript) answered(id string, answer engine.Answer) {
	text := "Declined"
	if answer.Approved && json.Unmarshal(answer.Value, &text) != nil {
		text = string(answer.Value)
	}
	switch c := t.shownCard(id); {
	case t.awaited[id]:
		delete(t.awaited, id)
		if answer.Approved {
			t.showPrompt(engine.Prompt{{Text: text}})
		}
	case c == nil:
	case c.question != nil:
		delete(t.cards, id)
		call := questionCall(id, *c.question)
		call.Update, call.Status = "tool_call_update", sdk.ToolCallStatusCompleted
		call.Title += " → " + escapeMarkdown(headline(text))
		if c.question.Plan == "" {
			call.Content = append(call.Content, textContent(fenced("", text)))
		}
		t.updates.send(call)
	case answer.By == engine.ByJudge:
		title := describe(id, c.verdict).Title + " (approved by the judge)"
		t.updates.send(toolCall{Update: "tool_call_update", ID: id, Status: sdk.ToolCallStatusPending, Title: title})
	}
}
