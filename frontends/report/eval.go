package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/trace"
)

// An Eval is what the page of an eval is made from.
type Eval struct {
	eval.Report
	// Data names the file of rows.
	Data string
	// Secrets are hidden in the rows and the chains.
	Secrets *redact.Redactor
	// Trace opens the run of a case.
	Trace func(run string) (*trace.Trace, error)
}

// WriteEval writes the page of an eval that has at least one variant. Of a large one it
// shows a part of the cases, first those on which variants differ, and says what it left out.
func WriteEval(w io.Writer, e Eval) error {
	return writePage(w, "Eval of "+line(e.Data)+" · Catena", "", func(p page) {
		ep := evalPage{page: p, Eval: e, room: evalRequestBytes}
		ep.groups = ep.groupRows()
		ep.header()
		ep.printf(`<div class="columns">`)
		ep.variants()
		ep.chart()
		ep.printf(`</div>`)
		ep.changes()
		ep.confusions()
		ep.cases()
	})
}

type evalPage struct {
	page
	Eval
	groups []rowGroup
	room   int // for what was sent, in bytes
}

// letterOf is the short name by which all parts of the page know a variant.
func letterOf(variant int) string {
	if variant < 26 {
		return string(rune('A' + variant))
	}
	return strconv.Itoa(variant + 1)
}

// hueOf is the class that gives a variant its colour.
func hueOf(variant int) string {
	const hues = 6
	return "hue" + strconv.Itoa(variant%hues)
}

func scoreText(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func (p *evalPage) badge(variant int) {
	p.printf(`<span class="badge %s">%s</span>`, hueOf(variant), letterOf(variant))
}

// name writes a variant's badge, with as much of its chain and model as tells it from the others.
func (p *evalPage) name(variant int) {
	v := p.Variants[variant]
	var parts []string
	modelsDiffer := slices.ContainsFunc(p.Variants, func(other eval.Summary) bool { return other.Model != v.Model })
	if !modelsDiffer || slices.ContainsFunc(p.Variants, func(other eval.Summary) bool { return other.Chain != v.Chain }) {
		parts = append(parts, v.Chain)
	}
	if modelsDiffer {
		parts = append(parts, v.Model)
	}
	p.badge(variant)
	p.printf(" %s", line(strings.Join(parts, " · ")))
}

func (p *evalPage) header() {
	rows := len(p.Results[0].Scores())
	size := count(len(p.Variants), "variant") + " on " + count(rows, "row")
	if cases := p.Variants[0].Cases; cases > rows {
		size += ", each " + number(cases/rows) + " times"
	}
	p.printf(`<header><h1>Eval of %s</h1><p class="verdict">%s</p>`, line(p.Data), p.verdict())
	p.note(size + ". Intervals hold the true value 95% of the time. Tokens, cost and time are as without the cache.")
	p.printf(`</header>`)
}

// verdict claims only what the comparisons with the first variant show.
func (p *evalPage) verdict() string {
	if len(p.Comparisons) == 0 {
		v := p.Variants[0]
		return fmt.Sprintf("The score is %s, and the true one likely between %s and %s.", scoreText(v.Score), scoreText(v.Low), scoreText(v.High))
	}
	var better, worse, unclear []string
	for i, c := range p.Comparisons {
		switch letter := letterOf(i + 1); {
		case c.IsGain():
			better = append(better, letter)
		case c.IsLoss():
			worse = append(worse, letter)
		default:
			unclear = append(unclear, letter)
		}
	}
	var sentences []string
	say := func(letters []string, finding string) {
		switch last := len(letters) - 1; {
		case last == 0:
			sentences = append(sentences, letters[0]+" is "+finding)
		case last > 0:
			sentences = append(sentences, strings.Join(letters[:last], ", ")+" and "+letters[last]+" are "+finding)
		}
	}
	say(better, "better than A, by more than noise.")
	say(worse, "worse than A, by more than noise.")
	say(unclear, "within noise of A on these rows.")
	return strings.Join(sentences, " ")
}

func (p *evalPage) variants() {
	p.printf(`<section class="variants"><h2>Variants</h2><div class="scroll"><table class="figures"><tr><th>Chain and model</th><th>Score</th>`)
	if len(p.Comparisons) > 0 {
		p.printf(`<th>Against A</th>`)
	}
	p.printf(`<th>Failed</th><th>Tokens/case</th><th>Cost/case</th><th>Time/case</th></tr>`)
	for i, v := range p.Variants {
		p.printf(`<tr><td class="who">`)
		p.badge(i)
		p.printf(` <b>%s</b><p class="note">%s</p></td>`, line(v.Chain), line(v.Model))
		p.printf(`<td><b class="score">%s</b><p class="note">%s to %s</p></td>`, scoreText(v.Score), scoreText(v.Low), scoreText(v.High))
		switch {
		case i > 0:
			p.comparison(p.Comparisons[i-1])
		case len(p.Comparisons) > 0:
			p.printf(`<td></td>`)
		}
		cases, cost := max(v.Cases, 1), v.USD
		cost.Nano /= int64(cases)
		p.printf(`<td>%s</td><td>%s</td><td>%s</td><td>%s</td></tr>`, number(v.Failed), number((v.Tokens+cases/2)/cases), cost, duration(v.Took/time.Duration(cases)))
	}
	p.printf(`</table></div></section>`)
}

func (p *evalPage) comparison(c eval.Comparison) {
	tone, word := "cancelled", "may be noise"
	switch {
	case c.IsGain():
		tone, word = "done", "better"
	case c.IsLoss():
		tone, word = "failed", "worse"
	}
	p.printf(`<td><b>%+.1f points</b> <span class="pill %s">%s</span><p class="note">%+.1f to %+.1f · won %s, lost %s</p></td>`,
		100*c.Difference, tone, word, 100*c.Low, 100*c.High, number(c.Better), number(c.Worse))
}
