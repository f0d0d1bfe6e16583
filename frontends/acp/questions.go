package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// inquired shows a question that is not about a call: as a card for its answer to go on, or as a message.
func (t *transcript) inquired(record session.Record, q engine.Question) {
	call := t.shownCard(cardAt(record.Run, record.Event.Address().Parent()))
	if t.offers.mediumFor(q) != byForm || call == nil || call.verdict.Call.Tool != engine.QuestionTool {
		t.showQuestion(record.Card(), q)
	}
}

// showWithoutForm adds what the thread lacks of a question that was meant for a form.
func (t *transcript) showWithoutForm(id string, q engine.Question) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.awaited[id] {
		t.showQuestion(id, q)
	}
}

func (t *transcript) showQuestion(id string, q engine.Question) {
	if t.offers.mediumFor(q) == byMessage && !q.Live {
		text := visible(q.Text)
		if q.Schema != nil {
			text += "\n\n" + quoted("Your next message is the answer. It must fit:\n"+fenced("json", string(q.Schema)))
		}
		t.say(&t.answer, text)
		t.awaited[id] = true
		return
	}
	if t.cards[id] != nil {
		return
	}
	if q.Plan != "" && !t.offers.dialogShowsContent() {
		t.say(&t.answer, visible(q.Plan))
	}
	t.cards[id] = &card{id: id, shown: true, question: &q}
	t.open(sdk.SessionUpdate{ToolCall: questionCall(id, q)})
}

// awaitsAnswer says that the thread shows a question which the next prompt would answer.
func (t *transcript) awaitsAnswer() bool {
	for _, c := range t.cards {
		if c.question != nil && c.question.Plan == "" {
			return true
		}
	}
	return len(t.awaited) > 0
}

func (t *transcript) answered(id string, answer engine.Answer) {
	text := "Declined"
	if answer.By == engine.ByNobody {
		text = "Not answered"
		if !t.offers.forms() {
			text += " (this editor shows no forms)"
		}
	}
	if answer.Approved && json.Unmarshal(answer.Value, &text) != nil {
		text = string(answer.Value)
	}
	if t.awaited[id] {
		delete(t.awaited, id)
		if answer.Approved {
			t.showPrompt(engine.Prompt{{Text: text}})
		}
	}
	switch c := t.shownCard(id); {
	case c == nil:
	case c.question != nil:
		delete(t.cards, id)
		call := questionCall(id, *c.question)
		call.Title += " → " + escapeMarkdown(headline(text))
		if c.question.Plan == "" {
			call.Content = append(call.Content, textContent(fenced("", text)))
		}
		status := sdk.ToolCallStatusCompleted
		if !answer.Approved || len(c.question.Choices) > 0 && isRefusal(text) { // editors tick what is completed
			status = sdk.ToolCallStatusFailed
		}
		t.change(id, status, sdk.WithUpdateTitle(call.Title), withBody(call.Content...))
	default:
		t.callAnswered(c, answer)
	}
}
