package chat

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/frontends/internal/progress"
)

// resultLines is how much of a call's result is shown.
const resultLines = 4

type work = progress.Work[callState]

// callState is what a view keeps with a tool call that has not ended.
type callState struct {
	// output is the latest line that it has written.
	output string
	asked  bool
	answer engine.Answer
	// answered says that the person typed or chose the answer in the live terminal.
	answered bool
}

func callStatus(w *work, width int) string {
	name := PrintableLine(callName(w.Call))
	if w.View.output == "" {
		return name
	}
	return clip(name, width/2) + " · " + glimpse(w.View.output, width)
}

func (v *view) shownCalls() []*work {
	// A workflow shows as its steps.
	return slices.DeleteFunc(v.work.Calls(), func(w *work) bool { return w.Call.Hidden || w.IsOwn(engine.WorkflowTool) })
}

// endCall shows a call only now, so that calls that run together each stand above their own result.
func (v *view) endCall(w *work, e engine.CallEnded) {
	c := w.Call
	if c == nil {
		return
	}
	if w.IsOwn(engine.TaskListTool) && e.Outcome == engine.Done && !v.opts.Steps {
		return // the list itself has been shown
	}
	if w.IsOwn(engine.QuestionTool) && w.View.answered {
		return // the live terminal has left the question with its answer
	}
	inAgent := v.agentsAround(e.At) != nil
	// The calls of lanes show as a count, but for one that a person was asked about.
	wanted := v.progress && !c.Hidden && (!e.At.InLane() || w.View.asked && e.Outcome != engine.Cancelled || inAgent && c.Action.Change != nil) || v.opts.Steps
	if !wanted && (e.Outcome != engine.Denied || !v.mayNote(e.At)) {
		return
	}
	v.endFlow()
	width := v.log.width()
	lines, ok := summarize(c.Action.Kind, e.CallResult)
	mark := v.log.paint(green, "✓")
	if !ok {
		mark = v.log.paint(red, "✗")
	} else if c.Call.ID == "" {
		lines = nil // the chain made this call, and says itself what came of it
	}
	name := callName(c)
	if !v.log.terminal && agentPrompts(c) == nil {
		name = progress.Title(c.Verdict) // a log is searched by the tool's name
	}
	if inAgent {
		mark = v.log.paint(dim, "↳ ") + mark
		if ok {
			lines = nil // the sub-agent reports what it found
		}
	} else if lane := v.laneAround(e.At, width*2/5); lane != "" {
		name = lane + ": " + name
	}
	if ok && (w.IsOwn(engine.QuestionTool) || len(agentPrompts(c)) > 1) {
		lines = nil // the answer, or a line for each sub-agent, stands above
	}
	if answer := w.View.answer; v.transcript != nil && answer.By == engine.ByPerson && !answer.Approved && e.Outcome == engine.Denied {
		e.Text = joined("You rejected it", answer.Reason) // the result is worded for the model
		lines = splitLines(e.Text)
	}
	title := clip(PrintableLine(name), width-4)
	rows := v.resultRows(lines, e.Outcome)
	// A dialog of the live terminal leaves nothing behind, so the diff is still to be shown.
	if ok && (!w.View.asked || v.transcript != nil) && c.Action.Change != nil && v.log.terminal && !v.isPlan(c.Action.Path) {
		rows = append(v.changeRows(name, c.Action), rows...)
	} else if v.transcript != nil {
		rows = v.offerResult(name, title != name, e.CallResult, lines, rows)
	}
	if v.transcript != nil && ok && c.Action.Kind == tools.Read && len(rows) == 1 && ansi.StringWidth(title+rows[0]) < width-2 {
		title, rows = title+rows[0], nil
	}
	v.showBlock(mark+" "+title, rows)
}

func (v *view) resultRows(lines []string, outcome engine.Outcome) (rows []string) {
	width := v.log.width()
	for _, line := range lines {
		switch outcome {
		case engine.Done:
			line = glimpse(line, width-2)
		case engine.Denied:
			line = v.log.fold(PrintableLine(line), "  ") // it names the rule
		default:
			line = v.log.fold(glimpse(line, resultLines*width), "  ") // a reason is worth wrapping
		}
		for row := range strings.SplitSeq("  "+line, "\n") {
			rows = append(rows, v.log.paint(dim, row))
		}
	}
	return rows
}

// offerResult keeps a result for Ctrl-O if the rows, or the call's title, show less than all of it.
func (v *view) offerResult(name string, nameIsCut bool, result engine.CallResult, shown, rows []string) []string {
	whole := splitLines(result.Text)
	if command, isCommand := result.Command(); isCommand {
		whole = append(splitLines(command.Stdout), splitLines(command.Stderr)...)
	}
	isShown := func(line string) bool { return slices.Contains(shown, line) && len(line) <= v.log.width()-2 }
	if !nameIsCut && (shown == nil || len(whole) <= resultLines && !slices.ContainsFunc(whole, func(line string) bool { return !isShown(line) })) {
		return rows
	}
	v.keepWhole(name, func() (lines []string) {
		if nameIsCut {
			lines = append(splitLines(Exact(name)), "")
		}
		for _, line := range whole {
			lines = append(lines, glimpse(line, len(line)*len(`\x00`)+1))
		}
		return lines
	})
	if i := slices.IndexFunc(rows, func(row string) bool { return strings.Contains(row, "  … ") }); i >= 0 {
		rows[i] += v.log.paint(dim, v.openHint())
	}
	return rows
}

// isPlan reports whether a file is a plan, which its approval shows whole.
func (v *view) isPlan(path string) bool {
	plans, err := filepath.EvalSymlinks(filepath.Join(v.opts.Home, "plans"))
	return err == nil && plans == filepath.Dir(path)
}

// changeRows gives the start of an edit's diff.
func (v *view) changeRows(name string, action tools.Action) []string {
	const maxRows = 16
	rows := v.log.diff(action.Path, action.Change, v.log.width())
	more := len(rows) - maxRows
	if more <= 0 {
		return rows
	}
	v.keepWhole(name, func() []string { return v.log.diff(action.Path, action.Change, v.log.width()) })
	return append(rows[:maxRows], v.log.paint(dim, fmt.Sprintf("  … %d more lines", more)+v.openHint()))
}

// summarize gives a few lines about a call's result, and whether it went well.
func summarize(kind tools.Kind, result engine.CallResult) (lines []string, ok bool) {
	ok = result.Outcome == engine.Done
	if command, isCommand := result.Command(); isCommand {
		return summarizeCommand(command), ok && command.Success
	}
	lines = splitLines(result.Text)
	switch {
	case len(lines) == 0 && !ok:
		return []string{string(result.Outcome)}, ok
	case ok && kind == tools.Edit:
		return nil, ok // a receipt for the model
	case ok && (kind == tools.Read || kind == tools.Fetch) && len(lines) > 1:
		return []string{fmt.Sprintf("%d lines", len(lines))}, ok
	case len(lines) > resultLines:
		return append(lines[:resultLines-1], fmt.Sprintf("… %d more lines", len(lines)-resultLines+1)), ok
	}
	return lines, ok
}

// summarizeCommand keeps the end of the output, where a command says how it went.
func summarizeCommand(command tools.CommandResult) []string {
	lines := append(splitLines(command.Stdout), splitLines(command.Stderr)...)
	if skipped := len(lines) - resultLines + 1; skipped > 1 {
		lines = append([]string{fmt.Sprintf("… %d earlier lines", skipped)}, lines[skipped:]...)
	}
	switch {
	case command.Running:
		lines = append(lines, fmt.Sprintf("still running as job %d", command.Job))
	case !command.Success:
		lines = append(lines, cmp.Or(command.Error, fmt.Sprintf("exit code %d", command.ExitCode)))
	}
	return lines
}

func splitLines(text string) []string {
	if text = strings.TrimRight(text, " \r\n"); text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}
