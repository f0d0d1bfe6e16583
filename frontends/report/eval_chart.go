package report

import (
	"math"
	"slices"

	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm"
)

// The plot's edges, in a picture of 440 by 250.
const plotLeft, plotRight, plotTop, plotBottom = 44.0, 416.0, 14.0, 208.0

// A costAxis measures what an average case takes.
type costAxis struct {
	title string
	of    func(eval.Summary) float64
	label func(float64) string
}

// costAxisFor counts dollars, or tokens if a price is unknown or all models are free.
func costAxisFor(variants []eval.Summary) costAxis {
	isUnknown := func(v eval.Summary) bool { return !v.USD.Known }
	isPaid := func(v eval.Summary) bool { return v.USD.Nano > 0 }
	if slices.ContainsFunc(variants, isUnknown) || !slices.ContainsFunc(variants, isPaid) {
		return costAxis{
			title: "Tokens a case",
			of:    func(v eval.Summary) float64 { return float64(v.Tokens) / float64(max(v.Cases, 1)) },
			label: func(tokens float64) string { return number(int(math.Round(tokens))) },
		}
	}
	return costAxis{
		title: "Cost a case",
		of:    func(v eval.Summary) float64 { return v.USD.Dollars() / float64(max(v.Cases, 1)) },
		label: func(dollars float64) string { return llm.USD(dollars).String() },
	}
}

// roundStep gives the least of 1, 2 and 5 times a power of ten that is no less than a length.
func roundStep(length float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(length)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= length {
			return factor * power
		}
	}
	return 10 * power
}

func (p *evalPage) chart() {
	const ticks = 4
	axis, most := costAxisFor(p.Variants), 0.0
	for _, v := range p.Variants {
		most = max(most, axis.of(v))
	}
	if most == 0 {
		most = ticks
	}
	step := roundStep(most / ticks)
	x := func(cost float64) float64 { return plotLeft + cost/(ticks*step)*(plotRight-plotLeft) }
	y := func(score float64) float64 { return plotBottom - score*(plotBottom-plotTop) }

	p.printf(`<section class="chart"><h2>Score against cost</h2><svg viewBox="0 0 440 250" role="img" aria-label="Each variant's score and interval, against its cost"><g class="axis">`)
	for i := range ticks + 1 {
		score, cost := float64(i)/ticks, float64(i)*step
		p.printf(`<path d="M%.1f %.1fH%.1f"/><text x="%.1f" y="%.1f" text-anchor="end">%.0f%%</text>`, plotLeft, y(score), plotRight, plotLeft-8, y(score)+4, 100*score)
		p.printf(`<text x="%.1f" y="%.1f" text-anchor="middle">%s</text>`, x(cost), plotBottom+18, axis.label(cost))
	}
	p.printf(`<text x="%.1f" y="%.1f" text-anchor="middle">%s</text></g>`, (plotLeft+plotRight)/2, plotBottom+36, axis.title)
	var marked [][2]float64
	for i, v := range p.Variants {
		cx, cy := x(axis.of(v)), y(v.Score)
		// A letter moves aside for those of the variants that lie at the same spot.
		letterX := cx + 8
		for _, other := range marked {
			if math.Abs(other[0]-cx) < 12 && math.Abs(other[1]-cy) < 12 {
				letterX += 13
			}
		}
		marked = append(marked, [2]float64{cx, cy})
		p.printf(`<g class="point %s"><title>%s, %s: %s for %s</title>`, hueOf(i), line(v.Chain), line(v.Model), scoreText(v.Score), axis.label(axis.of(v)))
		p.printf(`<path d="M%.1f %.1fh8m-4 0V%.1fm-4 0h8"/><circle cx="%.1f" cy="%.1f" r="5"/>`, cx-4, y(v.Low), y(v.High), cx, cy)
		p.printf(`<text x="%.1f" y="%.1f">%s</text></g>`, letterX, cy+4, letterOf(i))
	}
	p.printf(`</svg></section>`)
}
