package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/trace"
	"github.com/catena/catena/frontends/internal/progress"
)

const (
	outlineWidth = 80
	// fewLanes is how many lanes of a step an outline shows of each kind: done, and not.
	fewLanes = 3
)

type outline struct {
	strings.Builder
	run       *trace.Trace
	everyLane bool
}

// Outline gives a run as a tree of its steps, safe to print. Unless everyLane is
// set, a long map shows as its counts and a few lanes, above all those that went wrong.
// It is whole unless [trace.Trace.Err] then gives an error.
func Outline(t *trace.Trace, everyLane bool) string {
	o := outline{run: t, everyLane: everyLane}
	var worked time.Duration
	for _, pass := range t.Passes {
		worked += pass.Ended.Sub(pass.Started)
	}
	o.field("Run", t.ID)
	o.field("Chain", t.Chain)
	o.field("Status", joined(string(t.Status), Brief(worked), tokens(t.Usage)))
	o.field("Started", t.Started.Local().Format(time.DateTime))
	o.field("Folder", t.Dir)
	o.value("Input", t.Input)
	if len(t.Vars) > 0 {
		o.value("Vars", t.Vars)
	}
	o.WriteString("\n")
	for _, step := range t.Steps {
		o.step(step, "", "")
	}
	o.WriteString("\n")
	o.value("Output", t.Output)
	o.field("Error", t.Error)
	if t.Status != engine.Done && t.Status != trace.Running && t.Session != "" {
		o.field("Resume", "catena resume "+t.ID)
	}
	return strings.TrimRight(o.String(), "\n") + "\n"
}

const fieldWidth = 9

func (o *outline) field(name, text string) {
	for _, line := range splitLines(prose(text)) {
		fmt.Fprintf(o, "%-*s%s\n", fieldWidth, name, line)
		name = ""
	}
}

func (o *outline) value(name string, value any) {
	o.field(name, excerpt(chains.Text(engine.Plain(startOf(value))), outlineWidth-fieldWidth))
}

// enoughBytes is as much of a text as an excerpt looks at.
const enoughBytes = 4 << 10

// startOf gives as many of a list's items as an excerpt could show, and any other value whole.
func startOf(value any) any {
	items, _ := value.([]any)
	size := 0
	for i, item := range items {
		if size > enoughBytes {
			return items[:i]
		}
		size += len(chains.Text(engine.Plain(item))) + len(",")
	}
	return value
}

// excerpt gives the start of a text on one line.
func excerpt(text string, width int) string {
	return glimpse(strings.Join(strings.Fields(text[:min(len(text), enoughBytes)]), " "), max(width, 20))
}

func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func tokens(usage llm.Usage) string {
	if usage == (llm.Usage{}) {
		return ""
	}
	return joined(fmt.Sprintf("%d tokens", usage.Tokens()), cost(usage.Cost()))
}

func markOf(outcome engine.Outcome) string {
	switch outcome {
	case engine.Done:
		return "✓"
	case engine.Failed, engine.Denied:
		return "✗"
	}
	return "·"
}

// step writes a step after head, and what lies inside it after indent.
func (o *outline) step(s *trace.Step, head, indent string) {
	s = o.run.Open(s)
	name, state := s.Task, ""
	if s.Task == "" {
		name = laneName(s.At.Last(), s.Label)
	}
	if s.Outcome == engine.Done || s.Outcome == engine.Failed {
		state = Brief(s.Ended.Sub(s.Started))
	} else {
		state = string(cmp.Or(s.Outcome, "unfinished"))
	}
	inside, leftOut := s.Steps, 0
	counts := ""
	if len(inside) > 0 && inside[0].Task == "" {
		counts = countLanes(inside)
		if !o.everyLane && s.Handler == chains.Map {
			inside = sampleLanes(inside)
			leftOut = len(s.Steps) - len(inside)
		}
	}
	fmt.Fprintf(o, "%s%s %s  %s\n", head, markOf(s.Outcome), excerpt(name, outlineWidth/2), joined(string(s.Handler), counts, state, tokens(s.Usage)))
	o.details(s, indent+"  ")
	for i, child := range inside {
		if i == len(inside)-1 && leftOut == 0 {
			o.step(child, indent+"└ ", indent+"  ")
		} else {
			o.step(child, indent+"├ ", indent+"│ ")
		}
	}
	if leftOut > 0 {
		fmt.Fprintf(o, "%s└ … %d more, which --lanes shows\n", indent, leftOut)
	}
}

// details writes a step's calls, questions and failure.
func (o *outline) details(s *trace.Step, indent string) {
	line := func(text string) {
		o.WriteString(indent + excerpt(text, outlineWidth-len([]rune(indent))) + "\n")
	}
	for _, effect := range s.Effects {
		switch {
		case effect.Verdict != nil && effect.Result != nil:
			line(markOf(effect.Result.Outcome) + " " + progress.Title(*effect.Verdict))
		case effect.Verdict != nil:
			line(markOf("") + " " + progress.Title(*effect.Verdict))
		case effect.Question != nil:
			line("? " + effect.Question.Text)
			if effect.Answer != nil {
				line("> " + cmp.Or(string(effect.Answer.Value), "declined"))
			}
		}
	}
	explainedInside := slices.ContainsFunc(s.Steps, func(child *trace.Step) bool { return child.Error != "" })
	if s.Error != "" && !explainedInside {
		o.WriteString(indent + excerpt(s.Error, 3*outlineWidth) + "\n")
	}
}

func countLanes(lanes []*trace.Step) string {
	counts := map[engine.Outcome]int{}
	for _, lane := range lanes {
		counts[cmp.Or(lane.Outcome, "unfinished")]++
	}
	var parts []string
	for _, outcome := range []engine.Outcome{engine.Done, engine.Failed, engine.Waiting, engine.Cancelled, "unfinished"} {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	return strings.Join(parts, ", ")
}

// sampleLanes keeps the first few lanes of each outcome, and of many that were done just one.
func sampleLanes(lanes []*trace.Step) (sample []*trace.Step) {
	if len(lanes) <= fewLanes {
		return lanes
	}
	taken := map[engine.Outcome]int{engine.Done: fewLanes - 1, engine.Cancelled: fewLanes - 1}
	for _, lane := range lanes {
		if taken[lane.Outcome]++; taken[lane.Outcome] <= fewLanes {
			sample = append(sample, lane)
		}
	}
	return sample
}
