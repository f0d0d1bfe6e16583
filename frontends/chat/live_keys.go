package chat

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// gather holds back a character for a long draft, to type it with those that follow at once. Each edit lays out
// the whole draft, so text that a program types, or a paste that is not marked as one, would take quadratic time.
func (m *live) gather(msg tea.Msg) (_ tea.Cmd, gathered bool) {
	const longDraft, wait = 80, 15 * time.Millisecond
	key, isKey := msg.(tea.KeyPressMsg)
	switch {
	case !isKey || key.Text == "" || m.pager != nil || m.question != nil && m.question.focused:
		return nil, false
	case len(m.gathered) > 0:
		m.gathered = append(m.gathered, key.Text...)
		return nil, true
	case len(m.draft.typed()) < longDraft:
		return nil, false
	}
	m.gathered = []byte(key.Text)
	return after(wait, gatheredMsg{}), true
}

func (m *live) typeGathered() tea.Cmd {
	if len(m.gathered) == 0 {
		return nil
	}
	text := string(m.gathered)
	m.gathered = nil
	return m.press(tea.KeyPressMsg{Code: tea.KeyExtended, Text: text})
}

// press gives a key to the first that has a use for it: the pager, a menu, a question, the input area.
func (m *live) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	if msg.Code == tea.KeyExtended { // several characters, which may spell a key's name
		key = ""
	}
	if key == "ctrl+j" { // Enter, when it was typed before the terminal was in raw mode
		key = "enter"
	}
	if m.notice = ""; key != "ctrl+c" {
		m.leaveBy = time.Time{}
	}
	if m.pager != nil {
		if m.pager.press(key) {
			return nil
		}
		return m.closePager()
	}
	if cmd, used := m.pressInMenu(key); used {
		return cmd
	}
	if m.pressAtQuestion(key) {
		return nil
	}
	firstKey := m.draft.empty()
	switch key {
	case "enter":
		return m.enter()
	case "alt+enter", "shift+enter":
		m.draft.insert("\n")
	case "esc":
		if m.interrupt != nil {
			m.interrupt()
		}
		return nil
	case "ctrl+c":
		return m.cancel()
	case "ctrl+d":
		if m.draft.empty() && m.interrupt == nil {
			return m.leave()
		}
		m.draft.press(msg)
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		wipe := ansi.EraseEntireScreen + ansi.CursorPosition(1, m.frame.Cursor.Y+2) // the frame then starts on the second row
		return tea.Sequence(tea.Raw(wipe), tea.ClearScreen)
	case "ctrl+o":
		m.openPager()
		return nil
	case "ctrl+r":
		m.menu = menu{searching: true}
	case "shift+tab":
		if err := m.status.cycle(m.session); err != nil {
			m.notice = PrintableLine(err.Error())
		}
		return nil
	case "tab": // opens a menu that was closed
	case "up", "ctrl+p":
		m.walk(msg, 1, m.draft.onFirstRow())
		return nil
	case "down", "ctrl+n":
		m.walk(msg, -1, m.draft.onLastRow())
		return nil
	case "":
		m.draft.insert(msg.Text)
	default:
		m.draft.press(msg)
	}
	return tea.Batch(m.offer(), m.noteEdit(firstKey))
}

func (m *live) paste(text string) tea.Cmd {
	arm := m.closePager()
	m.draft.paste(text)
	m.menu = menu{searching: m.menu.searching}
	if q := m.question; q != nil { // Enter is now for what was pasted
		q.focused, q.selected = false, -1
	}
	return tea.Batch(arm, m.offer(), m.noteEdit(false))
}

// offer opens, narrows or closes the menu, for the draft as it is now.
func (m *live) offer() tea.Cmd {
	if m.menu.searching {
		m.menu = menu{searching: true, items: m.history.search(m.draft.typed())}
		return nil
	}
	if m.menu = (menu{}); m.question.takesText() || isOwnCommand(m.draft.typed()) {
		return nil
	}
	m.menu.word, m.menu.items = m.completer.complete(m.draft.before())
	if !strings.HasPrefix(m.menu.word, "@") || m.completer.listing {
		return nil
	}
	m.completer.listing = true
	dir := m.session.WorkDir()
	return func() tea.Msg { return filesMsg(listFiles(dir)) }
}

func (m *live) pressInMenu(key string) (_ tea.Cmd, used bool) {
	if !m.menu.isOpen() {
		return nil, false
	}
	switch {
	case key == "up", key == "ctrl+p":
		m.menu.move(-1)
	case key == "down", key == "ctrl+n", key == "ctrl+r" && m.menu.searching:
		m.menu.move(1)
	case key == "esc", key == "ctrl+c" && m.menu.searching:
		m.menu = menu{}
	case key != "tab" && key != "enter":
		return nil, false
	case m.menu.searching:
		if len(m.menu.items) > 0 {
			m.recall(m.menu.items[m.menu.at].text)
		}
		m.menu = menu{}
	default:
		return m.complete(key == "enter")
	}
	return nil, true
}

// complete takes the menu's item. Enter also sends one that nothing can follow, and leaves alone what may be whole as it is.
func (m *live) complete(entered bool) (_ tea.Cmd, used bool) {
	word, item := m.menu.word, m.menu.items[m.menu.at]
	isFile, isCommand := strings.HasPrefix(word, "@"), strings.HasPrefix(word, "/")
	isWhole := slices.ContainsFunc(m.menu.items, func(c candidate) bool { return c.text == word })
	if entered && !m.menu.moved && (isWhole || !isFile && !isCommand) {
		return nil, false
	}
	if strings.HasSuffix(item.text, "/") {
		m.draft.replace(word, item.text)
		return m.offer(), true
	}
	if entered && !isFile && !item.takesWords {
		m.draft.replace(word, item.text)
		return m.enter(), true
	}
	m.draft.replace(word, item.text+" ")
	return m.offer(), true
}

// walk moves the cursor by a row. From the edge it goes to a queued message, or through the history.
func (m *live) walk(msg tea.KeyPressMsg, back int, atEdge bool) {
	if !atEdge {
		m.draft.press(msg)
		return
	}
	if back > 0 && m.draft.empty() {
		if text, ok := m.queue.takeLast(m.session); ok {
			m.recall(text)
			return
		}
	}
	if entry, moved := m.history.step(back, m.draft.text()); moved {
		m.recall(entry)
	}
}

func (m *live) enter() tea.Cmd {
	m.menu = menu{}
	if strings.HasSuffix(m.draft.before(), `\`) {
		m.draft.replace(`\`, "\n")
		return nil
	}
	if m.answerWithDraft() {
		return nil
	}
	text := m.draft.text()
	if isOwnCommand(text) && !isOwnCommand(m.draft.typed()) {
		text = "\n" + text // what is folded cannot be seen to be a command
	}
	m.draft.set("")
	switch word := strings.TrimSpace(text); {
	case word == "":
		return m.send("")
	case isLeaveWord(strings.TrimPrefix(word, "/")):
		return m.leave()
	}
	// Until a turn takes a message, the history is its only record.
	waits := m.interrupt != nil || len(m.queue.texts) > 0
	if isNews, isLong := m.history.remember(text), len(text) > maxHistoryEntry; isLong && waits || !isLong && isNews {
		m.sayUnsaved(m.history.save(m.session, text))
	}
	m.completer = completer{session: m.session}
	return tea.Batch(m.send(text), m.question.rearm())
}

// cancel is Ctrl-C. One that ends a turn does not count towards leaving, unless the turn will not end.
func (m *live) cancel() tea.Cmd {
	const timeForSecond = 3 * time.Second
	switch {
	case time.Now().Before(m.leaveBy):
		return m.leave()
	case m.interrupt != nil && !m.stopping:
		m.interrupt()
		return nil
	case m.interrupt == nil && !m.draft.empty():
		m.history.remember(m.draft.text())
		m.draft.set("")
		m.menu = menu{}
	}
	m.notice, m.leaveBy = "Ctrl-C again leaves", time.Now().Add(timeForSecond)
	return nil
}

func (m *live) openPager() {
	m.console.mu.Lock()
	pages := slices.Clone(m.transcript.pages)
	m.console.mu.Unlock()
	if q := m.question; q != nil {
		pages = append(pages, page{q.title, func() []string { return q.lines(m.screen) }})
	}
	if len(pages) == 0 {
		m.notice = "Nothing has been cut"
		return
	}
	m.pager = newPager(pages, m.width, m.height)
}

// closePager starts the arming of a question that came behind the pager, and is only now seen.
func (m *live) closePager() tea.Cmd {
	wasOpen := m.pager != nil
	if m.pager = nil; wasOpen && m.question != nil && !m.question.armed {
		return m.question.rearm()
	}
	return nil
}
