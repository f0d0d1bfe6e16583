package chat

import (
	"context"
	"io"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
)

// A liveLink is how a turn's goroutines reach the live terminal. To them it is the person.
type liveLink struct {
	pane    *pane
	program *tea.Program
	// woken holds a signal while there is something new to draw.
	woken chan struct{}
	// changed says that the session's options are not as they were last read.
	changed atomic.Bool
}

// The messages of a question.
type (
	remarkMsg  styledLine
	dismissMsg struct{}
	queryMsg   struct {
		query
		reply chan<- typedAnswer
	}
)

type typedAnswer struct {
	line     string
	declined bool
}

func newLiveLink(screen *pane) *liveLink {
	return &liveLink{pane: screen, woken: make(chan struct{}, 1)}
}

func (l *liveLink) wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

func (l *liveLink) noteChange() {
	l.changed.Store(true)
	l.wake()
}

func (l *liveLink) screen() *pane               { return l.pane }
func (l *liveLink) present(s sheet)             { l.program.Send(s) }
func (l *liveLink) remark(s style, text string) { l.program.Send(remarkMsg{s, text}) }
func (l *liveLink) dismiss()                    { l.program.Send(dismissMsg{}) }

func (l *liveLink) answer(ctx context.Context, q query) (string, error) {
	reply := make(chan typedAnswer, 1)
	l.program.Send(queryMsg{q, reply})
	select {
	case got := <-reply:
		if got.declined {
			return "", io.EOF
		}
		return got.line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
