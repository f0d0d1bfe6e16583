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
)

const promptMark = "> "

// A lineEditor reads prompts on a terminal, with history and pastes of several lines.
type lineEditor struct {
	shell  *readline.Shell
	screen *pane
	// row is the cursor's, counted from the prompt's first.
	row int
}

func newLineEditor(screen *pane) *lineEditor {
	e := &lineEditor{shell: readline.NewShell(), screen: screen}
	e.shell.Prompt.Primary(func() string { return screen.paint(bold, promptMark) })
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
		row += 1 + (len(promptMark)+uniseg.StringWidth(line))/width
	}
	return row
}

// read gives "" for a line that was dropped with Ctrl-C.
func (e *lineEditor) read(ctx context.Context) (string, error) {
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
