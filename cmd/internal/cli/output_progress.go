package cli

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

const notFinished = "not finished: the run stopped"

// recordsSoFar gives a record for each item of the map at which a run stopped. One that is not finished has an error.
func recordsSoFar(work *session.Work) (records []record, finished int) {
	progress := work.Progress
	inputs, _ := work.Input.([]any)
	isTop, laterMap := progress.At.Step().Parent() == "", ""
	if isTop {
		laterMap = work.Graph.MapAfter(progress.Task)
	}
	paired := len(inputs) == len(progress.Items) && (isTop && work.Graph.TaskFollowsInput(progress.Task) || tookInOrder(progress.Items, inputs))
	for i, item := range progress.Items {
		r := record{input: engine.Plain(item.Input), result: map[string]any{errorField: notFinished}}
		if paired {
			r.input = inputs[i]
		}
		switch {
		case item.Outcome == engine.Failed:
			r.result = map[string]any{errorField: item.Error}
		case item.Outcome == engine.Done && laterMap != "":
			r.result = map[string]any{progress.Task: engine.Plain(item.Output), errorField: fmt.Sprintf("%s before task %q", notFinished, laterMap)}
		case item.Outcome == engine.Done:
			r.result = engine.Plain(item.Output)
			finished++
		}
		records = append(records, r)
	}
	return records, finished
}

// tookInOrder reports whether each item that has ended was the input at its place.
func tookInOrder(items []engine.ItemEnd, inputs []any) bool {
	return slices.EqualFunc(items, inputs, func(item engine.ItemEnd, input any) bool {
		return item.Outcome == "" || item.Input != nil && reflect.DeepEqual(item.Input, input)
	})
}

// rowsBehind gives the spreadsheet's row for each item of a result, if the items are those
// of the run's latest map and that map went over rows, as it does after a filter. Otherwise it gives nil.
func rowsBehind(results []any, work *session.Work) (rows []any) {
	if work.Progress == nil || len(work.Progress.Items) != len(results) {
		return nil
	}
	for i, item := range work.Progress.Items {
		row := engine.Plain(item.Input)
		if !isRow(row, work.Origin.Columns) || !endedAs(item, results[i]) {
			return nil
		}
		rows = append(rows, row)
	}
	return rows
}

// endedAs lets any error stand for a failed item's, which the record words with more of its source.
func endedAs(item engine.ItemEnd, result any) bool {
	if item.Outcome == engine.Failed {
		object, _ := result.(map[string]any)
		return len(object) == 1 && object[errorField] != nil
	}
	return reflect.DeepEqual(engine.Plain(item.Output), result)
}
