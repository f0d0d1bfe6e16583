package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/catena/catena/engine/eval"
)

// A caseBar counts an eval's cases. Where stderr is a log, it writes a line now and then instead.
type caseBar struct {
	out  io.Writer
	live bool
	// total is 0 if the number of cases is not known ahead.
	total, done, failed int
	started, drawn      time.Time
}

func newCaseBar(out io.Writer) *caseBar {
	file, isFile := out.(*os.File)
	live := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &caseBar{out: out, live: live, started: time.Now(), drawn: time.Now()}
}

func (b *caseBar) start(total int) {
	b.total = total
	b.draw()
}

func (b *caseBar) add(_ eval.Variant, c eval.Case) {
	b.done++
	if c.Failed() {
		b.failed++
	}
	b.draw()
}

func (b *caseBar) draw() {
	const width, logEvery = 24, 30 * time.Second
	text := fmt.Sprintf("%d cases", b.done)
	if b.total > 0 {
		text = fmt.Sprintf("%d/%d cases", b.done, b.total)
	}
	if b.failed > 0 {
		text += fmt.Sprintf(", %d failed", b.failed)
	}
	text += ", " + time.Since(b.started).Round(time.Second).String()
	switch {
	case b.live && b.total > 0:
		filled := min(width, width*b.done/b.total)
		fmt.Fprintf(b.out, "\r\x1b[K%s%s %s", strings.Repeat("█", filled), strings.Repeat("░", width-filled), text)
	case b.live:
		fmt.Fprint(b.out, "\r\x1b[K", text)
	case time.Since(b.drawn) >= logEvery:
		b.drawn = time.Now()
		fmt.Fprintln(b.out, text)
	}
}

// clear makes room for other output.
func (b *caseBar) clear() {
	if b.live {
		fmt.Fprint(b.out, "\r\x1b[K")
	}
}
