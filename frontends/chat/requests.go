package chat

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/catena/catena/engine/trace"
)

// WriteRequests writes what each step of a run sent to a model, safe to print.
func WriteRequests(w io.Writer, t *trace.Trace) error {
	list := requestList{out: bufio.NewWriter(w), run: t, abridger: trace.NewAbridger()}
	list.steps(t.Steps)
	if list.written == 0 && t.Err() == nil {
		fmt.Fprintln(list.out, "This run sent nothing to a model.")
	}
	return cmp.Or(list.out.Flush(), t.Err())
}

type requestList struct {
	out      *bufio.Writer
	run      *trace.Trace
	abridger *trace.Abridger
	written  int
}

func (l *requestList) steps(steps []*trace.Step) {
	for _, closed := range steps {
		step := l.run.Open(closed)
		for request := range l.run.Requests(step) {
			l.request(l.abridger.Abridge(request))
		}
		for _, at := range step.Unrecorded() {
			l.heading("· " + string(at))
			l.indented("  ", trace.WhyUnrecorded)
		}
		l.steps(step.Steps)
	}
}

func (l *requestList) request(r trace.Abridged) {
	mark := "✓"
	if r.Error != "" {
		mark = "✗"
	}
	l.heading(mark + " " + r.ID + "  " + joined(r.Model, "POST "+r.Path))
	if r.Error != "" {
		l.indented("  ", "failed: "+r.Error)
	}
	for _, passage := range r.Passages() {
		l.indented("  ", PrintableLine(passage.Heading))
		l.indented("  │ ", passage.Text)
	}
}

func (l *requestList) heading(text string) {
	if l.written++; l.written > 1 {
		fmt.Fprintln(l.out)
	}
	fmt.Fprintln(l.out, PrintableLine(text))
}

func (l *requestList) indented(indent, text string) {
	for line := range strings.Lines(Printable(text)) {
		fmt.Fprintln(l.out, indent+strings.TrimSuffix(line, "\n"))
	}
}
