package report

import "github.com/catena/catena/engine/trace"

// requestBytes is the room on a page for what models were sent.
const requestBytes = 2 << 20

// requests shows what a step sent to models, while there is room.
func (r *runPage) requests(step *trace.Step) {
	for request := range r.trace.Requests(step) {
		if r.sentBytes >= requestBytes {
			r.noteRequestsLeftOut()
			return
		}
		r.request(r.abridger.Abridge(request))
	}
	if len(step.Unrecorded()) > 0 {
		r.note(trace.WhyUnrecorded)
	}
}

func (r *runPage) request(request trace.Abridged) {
	const markupBytes = 100 // around a passage
	r.printf(`<details class="effect sent"><summary><h3>Sent to <code>%s</code></h3><span class="about">%s</span>`, line(request.Model), line(request.ID))
	if request.Error != "" {
		r.printf(`<span class="pill failed">failed</span>`)
	}
	r.printf(`</summary>`)
	r.error(request.Error, r.valueLimit())
	for _, passage := range request.Passages() {
		if r.sentBytes >= requestBytes {
			r.noteRequestsLeftOut()
			break
		}
		r.sentBytes += min(len(passage.Text), longestValue) + markupBytes
		if passage.Text == "" {
			r.note(line(passage.Heading))
		}
		r.value(line(passage.Heading), passage.Text, longestValue)
	}
	r.printf("</details>")
}

func (r *runPage) noteRequestsLeftOut() {
	r.note("No more room for what was sent. All is in: catena runs show " + r.trace.ID + " --requests")
}
