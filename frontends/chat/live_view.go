package chat

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// inputMargin is the width of what goes before each row of the input.
const inputMargin = 4

// View implements [tea.Model].
//
// No rule spans the screen above the cursor. A terminal that is made narrower wraps such a
// row, and the part that moves up is out of Bubble Tea's reach.
func (m *live) View() tea.View {
	if m.left {
		return tea.NewView("")
	}
	if len(m.gathered) > 0 {
		return m.frame
	}
	if m.pager != nil {
		notice := ""
		if m.question != nil {
			notice = "A question waits for you · ↑↓ scroll · Esc goes back to it"
		}
		view := tea.NewView(m.pager.view(m.screen, notice))
		view.AltScreen = true
		return view
	}
	input, below := m.inputRows(), m.footRows()
	// What reaches the top row is copied to the scrollback by tmux, and a narrower screen adds rows.
	margin := min(m.height/10+1, 3)
	room, border := m.height-margin-len(input)-len(below), 1
	rowsAbove := m.rowsAbove
	if room < m.leastRoom() { // the borders and the status line give way
		input, border, rowsAbove = input[1:len(input)-1], 0, m.crampedRowsAbove
		if m.notice == "" {
			below = below[:len(below)-1]
		}
		room = max(m.height-margin-len(input)-len(below), 0)
	}
	rows := slices.Concat(lastRows(rowsAbove(room), room), input, below)
	for i, row := range rows {
		rows[i] = ansi.Truncate(row, m.width, "…")
	}
	view := tea.NewView(strings.Join(rows, "\n"))
	view.Cursor = m.draft.area.Cursor()
	view.Cursor.X += inputMargin
	view.Cursor.Y += len(rows) - len(below) - len(input) + border
	m.frame = view
	return view
}

// leastRoom is how many rows are needed above the input area. A question must show what a key would allow.
func (m *live) leastRoom() int {
	if m.question == nil {
		return 1
	}
	const gapAndQuestion = 9 // with a title, two rows of the subject, its place, three choices and the hint
	return gapAndQuestion + len(m.queue.rows(m.screen, "", m.width))
}

func (m *live) crampedRowsAbove(room int) []string {
	if m.question == nil {
		return m.rowsAbove(room)
	}
	return m.question.rows(m.screen, m.width-1, room, m.draft.typed())
}

func (m *live) rowsAbove(room int) []string {
	label := "Queued"
	if m.interrupt == nil {
		label = "Not sent"
	}
	queued, gap := m.queue.rows(m.screen, label, m.width), []string{""}
	if m.question != nil {
		rows := slices.Concat(gap, m.question.rows(m.screen, m.width-1, room-1-len(queued), m.draft.typed()))
		if len(rows)+len(queued) < room {
			rows = append(rows, "")
		}
		rows = append(rows, queued...)
		if tasks := m.progress.tasks; len(tasks) > 0 && len(rows)+len(tasks) < room {
			rows = slices.Concat(gap, tasks, rows)
		}
		return rows
	}
	return slices.Concat(m.progress.unfinished, gap, m.progress.activity, m.progress.tasks, queued)
}

func (m *live) inputRows() []string {
	p := m.screen
	accent, _ := m.status.mode()
	mark, heading := ">", ""
	switch typed := m.draft.typed(); {
	case m.menu.searching:
		heading = " Search earlier messages"
	case m.question.takesText():
		accent, heading = yellow, " "+m.question.heading()
	case isOwnCommand(typed):
		accent, heading = yellow, " Your own command. The model will see its output."
	}
	rows := []string{p.paint(accent, "╭─"+heading)}
	for _, row := range m.draft.rows() {
		if m.draft.empty() {
			row = p.paint(dim, m.placeholder())
		}
		rows, mark = append(rows, p.paint(accent, "│ "+mark+" ")+row), " "
	}
	return append(rows, p.paint(accent, "╰"+strings.Repeat("─", m.width-2)))
}

func (m *live) placeholder() string {
	switch {
	case m.menu.searching, m.question.takesText():
		return ""
	case m.interrupt == nil && len(m.queue.texts) > 0:
		return "Enter sends what is above, ↑ edits it"
	case len(m.queue.texts) > 0 && m.question == nil:
		return "Add more, or ↑ to edit what is queued"
	case m.interrupt != nil:
		return "Type to queue a message"
	}
	return "Ask anything · / commands · @ files · ! shell"
}

func (m *live) footRows() (rows []string) {
	p, hint := m.screen, "Shift-Tab: mode"
	if m.status.took > 0 && m.interrupt == nil && m.draft.empty() {
		hint = "Took " + Brief(m.status.took)
	}
	if m.menu.isOpen() {
		rows, hint = m.menu.rows(p, m.width, max(min(m.height/3, 8), 1)), m.menu.hint()
	}
	if m.notice != "" {
		return append(rows, "  "+p.paint(yellow, m.notice))
	}
	return append(rows, spread("  "+m.status.row(p, m.width-3), p.paint(dim, hint), m.width-1))
}
