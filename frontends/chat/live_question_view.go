package chat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// rows draws the question in at most room rows. Its subject scrolls between a title and choices that stay in view.
func (q *openQuestion) rows(p *pane, width, room int, typed string) []string {
	bar := p.paint(yellow, "┃")
	width--
	title := prefixed(" ", flowed(p.paint(bold, q.title), width-1))
	if from := joined(q.lane, q.whole); from != "" {
		title = slices.Insert(title, 0, " "+p.paint(cyan, clip("In "+from, width-1)))
	}
	if q.subjectWidth != width {
		q.subjectRows, q.subjectWidth = wrapped(q.subject(p, width), width), width
	}
	const restOfQuestion = 4 // a title, two rows of the subject and the hint
	body, notes, choices := q.subjectRows, q.noteRows(p, width), q.choiceRows(p, width, room-restOfQuestion, typed)
	hint := []string{" " + p.paint(dim, q.hint(typed))}

	// On a small screen whatever does not fit scrolls too, so that all can be read.
	const leastBody = 3
	subjectAt := 0
	spare := func() int { return room - len(title) - len(notes) - len(choices) - len(hint) }
	if spare() < min(len(body), leastBody) {
		if q.showsWhy || len(q.remarks) > 0 { // a key has just brought these
			body, notes = notes, body
		}
		subjectAt = len(title) - 1
		body, title, notes = slices.Concat(title[1:], body, notes), title[:1], nil
	}
	if spare() > len(body) {
		choices = slices.Insert(choices, 0, "")
	}
	reachesSubject := true
	if len(body) > spare() {
		q.page = max(spare()-1, 1)
		q.top = max(min(q.top, len(body)-q.page), 0)
		reachesSubject = subjectAt < q.top+q.page || q.top+q.page == len(body)
		place := fmt.Sprintf("  … lines %d-%d of %d · PgUp, PgDn or Ctrl-O", q.top+1, q.top+q.page, len(body))
		body = append(slices.Clone(body[q.top:q.top+q.page]), p.paint(yellow, place))
	}
	q.cramped = !reachesSubject || len(title)+len(body)+len(notes) >= room
	rows := slices.Concat(title, body, notes, choices, hint)
	return prefixed(bar, rows[:min(len(rows), max(room, 1))])
}

func (q *openQuestion) noteRows(p *pane, width int) (rows []string) {
	add := func(s style, text string) {
		rows = append(rows, prefixed(" ", flowed(p.paint(s, strings.TrimSpace(text)), width-1))...)
	}
	for _, note := range q.notes {
		add(plain, note)
	}
	for _, reason := range q.why {
		if q.showsWhy {
			add(dim, reason)
		}
	}
	for _, remark := range q.remarks {
		add(remark.style, remark.text)
	}
	return rows
}

func (q *openQuestion) choiceRows(p *pane, width, room int, typed string) (rows []string) {
	meant := q.meant(typed)
	if q.instructing {
		meant = slices.Index(q.choices, instruct)
	}
	shown := len(q.choices)
	if shown > room {
		shown = max(room-1, 1)
	}
	first := min(max(meant-shown/2, 0), len(q.choices)-shown)
	for i := first; i < first+shown; i++ {
		key, keyStyle, labelStyle, mark := strconv.Itoa(i+1)+")", cyan, plain, "  "
		if q.choices[i].legend == unnumbered {
			key = unnumbered
		}
		if i == meant {
			keyStyle, labelStyle, mark = chosen, chosen, " ❯"
		}
		margin := p.paint(keyStyle, mark+" "+key) + " "
		for _, row := range flowed(p.paint(labelStyle, q.choices[i].label), max(width-len(key)-4, 2)) {
			rows, margin = append(rows, margin+row), strings.Repeat(" ", len(key)+4)
		}
	}
	if more := len(q.choices) - shown; more > 0 {
		rows = append(rows, p.paint(dim, fmt.Sprintf("   … %d more · ↑↓ shows them", more)))
	}
	return rows
}

// hint says what the keys do at this moment.
func (q *openQuestion) hint(typed string) string {
	switch {
	case !q.armed:
		return ""
	case q.instructing:
		return "Enter rejects with your words · Esc goes back"
	case q.meant(typed) >= 0:
		return "Enter chooses"
	case q.focused:
		return "A number or ↑↓, then Enter · or type on"
	case q.takesText() && q.choices == nil:
		return "Type your answer · Ctrl-D declines"
	case q.takesText():
		return "Press a number, or type · Ctrl-D declines"
	case typed != "" && q.choices == nil:
		return "Enter queues your message · then answer"
	case typed != "":
		return "Enter queues your message · Tab answers first"
	}
	return "Press a number · ? why · Esc interrupts"
}

// heading is that of the input area while it takes the answer.
func (q *openQuestion) heading() string {
	if q.instructing {
		return "What to do instead"
	}
	return strings.Trim(q.query.prompt, " :")
}
