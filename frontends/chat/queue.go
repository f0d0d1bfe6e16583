package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine/session"
)

// A queue holds the messages that were sent and that no model has yet.
//
// The session has the first of them too, to give to the turn that is going on. It keeps
// them in the same order, so counts are enough to tell which it has taken.
type queue struct {
	texts []string
	// handed is how many the session has been given.
	handed int
}

// hand gives the session those that a turn could take. It stops at one that must be run by itself.
func (q *queue) hand(s *session.Session) {
	for ; q.handed < len(q.texts) && !isOwnCommand(q.texts[q.handed]); q.handed++ {
		prompt, _, err := compose(q.texts[q.handed], "", s.WorkDir())
		if err != nil {
			return // its own turn says why
		}
		s.Steer(prompt)
	}
}

// delivered drops the messages that a turn has taken.
func (q *queue) delivered(n int) {
	n = min(n, q.handed)
	q.texts, q.handed = q.texts[n:], q.handed-n
}

// settle takes back from the session what the turn that has ended did not take.
func (q *queue) settle(s *session.Session) {
	q.delivered(max(q.handed-len(s.TakeQueued()), 0))
	q.handed = 0
}

// takeLast takes the newest message back, unless a turn has it by now.
func (q *queue) takeLast(s *session.Session) (text string, ok bool) {
	last := len(q.texts) - 1
	if last < 0 {
		return "", false
	}
	if last < q.handed {
		waiting := s.TakeQueued()
		if len(waiting) == 0 {
			return "", false
		}
		for _, prompt := range waiting[:len(waiting)-1] {
			s.Steer(prompt)
		}
		q.handed--
	}
	text, q.texts = q.texts[last], slices.Clip(q.texts[:last])
	return text, true
}

func (q *queue) rows(p *pane, label string, width int) (rows []string) {
	const maxRows = 3
	if earlier := len(q.texts) - maxRows; earlier > 0 {
		rows = append(rows, p.paint(dim, fmt.Sprintf("  … %d earlier", earlier)))
	}
	for _, text := range lastRows(q.texts, maxRows) {
		rows = append(rows, p.paint(magenta, "  "+label+": ")+excerpt(text, width-len(label)-5))
	}
	return rows
}

func isOwnCommand(text string) bool { return strings.HasPrefix(text, "!") }
