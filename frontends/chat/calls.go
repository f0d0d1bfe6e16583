package chat

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
	if inAgent {
		mark = v.log.paint(dim, "↳ ") + mark
		if ok {
			lines = nil // the sub-agent reports what it found
		}
	} else if lane := v.laneAround(e.At, width*2/5); lane != "" {
		name = lane + ": " + name
	}
	v.log.line(plain, mark+" "+clip(PrintableLine(name), width-4))
	if ok && !w.View.asked && c.Action.Change != nil && v.log.terminal && !v.isPlan(c.Action.Path) {
		v.showChange(c.Action.Change)
	}
	if ok && (w.IsOwn(engine.QuestionTool) || len(agentPrompts(c)) > 1) {
		return // the answer, or a line for each sub-agent, stands above
	}
	for _, line := range lines {
		switch e.Outcome {
		case engine.Done:
			line = glimpse(line, width-2)
		case engine.Denied:
			line = PrintableLine(line) // it names the rule
		default:
			line = v.log.fold(glimpse(line, resultLines*width), "  ") // a reason is worth wrapping
		}
		v.log.line(dim, "  "+line)
	}
}

// isPlan reports whether a file is a plan, which its approval shows whole.
func (v *view) isPlan(path string) bool {
	plans, err := filepath.EvalSymlinks(filepath.Join(v.opts.Home, "plans"))
	return err == nil && plans == filepath.Dir(path)
}

// showChange gives the start of the diff of an edit that nobody was asked about.
func (v *view) showChange(change *tools.Change) {
	const maxLines = 16
	lines := diff(change)
	for _, line := range lines[:min(len(lines), maxLines)] {
		v.log.line(line.style, glimpse(line.text, v.log.width()))
	}
	if more := len(lines) - maxLines; more > 0 {
		v.log.line(dim, fmt.Sprintf("  … %d more lines", more))
	}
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
