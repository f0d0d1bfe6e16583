package chat

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/catena/catena/engine"
)

// findPerson returns the person at the terminal, or nil. Where stdin holds the
// input, or stderr goes to a file, the controlling terminal stands in for it.
func findPerson(log *pane) person {
	switch typing := isTerminal(os.Stdin); {
	case typing && log.terminal:
		return terminalPerson{os.Stdin, printer{log}}
	case typing:
		if screen, err := os.OpenFile(terminalOutput, os.O_WRONLY, 0); err == nil {
			return terminalPerson{os.Stdin, printer{newPane(screen)}}
		}
	case log.terminal && !isDevice(os.Stdin):
		if keys, err := os.OpenFile(terminalInput, os.O_RDWR, 0); err == nil {
			return terminalPerson{keys, printer{log}}
		}
	}
	return nil
}

func isDevice(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode()&os.ModeCharDevice != 0
}

// A printer puts questions on a pane, for a person who answers with lines.
type printer struct{ pane *pane }

func (p printer) screen() *pane { return p.pane }

func (p printer) present(s sheet) {
	if s.lane != "" {
		p.pane.line(cyan, "In "+s.lane)
	}
	if s.plan != "" {
		rule := strings.Repeat("─", min(p.pane.width(), 80)-1)
		p.pane.line(dim, rule)
		p.pane.line(plain, p.pane.styled(s.plan))
		p.pane.line(dim, rule)
	}
	p.pane.rows(s.lines(p.pane))
	for _, c := range s.choices {
		if c.legend != "" {
			p.pane.line(cyan, "  "+c.legend+" "+c.label)
		}
	}
	if !p.pane.terminal { // nobody can ask why
		p.pane.rows(s.reasons(p.pane))
	}
}

func (p printer) remark(s style, text string) { p.pane.line(s, text) }
func (printer) dismiss()                      {}

type terminalPerson struct {
	keys *os.File
	printer
}

func (p terminalPerson) answer(ctx context.Context, q query) (string, error) {
	if err := discardTyped(p.keys); err != nil {
		return "", err
	}
	p.pane.write(bold, q.prompt)
	defer p.pane.endLine()
	line, err := readTyped(ctx, p.keys)
	if err == nil {
		p.pane.midLine = nil // the terminal echoed Enter
	}
	return line, err
}

func readTyped(ctx context.Context, keys *os.File) (string, error) {
	line, err := bufio.NewReader(keyReader{ctx, keys}).ReadString('\n')
	return strings.TrimRight(line, "\r\n"), err
}

// A keyReader leaves no read behind when it is cancelled, which would take the
// first line from the next prompt.
type keyReader struct {
	ctx  context.Context
	keys *os.File
}

func (r keyReader) Read(p []byte) (int, error) {
	for r.ctx.Err() == nil {
		if ready, err := waitForKeys(r.keys, 50*time.Millisecond); err != nil {
			return 0, err
		} else if ready {
			return r.keys.Read(p)
		}
	}
	return 0, context.Cause(r.ctx)
}

type pipedPerson struct {
	lines *lineReader
	printer
}

func (p pipedPerson) answer(ctx context.Context, q query) (string, error) {
	p.pane.write(bold, q.prompt)
	defer p.pane.endLine()
	line, err := p.lines.next(ctx)
	if errors.Is(err, io.EOF) {
		return "", engine.ErrSuspended
	}
	p.pane.write(plain, PrintableLine(line))
	return line, err
}

// A lineReader hands out the lines of a pipe. A wait can be cancelled without losing one.
type lineReader struct {
	lines chan string
	err   error // set before lines is closed
}

const maxLineBytes = 64 << 20

func newLineReader(r io.Reader) *lineReader {
	l := &lineReader{lines: make(chan string), err: io.EOF}
	go func() {
		defer close(l.lines)
		scanner := bufio.NewScanner(r)
		scanner.Buffer(nil, maxLineBytes)
		for scanner.Scan() {
			l.lines <- strings.TrimPrefix(scanner.Text(), "\ufeff")
		}
		if l.err = scanner.Err(); l.err == nil {
			l.err = io.EOF
		} else if errors.Is(l.err, bufio.ErrTooLong) {
			l.err = errors.New("a line on stdin is longer than 64 MiB")
		}
	}()
	return l
}

func (l *lineReader) next(ctx context.Context) (string, error) {
	select {
	case line, ok := <-l.lines:
		if !ok {
			return "", l.err
		}
		return line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
