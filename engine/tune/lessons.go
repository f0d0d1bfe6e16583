package tune

import (
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
)

// A row holds the chain's input and output, and an example holds a task's. This file finds how one
// follows from the other, by trying a few forms against recorded runs, right or wrong. Where none
// holds, as for most inner tasks, examples come from the runs that scored well.

// goodScore is the least of a run whose steps are worth copying.
const goodScore = 0.8

// A lesson is an example, and the number of the row that it came from. That of the task's own is 0.
type lesson struct {
	chains.Example
	row int
}

// lessonsFromData gives none if the rows do not tell what the task is asked, or what it should answer.
func (t *tuner) lessonsFromData(task *chains.Task, seen []observation) (lessons []lesson) {
	seen = slices.DeleteFunc(slices.Clone(seen), func(o observation) bool { return len(o.visits[task]) == 0 })
	if len(seen) == 0 || seen[0].Row.Expected == nil {
		return nil
	}
	ask, answer := questionForm(task, seen), answerForm(task, seen, len(t.graph.ModelTasks()) == 1)
	schema, err := task.Schema(&seen[0].scope)
	if ask == nil || answer == nil || err != nil {
		return nil
	}
	var misfits []eval.Row
	for _, row := range t.rows.taught[:min(len(t.rows.taught), maxLessons+1)] { // one more, so that the cut is noted
		example := chains.Example{Input: ask(row.Input), Output: answer(row.Expected)}
		fit := fits(task, schema, example)
		if !fit {
			example.Output = typedCells(example.Output)
			fit = fits(task, schema, example)
		}
		if fit {
			lessons = append(lessons, lesson{example, row.Number})
		} else {
			misfits = append(misfits, row)
		}
	}
	if len(misfits) > 0 {
		t.notef("Rows that are no examples for %s, since what is expected is not a whole answer that it could give: %d, such as row %d.", task.ID, len(misfits), misfits[0].Number)
	}
	return lessons
}

func lessonsFromRuns(task *chains.Task, seen []observation) (lessons []lesson) {
	asked := map[string]bool{}
	for _, o := range seen {
		if o.Score < goodScore {
			continue
		}
		for _, v := range o.visits[task] {
			example := chains.Example{Input: v.question, Output: v.answer}
			if !asked[v.question] && fits(task, task.OutputSchema, example) {
				asked[v.question] = true
				lessons = append(lessons, lesson{example, o.Row.Number})
			}
		}
	}
	return lessons
}

// questionForm gives what a task is asked for an input of the chain, or nil.
func questionForm(task *chains.Task, seen []observation) func(input any) string {
	first := seen[0]
	forms := []func(any) string{func(input any) string {
		text, err := task.Prompt.Render(&chains.Scope{Input: input, Previous: input, HasPrevious: true, Vars: first.scope.Vars})
		if err != nil {
			return "" // which fits no task
		}
		return text
	}}
	question, input := first.visits[task][0].question, chains.Text(first.Row.Input)
	if at := strings.LastIndex(question, input); at >= 0 {
		forms = append(forms, func(other any) string { return question[:at] + chains.Text(other) + question[at+len(input):] })
	}
	for _, form := range forms {
		if mostly(seen, func(o observation) bool { return form(o.Row.Input) == o.visits[task][0].question }) {
			return form
		}
	}
	return nil
}

// answerForm gives what a task has answered when the chain gives some output, or nil.
func answerForm(task *chains.Task, seen []observation, isAlone bool) func(output any) any {
	forms := []func(any) any{func(output any) any { return output }}
	answerIn := func(o observation) any { return o.visits[task][len(o.visits[task])-1].answer }
	seen = slices.DeleteFunc(slices.Clone(seen), func(o observation) bool { return o.Failed() || answerIn(o) == nil })
	if len(seen) == 0 {
		if isAlone {
			return forms[0]
		}
		return nil
	}
	aligned := func(o observation) any { return eval.Align(o.Row.Expected, o.Output) }
	outputs, _ := aligned(seen[0]).(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(outputs)) {
		forms = append(forms, func(output any) any {
			fields, _ := output.(map[string]any)
			return fields[key]
		})
	}
	if fields, _ := answerIn(seen[0]).(map[string]any); len(fields) == 1 {
		key := slices.Collect(maps.Keys(fields))[0]
		forms = append(forms, func(output any) any { return map[string]any{key: output} })
	}
	answered := map[string]any{}
	for _, o := range seen {
		fields, _ := answerIn(o).(map[string]any)
		maps.Copy(answered, fields)
	}
	forms = append(forms, func(output any) any { return fieldsAmong(output, answered) })
	for _, form := range forms {
		agrees := func(o observation) bool {
			answer := eval.Folded(answerIn(o))
			return eval.Folded(form(o.Output)) == answer || eval.Folded(form(aligned(o))) == answer
		}
		if mostly(seen, agrees) {
			return form
		}
	}
	return nil
}

// fieldsAmong leaves out the fields that later tasks have added to an answer.
func fieldsAmong(output any, answered map[string]any) any {
	fields, isObject := output.(map[string]any)
	if !isObject {
		return nil
	}
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(key string, _ any) bool {
		_, found := answered[key]
		return !found
	})
	return fields
}

// mostly allows for the odd run in which a text was cut, or a secret hidden.
func mostly(seen []observation, holds func(observation) bool) bool {
	others := slices.DeleteFunc(slices.Clone(seen), holds)
	return len(others) <= len(seen)/10
}

// fits reports whether a task would accept an example.
func fits(task *chains.Task, schema *chains.Schema, example chains.Example) bool {
	if example.Output == nil {
		return false
	}
	probe := *task
	probe.Examples = &chains.Examples{Listed: []chains.Example{example}}
	_, err := probe.Exchanges(&chains.Scope{}, schema, "")
	return err == nil
}

// typedCells reads the fields that are JSON as such, since a spreadsheet gives numbers and booleans as text.
func typedCells(output any) any {
	fields, isObject := output.(map[string]any)
	if !isObject {
		return output
	}
	fields = maps.Clone(fields)
	for key, field := range fields {
		if value, err := chains.DecodeJSON([]byte(chains.Text(field))); err == nil {
			fields[key] = value
		}
	}
	return fields
}
