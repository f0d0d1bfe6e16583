package engine

import (
	"fmt"
	"path"
	"slices"

	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// ResultMessages returns the results of one reply's calls as the model reads them.
// Calls that ran side by side may bring the same note, which is given with the first.
func ResultMessages(calls []llm.ToolCall, results []CallResult) []*llm.Message {
	messages := make([]*llm.Message, len(calls))
	var given []string
	for i, call := range calls {
		message := results[i].message(call)
		for _, note := range results[i].Notes {
			if slices.Contains(given, note.Path) {
				continue
			}
			given = append(given, note.Path)
			message.Notes = append(message.Notes, note.Path)
			if note.Text != "" {
				message.Content += fmt.Sprintf("\n\nThe project's notes for work in %s/, from %s. They outrank those of the folders above:\n\n%s",
					path.Dir(note.Path), note.Path, note.Text)
			}
		}
		messages[i] = message
	}
	return messages
}

// briefing says which notes the model had before it for the reply that ends the history.
// One that a summary or a full window has since pushed out is given again.
func (h *History) briefing() *tools.Briefing {
	var briefing tools.Briefing
	for _, m := range h.sent() {
		briefing.Has = append(briefing.Has, m.Notes...)
	}
	return &briefing
}

// takeNotes passes on what a call's notes mean for later calls and for the person.
func (b *batch) takeNotes(at Address, notes []tools.Note) error {
	for _, note := range notes {
		b.urls.give(note.Text)
		if note.Remark == "" {
			continue
		}
		if err := b.host.Emit(Noticed{Place{at}, note.Remark}); err != nil {
			return err
		}
	}
	return nil
}
