package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/internal/dialog"
	"github.com/catena/catena/frontends/internal/progress"
)

// agentPrompts are those of the sub-agents that a call runs.
func agentPrompts(c *engine.CallDecided) []string {
	args, ok := progress.Dispatch(c.Call)
	if !ok {
		return nil
	}
	if len(args.Prompts) > 0 {
		return args.Prompts
	}
	return []string{args.Prompt}
}

func callTitle(v engine.Verdict) string {
	if v.Action.Command != "" {
		return "$ " + v.Action.Command
	}
	return dialog.Title(v)
}

func callName(c *engine.CallDecided) string {
	switch prompts := agentPrompts(c); len(prompts) {
	case 0:
		return callTitle(c.Verdict)
	case 1:
		return "Sub-agent: " + excerpt(prompts[0], 200)
	default:
		return fmt.Sprintf("%d sub-agents", len(prompts))
	}
}

// agentsAround gives the outermost call whose sub-agents hold an address, or nil.
func (v *view) agentsAround(at engine.Address) (outermost *work) {
	for w := range v.work.Around(at.Parent()) {
		if w.IsOwn(engine.DispatchTool) {
			outermost = w
		}
	}
	return outermost
}

func runsAgents(w *work) bool { return w.IsOwn(engine.DispatchTool) && !w.At.InLane() }

// agentRows says which of the calls each running sub-agent of agents is making.
func (v *view) agentRows(agents *work, calls []*work, width int) (rows []string) {
	doing := func(at engine.Address) string {
		for _, c := range slices.Backward(calls) {
			if c != agents && at.Contains(c.At) {
				return callStatus(c, width)
			}
		}
		return "thinking"
	}
	if agents.Lanes == nil {
		return []string{glimpse("  ↳ "+doing(agents.At), width)}
	}
	for _, w := range v.work.ByAddress() {
		if w.Lane != nil && w.At.Parent() == agents.At {
			rows = append(rows, glimpse("  ↳ "+excerpt(w.Lane.Label, width/2)+" · "+doing(w.At), width))
		}
	}
	return rows
}

func (v *view) endAgent(lane *work, e engine.LaneEnded) {
	label := ""
	if lane.Lane != nil {
		label = lane.Lane.Label
	}
	s := green
	if e.Outcome != engine.Done {
		s = red
	}
	v.endFlow()
	v.begin(rowBlock)
	v.log.line(plain, v.log.paint(dim, "↳ ")+v.log.paint(s, markOf(e.Outcome))+" "+excerpt(joined(label, e.Error), v.log.width()-4))
}

// isAskingModel reports whether the latest question is a model's own.
func (v *view) isAskingModel() bool {
	return slices.ContainsFunc(v.work.Calls(), func(c *work) bool { return c.IsOwn(engine.QuestionTool) && c.At.Contains(v.asked) })
}

func (v *view) endCompaction(e engine.Compacted) {
	v.compacting = false
	switch {
	case e.Outcome == engine.Failed:
		v.noteAt(e.At, yellow, "The context was not compacted, and is as it was: "+e.Error)
	case e.Outcome == engine.Done && v.progress && !e.At.InLane():
		v.endFlow()
		v.begin(textBlock)
		v.keepWhole("The summary", func() []string { return splitLines(prose(e.Text)) })
		v.log.line(plain, v.log.paint(green, "✓")+" Compact context")
		v.log.line(dim, "  "+excerpt(strings.TrimSpace(e.Text), v.log.width()-2))
	}
}

func (v *view) showUsage(usage session.Usage) {
	if v.transcript != nil {
		return // the status line has it
	}
	s, size := fullness(usage, "%s of %s tokens (%d%%)")
	v.note(s, joined(Brief(time.Since(v.since)), size, cost(v.paid.Cost())))
}

// fullness says how much of the model's window is used, in a style that warns when little is left.
// The format takes the tokens, the window and the percentage.
func fullness(usage session.Usage, format string) (style, string) {
	if usage.Window == 0 {
		return dim, thousands(usage.Used) + " tokens"
	}
	s, percent := dim, usage.Used*100/usage.Window
	if percent >= 75 {
		s = yellow
	}
	return s, fmt.Sprintf(format, thousands(usage.Used), thousands(usage.Window), percent)
}

func thousands(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1000), ".0") + "k"
}
