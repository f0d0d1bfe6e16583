// Package report writes a run or a conversation as one HTML page that needs no
// script and no network, and a conversation also as Markdown or plain text.
package report

import (
	"cmp"
	"io"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/trace"
)

// Write writes the page of a run. Of a large run it shows a part, failures
// first, and says what it left out.
func Write(w io.Writer, t *trace.Trace) error {
	r := runPage{trace: t, clock: t.Passes, tally: survey(t)}
	r.selection = choose(t, r.tally.troubled)
	t.LoadValues(r.shows, func(at engine.Address, value any) any { return shorten(value, r.limitAt(at)) })
	if err := t.Err(); err != nil {
		return err
	}
	err := writePage(w, line(t.Chain)+" · "+string(t.Status)+" · Catena", "", func(p page) {
		r.page, r.requests = p, newRequestList(p, t, requestBytes)
		r.write()
	})
	return cmp.Or(err, t.Err())
}

type runPage struct {
	page
	*selection
	trace    *trace.Trace
	clock    clock
	tally    *tally
	requests *requestList
}

func (r *runPage) write() {
	r.header()
	r.totals()
	r.failures()
	r.printf(`<div class="columns"><section class="graph"><h2>Path</h2><div class="scroll">%s</div></section><div class="wide">`,
		markup(r.trace.Redactor().Text(chains.DrawTrail(r.trace.Graph, r.tally.trail))))
	r.timeline()
	r.printf(`<section><h2>Input and output</h2><div class="values">`)
	r.value("Input", r.trace.Input, longestValue)
	r.value("Output", r.trace.Output, longestValue)
	if len(r.trace.Vars) > 0 {
		r.value("Variables", r.trace.Vars, longestValue)
	}
	r.printf(`</div></section><section><h2>Steps</h2>`)
	r.steps(r.trace.Steps, "step")
	r.printf("</section></div></div>")
}

func (r *runPage) header() {
	t := r.trace
	r.printf(`<header><h1>%s <span class="pill %s">%[2]s</span>`, line(t.Chain), t.Status)
	if n := r.tally.failedLanes; n > 0 {
		r.printf(` <a class="pill failed" href="#failures">%s failed</a>`, count(n, "lane"))
	}
	r.printf("</h1>")
	if t.Graph.Description != "" {
		r.printf("<p>%s</p>", clip(t.Redactor().Text(t.Graph.Description), 2*lineLimit))
	}
	facts := []string{"Run " + t.ID, t.Started.Format("2 Jan 2006, 15:04:05 MST"), t.Dir}
	if t.Policy != "" {
		facts = append(facts, "policy "+t.Policy)
	}
	r.note(strings.Join(facts, " · "))
	r.error(t.Error, longestValue)
	r.printf("</header>")
}

func (r *runPage) totals() {
	some := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return number(n) + " " + what
	}
	usage, passes := r.trace.Usage, ""
	if len(r.clock) > 1 {
		passes = "in " + number(len(r.clock)) + " passes"
	}
	r.printf(`<dl class="totals">`)
	r.total("Time", duration(r.clock.total()), passes)
	r.total("Steps", number(r.tally.steps), "")
	if r.tally.lanes > 0 {
		r.total("Lanes", number(r.tally.lanes), some(r.tally.failedLanes, "failed"))
	}
	r.total("Model requests", number(r.tally.requests), "")
	r.total("Tool calls", number(r.tally.calls), some(r.tally.denied, "denied"))
	r.total("Tokens in", number(usage.Input), "")
	r.total("Tokens out", number(usage.Output), "")
	r.total("Cost", usage.Cost().String(), "")
	r.printf("</dl>")
}

func (r *runPage) failures() {
	if r.tally.failures == 0 {
		return
	}
	r.printf(`<section id="failures"><h2>Failures</h2><table>`)
	for _, f := range r.tally.listed {
		label := ""
		if f.lane != nil {
			label = f.lane.Label
		}
		r.printf("<tr><th>")
		r.link(f.step, func() { r.printf("%s", line(string(f.step.At))) })
		r.printf(`</th><td class="label">%s</td><td>%s</td></tr>`, line(label), line(f.step.Error))
	}
	r.printf("</table>")
	if left := r.tally.failures - maxListed; left > 0 {
		r.note("And " + number(left) + " more.")
	}
	r.printf("</section>")
}

// link wraps content in a link to a step, if the page shows that step.
func (r *runPage) link(step *trace.Step, content func()) {
	if r.shows(step.At) {
		r.printf(`<a href="#s%d">`, r.anchors[step.At])
		defer r.printf("</a>")
	}
	content()
}

func outcomeOf(step *trace.Step) engine.Outcome {
	if step.Outcome == "" {
		return unfinished
	}
	return step.Outcome
}
