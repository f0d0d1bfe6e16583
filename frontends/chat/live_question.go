package chat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

const (
	// armingTime is too short to read a question in, so a key within it was meant for something else.
	armingTime = 300 * time.Millisecond
	// loneKeyTime is how long a digit must stand alone to be an answer, and not the start of a message.
	loneKeyTime = 400 * time.Millisecond
)

// An openQuestion is a question in the live terminal.
//
// It shares the keyboard with a person who may be typing a message, and not looking. So every
// character goes to the draft, and the question reads the draft only if that was begun after the
// question could be seen. Even then an approval takes just a digit that nothing follows, or a
// word such as "y" with Enter. All else stays a message. No choice is selected at first, so a
// stray Enter answers nothing.
type openQuestion struct {
	sheet
	// whole is the title of the form that the sheet is a field of.
	whole   string
	remarks []styledLine
	query   query
	// reply is nil while no answer is awaited.
	reply chan<- typedAnswer

	// armed says that the question has been in view for armingTime, and ownsDraft that the draft has been empty since.
	armed, ownsDraft bool
	// epoch tells a timer that is still meant from one that a later key has overtaken.
	epoch int
	// selected is the choice that the arrows are on, or -1.
	selected int
	// focused says that Tab has turned digits and arrows from the draft to the choices.
	focused bool
	// instructing says that the person has chosen to say what to do instead.
	instructing, showsWhy bool

	// subject is wrapped for subjectWidth. It is scrolled to top, and page rows of it are in view.
	subjectRows             []string
	subjectWidth, top, page int
	// cramped says that the last frame had no room for the subject and a choice.
	cramped bool
}

type (
	armedMsg   questionTimer
	loneKeyMsg questionTimer
)

type questionTimer struct {
	question *openQuestion
	epoch    int
}

var instruct = choice{label: "Reject, and say what to do instead"}

// approvalKeys puts first the choices that every approval has, so that a key which rejects one never allows another.
func approvalKeys(choices []choice) []choice {
	var once, lasting []choice
	for _, c := range choices {
		if c.legend == "" {
			once = append(once, c)
		} else {
			lasting = append(lasting, c)
		}
	}
	if i := slices.IndexFunc(lasting, func(c choice) bool { return c.word == "edits" }); i >= 0 { // few approvals have it
		edits := lasting[i]
		lasting = append(slices.Delete(lasting, i, i+1), edits)
	}
	return slices.Concat(once, []choice{instruct}, lasting)
}

func (m *live) takeQuestion(msg tea.Msg) tea.Cmd {
	q := m.question
	if s, presented := msg.(sheet); presented {
		m.question = &openQuestion{sheet: s, selected: -1}
		if !s.continues || q == nil {
			return m.question.rearm()
		}
		m.question.whole = cmp.Or(q.whole, q.title)
		m.question.remarks, m.question.ownsDraft = q.remarks, q.ownsDraft
		if m.question.armed = q.armed; !q.armed {
			return m.question.rearm()
		}
		return nil
	}
	if q == nil {
		return nil
	}
	switch msg := msg.(type) {
	case remarkMsg:
		q.remarks = append(q.remarks, styledLine(msg))
	case queryMsg:
		q.query, q.reply = msg.query, msg.reply
		if !q.query.takesText && !slices.Contains(q.choices, instruct) {
			q.choices = approvalKeys(q.choices)
		}
	case dismissMsg:
		m.question = nil
		m.status.readModes(m.session)
	case armedMsg:
		if msg.question == q && m.pager == nil {
			q.armed, q.ownsDraft = true, m.draft.empty()
		}
	case loneKeyMsg:
		if msg.question == q && msg.epoch == q.epoch && m.pager == nil {
			m.answerWithDraft()
		}
	}
	return nil
}

// rearm keeps the question deaf for a moment.
func (q *openQuestion) rearm() tea.Cmd {
	if q == nil {
		return nil
	}
	q.armed, q.ownsDraft, q.focused, q.selected = false, false, false, -1
	return after(armingTime, armedMsg{question: q})
}

// takesText reports whether what is typed now is an answer, and no message.
func (q *openQuestion) takesText() bool {
	return q != nil && q.ownsDraft && (q.query.takesText || q.instructing)
}

// noteEdit starts the wait that makes a lone digit an answer. It must be the
// draft's first key: one that is pasted, or left by deleting, is part of a message.
func (m *live) noteEdit(firstKey bool) tea.Cmd {
	q := m.question
	if q == nil {
		return nil
	}
	q.epoch++
	q.ownsDraft = q.ownsDraft || q.armed && m.draft.empty()
	typed := m.draft.typed()
	if firstKey && len(typed) == 1 && q.ownsDraft && !q.instructing && !m.menu.searching && (q.numbered(typed) >= 0 && len(q.choices) < 10 || typed == "?" && q.why != nil) {
		return after(loneKeyTime, loneKeyMsg{q, q.epoch})
	}
	return nil
}

// recall puts an earlier message in the draft. It answers no approval, though it be "yes".
func (m *live) recall(text string) {
	m.draft.set(text)
	if q := m.question; q != nil {
		q.ownsDraft = q.takesText() || q.armed && text == ""
	}
}

// numbered gives the choice that a number stands for, or -1.
func (q *openQuestion) numbered(typed string) int {
	n, err := strconv.Atoi(typed)
	if err != nil || n < 1 || n > len(q.choices) || q.choices[n-1].legend == unnumbered {
		return -1
	}
	return n - 1
}

// meant gives the choice that Enter would make, or -1.
func (q *openQuestion) meant(typed string) int {
	typed = strings.TrimSpace(typed)
	switch {
	case q.selected >= 0:
		return q.selected
	case !q.ownsDraft || q.instructing || typed == "":
		return -1
	case q.numbered(typed) >= 0 || q.query.takesText:
		return q.numbered(typed)
	}
	answer := readAnswer(typed)
	return slices.IndexFunc(q.choices, func(c choice) bool { return answer.Reason == "" && c.word == wordFor(answer) })
}

// pressAtQuestion takes the keys that are no part of a message.
func (m *live) pressAtQuestion(key string) (used bool) {
	q := m.question
	if q == nil {
		return false
	}
	q.epoch++
	n := len(q.choices)
	picks := q.armed && n > 0 && !q.instructing
	arrows := picks && (q.focused || m.draft.empty())
	switch {
	case key == "pgup":
		q.top -= q.page
	case key == "pgdown":
		q.top += q.page
	case key == "ctrl+d" && q.armed && (m.draft.empty() || q.focused):
		m.answer(typedAnswer{declined: true}, "Declined")
	case key == "esc" && q.instructing:
		q.instructing = false
	case key == "tab" && picks && !m.draft.empty(): // it may have been meant to complete a word, with Enter to follow
		q.focused = true
	case q.focused && q.numbered(key) >= 0:
		q.selected = q.numbered(key)
	case key == "tab" && picks, key == "down" && arrows:
		q.selected = (q.selected + 1) % n
	case key == "up" && arrows && q.selected < 0: // it may have been meant for the history, with Enter to follow
		q.selected = max(slices.Index(q.choices, instruct), 0)
	case key == "up" && arrows:
		q.selected = (q.selected + n - 1) % n
	case key == "enter" && q.selected >= 0:
		m.choose(q.selected)
	default:
		q.focused, q.selected = false, -1
		return false
	}
	return true
}

// answerWithDraft reports whether the draft was meant for the question.
func (m *live) answerWithDraft() bool {
	q, text := m.question, m.draft.text()
	if q == nil || !q.ownsDraft {
		return false
	}
	if q.reply == nil {
		return q.takesText() // it stays for the next part
	}
	switch meant := q.meant(text); {
	case meant >= 0:
		m.draft.set("")
		m.choose(meant)
	case q.takesText():
		m.draft.set("")
		if q.instructing && strings.TrimSpace(text) != "" && (readAnswer(text).Reason == "" || asksWhy(text)) {
			text = strconv.Quote(text) // a "yes" here is no approval
		}
		if text != "" {
			m.history.remember(text)
		}
		m.answer(typedAnswer{line: text}, text)
	case asksWhy(text) && q.why != nil:
		m.draft.set("")
		q.showsWhy = !q.showsWhy
	default:
		return false
	}
	return true
}

func (m *live) choose(i int) {
	q := m.question
	q.focused, q.selected = false, -1
	switch c := q.choices[i]; {
	case c == instruct:
		q.instructing, q.ownsDraft = true, true
	case q.cramped && !q.query.takesText && readAnswer(c.word).Approved:
		m.notice = "Too small to show what you would allow"
	default:
		m.answer(typedAnswer{line: c.word}, c.label)
	}
}

// answer leaves a record in the transcript, unless the call's own line will say as much.
func (m *live) answer(given typedAnswer, shown string) {
	q := m.question
	if q.reply == nil {
		return
	}
	if q.query.takesText {
		m.say(func(v *view) {
			for w := range v.work.Around(v.asked) {
				w.View.answered = true
			}
			v.showBlock(v.log.paint(bold, "? "+q.title), prefixed("  ", flowed(prose(shown), m.width-2)))
		})
	} else if a := readAnswer(given.line); a.Always || a.Edits {
		m.say(func(v *view) { v.note(dim, shown) })
	}
	q.reply <- given
	q.reply, q.remarks = nil, nil
}
