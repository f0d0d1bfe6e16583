package chat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reeflective/readline"
	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/catena/catena/engine/session"
)

// A lineEditor reads prompts on a terminal, with history and pastes of several lines.
type lineEditor struct {
	shell   *readline.Shell
	screen  *pane
	history *history
	mark    string
	// session has the commands and the folder that words are completed from.
	session *session.Session
	// row is the cursor's, counted from the prompt's first.
	row int
}

func newLineEditor(screen *pane) *lineEditor {
	e := &lineEditor{shell: readline.NewShell(), screen: screen, history: &history{}}
	e.shell.Prompt.Primary(func() string { return screen.paint(bold, e.mark) })
	e.shell.History.Add("history", e.history)
	e.shell.Completer = e.complete
	e.shell.PasteTransformer = Printable
	e.bindKeys()
	// Without these the library takes the bytes of other alphabets for Alt keys.
	e.shell.Config.Vars["convert-meta"] = false
	e.shell.Config.Vars["input-meta"] = true
	e.shell.Config.Vars["output-meta"] = true
	e.shell.Config.Vars["menu-complete-display-prefix"] = true
	e.shell.Config.Vars["enable-bracketed-paste"] = true
	// The library drops keys that arrive together with the answer to its probe,
	// and hangs on a terminal that gives none.
	e.shell.Config.Vars["cursor-position-probe"] = false
	e.shell.SyntaxHighlighter = func(line []rune) string { // the one hook that runs before each redraw
		e.makeRoom(line)
		return string(line)
	}
	return e
}

// bindKeys makes Alt-Enter, and Enter after a backslash, start a new line.
func (e *lineEditor) bindKeys() {
	e.shell.Keymap.Register(map[string]func(){"new-line": func() { e.shell.Cursor().InsertAt('\n') }})
	for _, altEnter := range []string{"\x1b\r", "\u008d"} { // the library binds it in both spellings
		_ = e.shell.Config.Bind("emacs", altEnter, "new-line", false) // it cannot fail
	}
	e.shell.AcceptMultiline = func(line []rune) bool {
		end := e.shell.Cursor().Pos()
		if end == 0 || end > len(line) || line[end-1] != '\\' {
			return true
		}
		e.shell.Line().CutRune(end - 1)
		e.shell.Cursor().Set(end - 1)
		return false
	}
}

func (e *lineEditor) complete(line []rune, cursor int) readline.Completions {
	word, found := complete(e.session, string(line[:cursor]))
	var values []readline.Completion
	for _, c := range found {
		if c.text == PrintableLine(c.text) {
			values = append(values, readline.Completion{Value: c.text, Display: c.text, Description: c.about})
		}
	}
	completions := readline.CompleteRaw(values).NoSpace('/')
	completions.PREFIX = word
	return completions
}

// makeRoom scrolls until the line and one row below it fit. Without its probe
// the library cannot, and at the foot of the screen it would draw over the answer.
func (e *lineEditor) makeRoom(line []rune) {
	if rows := e.lastRow(line) + 1 - e.row; rows > 0 {
		const down = "\x1bD" // unlike a cursor move, it scrolls
		e.screen.put(fmt.Sprintf("%s\x1b[%dA", strings.Repeat(down, rows), rows))
	}
	e.row = e.lastRow(line[:min(e.shell.Cursor().Pos(), len(line))])
}

func (e *lineEditor) lastRow(text []rune) int {
	row, width := -1, e.screen.width()
	for line := range strings.SplitSeq(string(text), "\n") {
		row += 1 + (len(e.mark)+uniseg.StringWidth(line))/width
	}
	return row
}

// read gives "" for a line that was dropped with Ctrl-C.
func (e *lineEditor) read(ctx context.Context, s *session.Session) (string, error) {
	e.session, e.mark = s, promptMark(s)
	e.history.use(s)
	stdin := int(os.Stdin.Fd())
	state, err := term.GetState(stdin)
	if err != nil {
		return "", err
	}
	type typed struct {
		line string
		err  error
	}
	done := make(chan typed, 1)
	e.row = 0
	go func() {
		line, err := e.shell.Readline()
		done <- typed{line, err}
	}()
	select {
	case got := <-done:
		if err := e.history.err; err != nil {
			e.screen.line(yellow, Printable("Your messages are not kept for next time: "+err.Error()))
			e.history.failed, e.history.err = true, nil
		}
		if errors.Is(got.err, readline.ErrInterrupt) {
			return "", nil
		}
		return got.line, got.err
	case <-ctx.Done(): // the library cannot be stopped, but the program is ending
		const pasteOff = "\x1b[?2004l"
		e.screen.put(pasteOff + "\r\n")
		return "", errors.Join(ErrInterrupted, term.Restore(stdin, state))
	}
}
