package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/internal/backticks"
)

// List gives the turns, each with its number and the command that goes back to before it.
func (l *Ledger) List() string {
	if len(l.Turns) == 0 {
		return "There are no turns to take back."
	}
	var text strings.Builder
	for i, turn := range l.Turns {
		fmt.Fprintf(&text, "%d. %s (`/rewind %d`)\n", i+1, codeSpan(turn.Title), len(l.Turns)-i)
	}
	return text.String() + "\nEach command takes back its turn and those below it, from the model's history and from the files."
}

// Rewind takes back the last n turns, of which there must be that many.
func (u Undoer) Rewind(ctx context.Context, n int) (text string, events []engine.Event) {
	kept := len(u.Turns) - n
	gone := u.Turns[kept:]
	restored := u.restoreAll(ctx, u.stack.after(kept))

	events = append(restored.events(), engine.Rewound{Before: gone[0].Runs[0], Turns: n})
	for _, undone := range u.undos { // the model must still know that a turn which it remembers was undone
		if undone.after > kept && undone.of <= kept && undone.toldToModel != nil {
			events = append(events, engine.MessageAdded{Message: undone.toldToModel})
		}
	}
	if tasks := gone[0].tasksBefore; !slices.Equal(tasks, u.tasks) {
		events = append(events, engine.TasksUpdated{Tasks: append([]engine.Todo{}, tasks...)})
	}

	paragraphs := []string{headline(gone)}
	if len(restored) > 0 {
		paragraphs = append(paragraphs, restored.list(u.Env.Root))
	}
	if acts := listActs(gone); acts != "" {
		paragraphs = append(paragraphs, "Whatever these did was not taken back:", acts)
	}
	return strings.Join(paragraphs, "\n\n"), events
}

func headline(gone []*Turn) string {
	text := "Took back the turn " + codeSpan(gone[0].Title) + ". The model no longer sees it."
	if len(gone) > 1 {
		text = fmt.Sprintf("Took back %d turns, from %s on. The model no longer sees them.", len(gone), codeSpan(gone[0].Title))
	}
	switch {
	case slices.ContainsFunc(gone, func(t *Turn) bool { return t.everCleared }):
		text += " That was before `/clear`, so it sees the earlier turns again."
	case slices.ContainsFunc(gone, func(t *Turn) bool { return t.compacted }):
		text += " That was before a compaction, which is taken back too."
	}
	return text
}

func listActs(turns []*Turn) string {
	const maxListed = 20
	var lines []string
	listed := map[string]bool{}
	for _, turn := range turns {
		for _, act := range turn.acts {
			if !listed[act] {
				listed[act], lines = true, append(lines, "- "+codeSpan(act))
			}
		}
	}
	if more := len(lines) - maxListed; more > 0 {
		lines = append(lines[:maxListed], fmt.Sprintf("- and %d more, which the transcript shows", more))
	}
	return strings.Join(lines, "\n")
}

// codeSpan keeps a line from being read as Markdown.
func codeSpan(line string) string {
	if !strings.Contains(line, "`") {
		return "`" + line + "`"
	}
	mark := backticks.Beyond(line, 2)
	return mark + " " + line + " " + mark
}
