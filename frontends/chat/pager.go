package chat

import (
	"fmt"
	"strings"
)

// A page is something that the transcript shows only part of.
type page struct {
	title string
	lines func() []string
}

// A pager shows pages whole, on the terminal's other screen.
type pager struct {
	pages         []page
	at, top       int
	rows          []string
	width, height int
}

func newPager(pages []page, width, height int) *pager {
	p := &pager{pages: pages, at: len(pages) - 1}
	p.resize(width, height)
	return p
}

func (p *pager) resize(width, height int) {
	p.width, p.height = width, max(height-2, 1)
	p.rows = wrapped(p.pages[p.at].lines(), width)
	p.scroll(0)
}

func (p *pager) scroll(by int) { p.top = max(min(p.top+by, len(p.rows)-p.height), 0) }

func (p *pager) turn(by int) {
	if to := p.at + by; to >= 0 && to < len(p.pages) {
		p.at, p.top = to, 0
		p.resize(p.width, p.height+2)
	}
}

// press reports whether the pager stays open.
func (p *pager) press(key string) bool {
	switch key {
	case "up", "k":
		p.scroll(-1)
	case "down", "j", "enter":
		p.scroll(1)
	case "pgup", "b":
		p.scroll(-p.height)
	case "pgdown", "space":
		p.scroll(p.height)
	case "home", "g":
		p.scroll(-len(p.rows))
	case "end", "G":
		p.scroll(len(p.rows))
	case "left":
		p.turn(-1)
	case "right":
		p.turn(1)
	case "esc", "q", "ctrl+o", "ctrl+c", "ctrl+d":
		return false
	}
	return true
}

func (p *pager) view(screen *pane, notice string) string {
	place := fmt.Sprintf("%d of %d", p.at+1, len(p.pages))
	title := screen.paint(chosen, excerpt(p.pages[p.at].title, p.width-len(place)-3))
	body := make([]string, p.height)
	end := p.top + copy(body, p.rows[p.top:])
	foot := screen.paint(dim, fmt.Sprintf("%d-%d of %d · ↑↓ scroll · ←→ others · Esc closes", min(p.top+1, end), end, len(p.rows)))
	if notice != "" {
		foot = screen.paint(yellow, notice)
	}
	return spread(title, screen.paint(dim, place), p.width-1) + "\n" + strings.Join(body, "\n") + "\n" + spread(foot, "", p.width-1)
}
