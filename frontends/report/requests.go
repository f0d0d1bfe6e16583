package report

import "github.com/catena/catena/engine/trace"

// requestBytes is the room on a run's page for what models were sent.
const requestBytes = 2 << 20

// A requestList shows what one run sent to models, while there is room.
type requestList struct {
	page
	trace    *trace.Trace
	abridger *trace.Abridger
	room     int // in bytes
	// opensNext shows the next request unfolded.
	opensNext bool
}

func newRequestList(p page, t *trace.Trace, room int) *requestList {
	return &requestList{page: p, trace: t, abridger: trace.NewAbridger(), room: room}
}

// add takes a step that was opened, and the most bytes to show of an error.
func (l *requestList) add(step *trace.Step, errorLimit int) {
	for request := range l.trace.Requests(step) {
		if l.room <= 0 {
			l.noteLeftOut(l.trace.ID)
			return
		}
		l.request(l.abridger.Abridge(request), errorLimit)
	}
	if len(step.Unrecorded()) > 0 {
		l.note(trace.WhyUnrecorded)
	}
}

func (l *requestList) request(request trace.Abridged, errorLimit int) {
	const markupBytes = 100 // around a passage
	l.printf(`<details class="effect sent"%s><summary><h3>Sent to <code>%s</code></h3><span class="about">%s</span>`,
		openIf(l.opensNext), line(request.Model), line(request.ID))
	l.opensNext = false
	if request.Error != "" {
		l.printf(`<span class="pill failed">failed</span>`)
	}
	l.printf(`</summary>`)
	l.error(request.Error, errorLimit)
	for _, passage := range request.Passages() {
		if l.room <= 0 {
			l.noteLeftOut(l.trace.ID)
			break
		}
		l.room -= min(len(passage.Text), longestValue) + markupBytes
		if passage.Text == "" {
			l.note(line(passage.Heading))
		}
		l.value(line(passage.Heading), passage.Text, longestValue)
	}
	l.printf("</details>")
}

func (p page) noteLeftOut(run string) {
	p.note("No more room for what was sent. All is in: catena runs show " + run + " --requests")
}
