package chat

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"
)

// A menu offers ways to finish the word at the cursor, or earlier messages.
type menu struct {
	word  string
	items []candidate
	at    int
	// moved says that the person has picked with the arrows.
	moved bool
	// searching says that the items are earlier messages, and the draft is what to look for.
	searching bool
}

func (m *menu) isOpen() bool { return len(m.items) > 0 || m.searching }

func (m *menu) move(by int) {
	if n := len(m.items); n > 0 {
		m.at, m.moved = (m.at+by+n)%n, true
	}
}

func (m *menu) rows(p *pane, width, maxRows int) (rows []string) {
	if len(m.items) == 0 {
		return []string{p.paint(dim, "  No earlier message has that.")}
	}
	shown := min(len(m.items), maxRows)
	first := min(max(m.at-shown/2, 0), len(m.items)-shown)
	column := 0
	for _, item := range m.items[first : first+shown] {
		column = max(column, uniseg.StringWidth(excerpt(item.text, width-3)))
	}
	for i := first; i < first+shown; i++ {
		item := m.items[i]
		name := excerpt(item.text, width-3)
		row, about := "  "+name, dim
		if i == m.at {
			row, about = p.paint(chosen, "❯ "+name), plain
		}
		if room := width - column - 5; item.about != "" && room >= 20 {
			row += strings.Repeat(" ", column-uniseg.StringWidth(name)+2) + p.paint(about, excerpt(item.about, room))
		}
		rows = append(rows, row)
	}
	return rows
}

func (m *menu) hint() string {
	if len(m.items) == 0 {
		return "Esc closes"
	}
	return fmt.Sprintf("%d of %d · Tab takes it", m.at+1, len(m.items))
}
