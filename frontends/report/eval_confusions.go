package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
)

const (
	// longestLabel tells a value that can be confused with another from a text that can only be read.
	longestLabel       = 80
	mostConfusedFields = 12
	mostConfusedValues = 20
	mostWrongAnswers   = 4
)

// A confusion is how the variants answered where one field should have had one value.
type confusion struct {
	expected  string
	byVariant []answers
	wrong     int // of all variants
}

type answers struct {
	right, all int
	instead    map[string]*wrongAnswer
}

type wrongAnswer struct {
	text            string
	times, firstRow int
}

// A confusedField is a field of the expected objects, or with no name the whole expected value.
type confusedField struct {
	name       string
	byExpected map[string]*confusion
	wrong      int
}

// fieldsOf gives an object's fields, and any other value as one field with no name.
func fieldsOf(value any) map[string]any {
	if object, isObject := value.(map[string]any); isObject {
		return object
	}
	return map[string]any{"": value}
}

func (p *evalPage) label(value any) string {
	return cmp.Or(strings.TrimSpace(p.Secrets.Text(chains.Text(value))), "(nothing)")
}

// confusedFields gives the fields that some variant got wrong, the worst first.
func (p *evalPage) confusedFields() []*confusedField {
	byName := map[string]*confusedField{}
	for variant, result := range p.Results {
		for _, c := range result.Cases {
			if c.Row.Expected == nil {
				continue
			}
			output := eval.Align(c.Row.Expected, c.Output)
			for name, expected := range fieldsOf(c.Row.Expected) {
				if byName[name] == nil {
					byName[name] = &confusedField{name: name, byExpected: map[string]*confusion{}}
				}
				given := output
				if name != "" {
					given = fieldsOf(output)[name]
				}
				p.tallyAnswer(byName[name], variant, c, expected, given)
			}
		}
	}
	fields := slices.DeleteFunc(slices.Collect(maps.Values(byName)), func(f *confusedField) bool { return f.wrong == 0 })
	slices.SortFunc(fields, func(a, b *confusedField) int { return cmp.Or(b.wrong-a.wrong, cmp.Compare(a.name, b.name)) })
	return fields
}

func (p *evalPage) tallyAnswer(field *confusedField, variant int, c eval.Case, expected, given any) {
	label := p.label(expected)
	if len(label) > longestLabel {
		return
	}
	if field.byExpected[label] == nil {
		field.byExpected[label] = &confusion{expected: label, byVariant: make([]answers, len(p.Results))}
	}
	row := field.byExpected[label]
	tally := &row.byVariant[variant]
	tally.all++
	// A scorer of the user's own may accept what is not equal.
	if !c.Failed() && (c.Score == 1 || eval.Agrees(expected, given)) {
		tally.right++
		return
	}
	row.wrong++
	field.wrong++
	text := clip(p.label(given), longestLabel)
	if c.Failed() {
		text = "(failed)"
	}
	if tally.instead == nil {
		tally.instead = map[string]*wrongAnswer{}
	}
	if tally.instead[text] == nil {
		tally.instead[text] = &wrongAnswer{text: text, firstRow: c.Row.Number}
	}
	tally.instead[text].times++
}

func (p *evalPage) confusions() {
	fields := p.confusedFields()
	if len(fields) == 0 {
		return
	}
	p.printf(`<section id="confusions"><h2>Confusions</h2>`)
	p.note("For each expected value: how often it was given, and what came instead.")
	for _, field := range fields[:min(len(fields), mostConfusedFields)] {
		p.confusionTable(field)
	}
	if left := len(fields) - mostConfusedFields; left > 0 {
		p.note("Left out: " + count(left, "field") + " with fewer mistakes.")
	}
	p.printf(`</section>`)
}

func (p *evalPage) confusionTable(field *confusedField) {
	rows := slices.SortedFunc(maps.Values(field.byExpected), func(a, b *confusion) int {
		return cmp.Or(b.wrong-a.wrong, cmp.Compare(a.expected, b.expected))
	})
	p.printf(`<div class="scroll"><table class="confusions"><tr><th>Expected %s</th>`, line(field.name))
	for variant := range p.Variants {
		var right, all int
		for _, row := range rows {
			right, all = right+row.byVariant[variant].right, all+row.byVariant[variant].all
		}
		p.printf(`<th>`)
		p.name(variant)
		p.printf(` · %s of %s right</th>`, number(right), number(all))
	}
	p.printf(`</tr>`)
	rows = slices.DeleteFunc(rows, func(row *confusion) bool { return row.wrong == 0 })
	for _, row := range rows[:min(len(rows), mostConfusedValues)] {
		p.printf(`<tr><td class="label">%s</td>`, row.expected)
		for _, tally := range row.byVariant {
			p.answers(tally)
		}
		p.printf(`</tr>`)
	}
	p.printf(`</table></div>`)
	if left := len(rows) - mostConfusedValues; left > 0 {
		p.note("Left out: " + count(left, "value") + " with no more mistakes than these.")
	}
	if right := len(field.byExpected) - len(rows); right > 0 {
		p.note("Always right: " + count(right, "other value") + ".")
	}
}

func (p *evalPage) answers(tally answers) {
	p.printf(`<td><svg class="share" viewBox="0 0 %d 1" preserveAspectRatio="none" aria-hidden="true"><rect width="%d" height="1"/></svg> <span class="count">%s/%s</span>`,
		tally.all, tally.right, number(tally.right), number(tally.all))
	wrong := slices.SortedFunc(maps.Values(tally.instead), func(a, b *wrongAnswer) int { return cmp.Or(b.times-a.times, cmp.Compare(a.text, b.text)) })
	for _, answer := range wrong[:min(len(wrong), mostWrongAnswers)] {
		if p.showsRow(answer.firstRow) {
			p.printf(` <a class="instead" href="#row%d">%s ×%d</a>`, answer.firstRow, answer.text, answer.times)
		} else {
			p.printf(` <span class="instead">%s ×%d</span>`, answer.text, answer.times)
		}
	}
	if left := len(wrong) - mostWrongAnswers; left > 0 {
		p.printf(` <span class="note">and %s more</span>`, number(left))
	}
	p.printf(`</td>`)
}
