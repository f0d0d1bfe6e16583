package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/trace"
)

const (
	mostCases = 2000
	// caseValueBytes bounds an input, an output or a note.
	caseValueBytes = 4000
	// The room for what was sent: on the page, and for one case.
	evalRequestBytes = 8 << 20
	caseRequestBytes = 64 << 10
)

// An evalRow is a row of the data, with each variant's cases and mean score.
type evalRow struct {
	eval.Row
	cases  [][]eval.Case
	scores []float64
}

// A rowGroup is rows that went alike. The page has room for those that are shown.
type rowGroup struct {
	title string
	shown []evalRow
	size  int
}

func (p *evalPage) rows() (rows []evalRow) {
	for variant, result := range p.Results {
		at, scores := -1, result.Scores()
		for _, c := range result.Cases {
			if c.Repeat <= 1 {
				at++
			}
			if at == len(rows) {
				rows = append(rows, evalRow{c.Row, make([][]eval.Case, len(p.Results)), make([]float64, len(p.Results))})
			}
			rows[at].cases[variant], rows[at].scores[variant] = append(rows[at].cases[variant], c), scores[at]
		}
	}
	return rows
}

func (p *evalPage) groupRows() []rowGroup {
	const lost, won, missed, right = 0, 1, 2, 3
	groups := []rowGroup{{title: "A does better than another"}, {title: "Another does better than A"}, {title: "All fall short alike"}, {title: "All are right"}}
	switch len(p.Results) {
	case 1:
		groups[missed].title, groups[right].title = "Short of a full score", "Right"
	case 2:
		groups[lost].title, groups[won].title = "A does better than B", "B does better than A"
	}
	members := make([][]evalRow, len(groups))
	for _, row := range p.rows() {
		const rounding = 1e-9
		group := right
		switch first := row.scores[0]; {
		case slices.Max(row.scores) > first+rounding:
			group = won
		case slices.Min(row.scores) < first-rounding:
			group = lost
		case first < 1-rounding:
			group = missed
		}
		members[group] = append(members[group], row)
	}
	room := mostCases
	for i, rows := range members {
		groups[i].size = len(rows)
		if len(rows) == 0 {
			continue
		}
		// No group takes all the room, or wins could hide losses.
		share := room
		if slices.ContainsFunc(members[i+1:], func(later []evalRow) bool { return len(later) > 0 }) {
			share = room / 2
		}
		each := len(rows[0].cases) * len(rows[0].cases[0])
		groups[i].shown = rows[:min(len(rows), max(share/each, 1))]
		room -= each * len(groups[i].shown)
	}
	return slices.DeleteFunc(groups, func(g rowGroup) bool { return g.size == 0 })
}

func (p *evalPage) showsRow(number int) bool {
	return slices.ContainsFunc(p.groups, func(g rowGroup) bool {
		return slices.ContainsFunc(g.shown, func(row evalRow) bool { return row.Number == number })
	})
}

func (p *evalPage) cases() {
	for _, group := range p.groups {
		p.printf(`<section class="cases"><h2>%s <span class="note">%s</span></h2>`, group.title, count(group.size, "row"))
		p.printf(`<div class="heads"><span class="number">Row</span><span class="input">Input</span>`)
		if p.expects() {
			p.printf(`<span class="answer">Expected</span>`)
		}
		for variant := range p.Variants {
			p.printf(`<span class="answer">`)
			p.name(variant)
			p.printf(`</span>`)
		}
		p.printf(`</div>`)
		for _, row := range group.shown {
			p.row(row)
		}
		if left := group.size - len(group.shown); left > 0 {
			p.note("Left out of this page: " + count(left, "row") + ".")
		}
		p.printf(`</section>`)
	}
}

func (p *evalPage) expects() bool {
	return slices.ContainsFunc(p.Results[0].Cases, func(c eval.Case) bool { return c.Row.Expected != nil })
}

func (p *evalPage) row(row evalRow) {
	input, expected := redact.Value(p.Secrets, row.Input), redact.Value(p.Secrets, row.Expected)
	files := p.Secrets.Text(strings.Join(slices.Sorted(maps.Keys(row.Files)), ", "))
	p.printf("\n"+`<details class="step"><summary><span class="number">%d</span><span class="input">%s</span>`, row.Number, line(cmp.Or(chains.Text(input), files)))
	if p.expects() {
		p.printf(`<span class="answer">%s</span>`, gist(expected, expected))
	}
	for variant, cases := range row.cases {
		worst := slices.MinFunc(cases, func(a, b eval.Case) int { return cmp.Compare(a.Score, b.Score) })
		answer := gist(expected, worst.Output)
		if worst.Failed() {
			answer = "(failed)"
		}
		p.printf(`<span class="answer">`)
		p.score(row.scores[variant])
		p.printf(` %s</span>`, answer)
	}
	// The anchor is inside, because a browser opens what hides a link's target.
	p.printf(`</summary><div class="inside" id="row%d"><div class="values">`, row.Number)
	p.value("Input", input, caseValueBytes)
	p.value("Files", files, caseValueBytes)
	p.value("Expected", expected, caseValueBytes)
	p.printf(`</div><div class="sides">`)
	for variant, cases := range row.cases {
		p.printf(`<div>`)
		for _, c := range cases {
			p.oneCase(variant, c, len(cases))
		}
		p.printf(`</div>`)
	}
	p.printf(`</div></div></details>`)
}

// gist gives an output in a line: of an object, the fields that were expected.
func gist(expected, output any) string {
	if expected == nil {
		return line(chains.Text(output))
	}
	output = eval.Align(expected, output)
	wanted, wantsObject := expected.(map[string]any)
	object, isObject := output.(map[string]any)
	if !wantsObject || !isObject {
		return line(chains.Text(output))
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if text := chains.Text(object[name]); text != "" {
			values = append(values, text)
		}
	}
	return line(strings.Join(values, " · "))
}

func (p *evalPage) score(score float64) {
	switch score {
	case 1:
		p.printf(`<b class="done">✓</b>`)
	case 0:
		p.printf(`<b class="failed">✗</b>`)
	default:
		p.printf(`<b class="waiting">%.2f</b>`, score)
	}
}

func (p *evalPage) oneCase(variant int, c eval.Case, repeats int) {
	p.printf(`<h3>`)
	p.name(variant)
	p.printf(` `)
	p.score(c.Score)
	p.printf(`</h3>`)
	facts := fmt.Sprintf("Run %s · %s · %s", c.Run, count(c.Usage.Tokens(), "token"), duration(c.Took))
	if repeats > 1 {
		facts = fmt.Sprintf("Repeat %d of %d · %s", c.Repeat, repeats, facts)
	}
	p.note(facts)
	p.error(c.Error, caseValueBytes)
	p.value("Output", c.Output, caseValueBytes)
	p.value("Why this score", c.Note, caseValueBytes)
	p.value("Calls that were refused", strings.Join(c.Refused, "\n"), caseValueBytes)
	p.sent(c.Run, repeats == 1)
}

// sent shows a run's requests. A run that cannot be read, as after it was pruned, costs only its own part of the page.
func (p *evalPage) sent(run string, unfolded bool) {
	if p.room <= 0 {
		p.noteLeftOut(run)
		return
	}
	t, err := p.Trace(run)
	if err == nil {
		list := newRequestList(p.page, t, caseRequestBytes)
		list.opensNext = unfolded
		if !list.addAll(t.Steps) {
			p.noteLeftOut(run)
		}
		p.room -= caseRequestBytes - list.room
		err = t.Err()
	}
	if err != nil {
		p.note("What was sent cannot be read: " + line(p.Secrets.Text(err.Error())))
	}
}

// addAll adds steps and all inside them, and reports whether it came to the last with room left.
func (l *requestList) addAll(steps []*trace.Step) bool {
	for _, step := range steps {
		if l.room <= 0 {
			return false
		}
		opened := l.trace.Open(step)
		l.add(opened, caseValueBytes)
		if !l.addAll(opened.Steps) {
			return false
		}
	}
	return true
}
