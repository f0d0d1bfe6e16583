package chat

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/catena/catena/chains"
)

const spinnerStep = 120 * time.Millisecond

// unfinishedRows gives the part of the answer that may still change, or the end of the thinking or output that is coming.
func (v *view) unfinishedRows() []string {
	if v.answer != nil {
		v.answer.Resize(v.out.width())
		return v.answer.Tail()
	}
	const shown = 3
	var rows []string
	width := v.log.width()
	for _, line := range lastRows(splitLines(v.ownOutput), shown) {
		rows = append(rows, v.log.paint(dim, "  "+glimpse(line, width-2)))
	}
	end := splitLines(prose(lastBytes(v.thought.String(), enoughBytes)))
	for _, line := range lastRows(slices.DeleteFunc(end, func(line string) bool { return line == "" }), shown) {
		rows = append(rows, flowed(v.log.paint(dim, line), width)...)
	}
	return lastRows(rows, shown)
}

// activityRows say what the run is doing. The first ends with aside, if there is room.
func (v *view) activityRows(aside string) []string {
	spinner, elapsed := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Since(v.since)
	line := fmt.Sprintf(" %s ", elapsed.Truncate(time.Second))
	width := v.log.width() - 2
	const leastForWork = 36
	if width-len([]rune(aside)) < leastForWork {
		aside = ""
	}
	width -= len([]rune(aside))
	var below []string
	calls, current := v.shownCalls(), v.work.At(v.current)
	if v.compacting {
		line += "Compacting the context"
	} else if i := slices.IndexFunc(calls, runsAgents); i >= 0 {
		line, below = line+callStatus(calls[i], width), v.agentRows(calls[i], calls, width)
	} else if lanes := v.widestFork(); lanes != nil {
		line += forkStatus(v.placeOf(lanes.At).String(), lanes, width-len([]rune(line)))
	} else if len(calls) > 0 {
		line += callStatus(calls[0], width)
	} else if v.flow == answerFlow && v.opts.Mode != Script {
		line += "Answering"
	} else if v.opts.Mode != Script && current != nil && current.Step != nil && current.Step.Show == chains.ShowAnswer {
		line += "Thinking"
	} else {
		line += cmp.Or(v.placeOf(v.current).String(), "Working")
	}
	rows := []string{v.log.paint(cyan, string(spinner[int(elapsed/spinnerStep)%len(spinner)])) + v.log.paint(dim, glimpse(line, width)+aside)}
	for _, row := range below {
		rows = append(rows, v.log.paint(dim, row))
	}
	return rows
}
