package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/trace"
)

const (
	maxRows   = 60
	maxTracks = 32   // of one row
	maxBars   = 3000 // of one outcome, roughly
)

// A row holds all visits to a task, or all its lanes. Those that overlap lie on different tracks.
type row struct {
	name    string
	depth   int
	steps   []*trace.Step
	tracks  [][]bar
	overlap bool // there were too few tracks
}

// A bar is a step or, in a crowded timeline, several that start close together.
type bar struct {
	step       *trace.Step
	start, end time.Duration
	others     int
}

// rowsOf gives a row to each task and each named lane, and one to all lanes of a map.
func rowsOf(steps []*trace.Step, depth int) (rows []*row) {
	var own []*row
	byName := map[string]*row{}
	for _, step := range steps {
		name := cmp.Or(step.Task, step.Label)
		if byName[name] == nil {
			byName[name] = &row{name: name, depth: depth}
			own = append(own, byName[name])
		}
		byName[name].steps = append(byName[name].steps, step)
	}
	for _, r := range own {
		var inner []*trace.Step
		for _, step := range r.steps {
			inner = append(inner, step.Steps...)
		}
		if rows = append(rows, r); r.steps[0].Handler != chains.Map {
			rows = append(rows, rowsOf(inner, depth+1)...)
		} else if len(inner) > 0 {
			rows = append(rows, &row{name: count(len(inner), "lane"), depth: depth + 1, steps: inner})
		}
	}
	return rows
}

func (r *row) pack(c clock) {
	var ends []time.Duration
	for _, step := range r.steps {
		start, end := c.span(step)
		track := slices.IndexFunc(ends, func(end time.Duration) bool { return end <= start })
		if track < 0 && len(ends) < maxTracks {
			track, ends, r.tracks = len(ends), append(ends, 0), append(r.tracks, nil)
		} else if track < 0 {
			track, r.overlap = slices.Index(ends, slices.Min(ends)), true
		}
		ends[track] = max(ends[track], end)
		r.tracks[track] = append(r.tracks[track], bar{step: step, start: start, end: end})
	}
}

// merge joins bars of one outcome that start within grain of each other.
func merge(track []bar, grain time.Duration) (merged []bar) {
	latest := map[engine.Outcome]int{}
	for _, b := range track {
		if i, ok := latest[b.step.Outcome]; ok && b.start < merged[i].start+grain {
			merged[i].end = max(merged[i].end, b.end)
			merged[i].others++
			continue
		}
		latest[b.step.Outcome], merged = len(merged), append(merged, b)
	}
	return merged
}

func (r *runPage) timeline() {
	rows := rowsOf(r.trace.Steps, 0)
	left := max(len(rows)-maxRows, 0)
	rows = rows[:len(rows)-left]
	total, bars, tracks := max(r.clock.total(), time.Millisecond), 0, 0
	for _, row := range rows {
		row.pack(r.clock)
		bars, tracks = bars+len(row.steps), tracks+len(row.tracks)
	}
	r.printf(`<section><h2>Timeline</h2><div class="timeline">`)
	r.axis(total)
	for _, row := range rows {
		if bars > maxBars {
			for i, track := range row.tracks {
				row.tracks[i] = merge(track, total/maxBars*time.Duration(tracks))
			}
		}
		r.row(row, total)
	}
	r.printf("</div>")
	if len(r.clock) > 1 {
		r.note("A dashed line marks where the run was resumed. The time in between is left out.")
	}
	if bars > maxBars || slices.ContainsFunc(rows, func(row *row) bool { return row.overlap }) {
		r.note("There is too much to draw apart: some bars are joined or overlap.")
	}
	if left > 0 {
		r.note("Left out of the timeline: " + count(left, "more row") + ".")
	}
	r.printf("</section>")
}

func percent(part, total time.Duration) float64 { return 100 * float64(part) / float64(total) }

func (r *runPage) axis(total time.Duration) {
	tick := time.Millisecond
	for i := 0; total/tick > 7; i++ {
		tick = time.Duration(float64(tick) * [...]float64{2, 2.5, 2}[i%3]) // 1, 2, 5, 10 …
	}
	r.printf(`<span></span><svg class="axis" height="18">`)
	for at := time.Duration(0); percent(at, total) < 93; at += tick {
		label := "0"
		if at > 0 {
			label = at.String()
		}
		r.printf(`<svg x="%.2f%%"><path d="M.5 4v14"/><text x="4" y="13">%s</text></svg>`, percent(at, total), label)
	}
	r.printf("</svg><span></span>")
}

func (r *runPage) row(row *row, total time.Duration) {
	pitch := max(6, min(16, 200/len(row.tracks)))
	r.printf("\n"+`<span class="name depth%d">%s</span><svg height="%d">`, min(row.depth, 3), line(row.name), pitch*len(row.tracks))
	for _, failed := range []bool{false, true} { // failures go on top
		for i, track := range row.tracks {
			for _, b := range track {
				if hasFailed(b.step) == failed {
					r.bar(b, i*pitch+1, pitch-2, total)
				}
			}
		}
	}
	for _, pass := range r.clock[min(1, len(r.clock)):min(maxRows, len(r.clock))] {
		r.printf(`<line x1="%.2f%%" x2="%.2[1]f%%" y2="100%%"/>`, percent(r.clock.at(pass.Started), total))
	}
	r.printf(`</svg><span class="time">%s</span>`, r.rowTime(row))
}

func (r *runPage) rowTime(row *row) string {
	times := make([]time.Duration, len(row.steps))
	for i, step := range row.steps {
		times[i] = r.clock.took(step)
	}
	if len(times) == 1 {
		return duration(times[0])
	}
	slices.Sort(times)
	return "median " + duration(times[len(times)/2])
}

func (r *runPage) bar(b bar, y, height int, total time.Duration) {
	const thinnest = 0.4
	width, title := max(percent(b.end-b.start, total), thinnest), r.describe(b.step)
	if b.others > 0 {
		title += ", and " + number(b.others) + " more"
	}
	r.link(b.step, func() {
		r.printf(`<rect class="%s" x="%.2f%%" y="%d" width="%.2f%%" height="%d" rx="2"><title>%s</title></rect>`,
			outcomeOf(b.step), min(percent(b.start, total), 100-width), y, width, height, title)
	})
}
