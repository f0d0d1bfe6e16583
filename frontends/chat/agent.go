package chat

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/schemas"
)

func (c *call) isOwn(tool string) bool {
	return c.Call.Toolset == schemas.AgentToolset && c.Call.Tool == tool
}

// prompts are those of the sub-agents that a call runs.
func (c *call) prompts() []string {
	var args engine.DispatchArgs
	if !c.isOwn(engine.DispatchTool) || json.Unmarshal(c.Call.Args, &args) != nil {
		return nil
	}
	if len(args.Prompts) > 0 {
		return args.Prompts
	}
	return []string{args.Prompt}
}

func (c *call) name() string {
	switch prompts := c.prompts(); len(prompts) {
	case 0:
		return title(c.Verdict)
	case 1:
		return "Sub-agent: " + excerpt(prompts[0], 200)
	default:
		return fmt.Sprintf("%d sub-agents", len(prompts))
	}
}

// agentsAround gives the outermost call whose sub-agents hold an address, or nil.
func (v *view) agentsAround(at engine.Address) *call {
	for _, c := range v.calls {
		if c.isOwn(engine.DispatchTool) && c.At != at && c.At.Contains(at) {
			return c
		}
	}
	return nil
}

func (v *view) runningAgents() *call {
	for _, c := range v.calls {
		if c.isOwn(engine.DispatchTool) && !c.Hidden && !inLane(c.At) {
			return c
		}
	}
	return nil
}

// agentRows says what each running sub-agent of a call is doing.
func (v *view) agentRows(agents *call, width int) (rows []string) {
	doing := func(at engine.Address) string {
		for _, c := range slices.Backward(v.calls) {
			if c != agents && !c.Hidden && at.Contains(c.At) {
				return c.status(width)
			}
		}
		return "thinking"
	}
	if v.lanes.forks[agents.At] == nil {
		return []string{glimpse("  ↳ "+doing(agents.At), width)}
	}
	for _, at := range slices.Sorted(maps.Keys(v.lanes.labels)) {
		if at.Parent() == agents.At {
			rows = append(rows, glimpse("  ↳ "+excerpt(v.lanes.labels[at], width/2)+" · "+doing(at), width))
		}
	}
	return rows
}

func (v *view) endAgent(e engine.LaneEnded) {
	s := green
	if e.Outcome != engine.Done {
		s = red
	}
	v.endFlow()
	v.log.line(plain, v.log.paint(dim, "↳ ")+v.log.paint(s, markOf(e.Outcome))+" "+excerpt(joined(v.lanes.labels[e.At], e.Error), v.log.width()-4))
}

// isAskingModel reports whether the latest question is a model's own.
func (v *view) isAskingModel() bool {
	return slices.ContainsFunc(v.calls, func(c *call) bool { return c.isOwn(engine.QuestionTool) && c.At.Contains(v.asked) })
}

func (v *view) showTasks(tasks []engine.Todo) {
	if v.task = ""; !v.progress {
		return
	}
	v.note(bold, "Tasks")
	for _, task := range tasks {
		s, mark := plain, "[ ]"
		switch task.Status {
		case "completed":
			s, mark = dim, "[x]"
		case "in_progress":
			s, mark, v.task = yellow, "[>]", excerpt(task.Content, v.log.width())
		}
		v.log.line(s, "  "+mark+" "+excerpt(task.Content, v.log.width()-6))
	}
}

func (v *view) endCompaction(e engine.Compacted) {
	v.compacting = false
	switch {
	case e.Outcome == engine.Failed:
		v.noteAt(e.At, yellow, "The context was not compacted, and is as it was: "+e.Error)
	case e.Outcome == engine.Done && v.progress && !inLane(e.At):
		v.endFlow()
		v.log.line(plain, v.log.paint(green, "✓")+" Compact context")
		v.log.line(dim, "  "+excerpt(strings.TrimSpace(e.Text), v.log.width()-2))
	}
}

func (v *view) showUsage(usage session.Usage) {
	s, text := dim, thousands(usage.Used)+" tokens"
	if usage.Window > 0 {
		percent := usage.Used * 100 / usage.Window
		text = fmt.Sprintf("%s of %s tokens (%d%%)", thousands(usage.Used), thousands(usage.Window), percent)
		if percent >= 75 {
			s = yellow
		}
	}
	v.note(s, joined(Brief(time.Since(v.since)), text))
}

func thousands(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1000), ".0") + "k"
}
