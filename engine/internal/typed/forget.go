package typed

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// Forget removes a session's lines. One that names no session goes if the session holds what it says.
func (h History) Forget(store *journal.Journal, id string) error {
	var sent []sentText
	types := []string{engine.RunStarted{}.Type(), engine.Commanded{}.Type(), engine.Answered{}.Type()}
	wanted := func(eventType string) bool { return slices.Contains(types, eventType) }
	// A damaged session must still be deletable, so what can be read has to do.
	_ = store.Read(journal.Selection{Session: id, Wanted: wanted}, func(r journal.Record) { sent = append(sent, sentIn(r.Event)) })
	return h.rewrite(func(lines [][]byte) [][]byte {
		return slices.DeleteFunc(lines, func(data []byte) bool {
			line, ok := readLine(data)
			if !ok || line.Session != "" {
				return line.Session == id
			}
			typed := singleSpaced(strings.ReplaceAll(line.Text, `\ `, " "))
			return slices.ContainsFunc(sent, func(text sentText) bool { return text.isWhatCameOf(typed) })
		})
	})
}

// A sentText is what a session holds of a typed line: single-spaced, and with
// a mark where the line held a key, or the "@" and the folder of a file.
type sentText string

var gap = redact.Mark("gap")

func sentIn(event engine.Event) sentText {
	var text string
	switch e := event.(type) {
	case engine.Commanded:
		text = e.Text
	case engine.Answered:
		if json.Unmarshal(e.Value, &text) != nil {
			text = string(e.Value)
		}
	case engine.RunStarted:
		if text = e.Typed; text != "" {
			e.Prompt = e.Prompt[min(1, len(e.Prompt)):]
		}
		for _, part := range e.Prompt {
			text += part.Text
			if part.File != nil {
				text += gap + filepath.Base(part.File.Path())
			}
		}
	}
	return sentText(singleSpaced(strings.NewReplacer(effects.Format1Mark, gap, `\ `, " ").Replace(text)))
}

func (t sentText) isWhatCameOf(typed string) bool {
	unescaped := strings.TrimPrefix(typed, "/") // "//" starts a message with a slash
	return t != "" && (redact.Fits(string(t), typed) || redact.Fits(string(t), unescaped))
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }
