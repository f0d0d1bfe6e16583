package chains

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains/internal/draw"
)

// Draw gives a picture of a chain in the format "mermaid", "dot" or "svg".
func Draw(g *Graph, format string) (string, error) {
	switch format {
	case "mermaid":
		return draw.Mermaid(sketch(g, nil)), nil
	case "dot":
		return draw.DOT(sketch(g, nil)), nil
	case "svg":
		return DrawTrail(g, nil), nil
	}
	return "", fmt.Errorf("unknown format %q: use mermaid, dot or svg", format)
}

// DrawTrail gives a chain as SVG, with the path that a run took unless trail is nil.
// Colours are attributes, so the picture needs no style sheet. A page can set
// others by the classes node, arrow, box, seen, unseen, failed and failure.
func DrawTrail(g *Graph, trail Trail) string { return draw.SVG(sketch(g, trail), trail != nil) }

// A Trail is where a run went in one body, by task id.
type Trail map[string]*Visits

func (t Trail) visitsTo(task *Task) Visits {
	if visits := t[task.ID]; visits != nil {
		return *visits
	}
	return Visits{}
}

// Visits sums up all visits to one task.
type Visits struct {
	Count, Failed int
	// Next counts the branches taken, by the id they led to. The end is "".
	Next map[string]int
	// Recovered counts the failures that led to on_failure.
	Recovered int
	// Bodies are by lane name in a parallel. The body of a map or a chain is "".
	Bodies map[string]Trail
}

// Named chains that share bodies can unfold to billions of tasks, so past
// this many nodes they are left closed.
const maxUnfolded = 500

type sketcher struct{ nodes, figures int }

func sketch(g *Graph, trail Trail) *draw.Figure {
	f := new(sketcher).figure(g.Name(), g.Tasks, trail, true)
	f.Description = g.Description
	return f
}

func (s *sketcher) figure(caption string, tasks []*Task, trail Trail, outermost bool) *draw.Figure {
	s.figures++
	f := &draw.Figure{ID: "b" + strconv.Itoa(s.figures), Caption: draw.Label(caption)}
	index := map[*Task]int{nil: len(tasks)}
	for i, task := range tasks {
		index[task] = i
		f.Nodes = append(f.Nodes, s.node(task, trail.visitsTo(task)))
	}
	for _, task := range tasks {
		connect(f, task, trail.visitsTo(task), index)
	}
	s.finish(f, outermost)
	return f
}

func (s *sketcher) nodeID() string {
	s.nodes++
	return "n" + strconv.Itoa(s.nodes)
}

func (s *sketcher) node(task *Task, visits Visits) *draw.Node {
	n := &draw.Node{ID: s.nodeID(), Title: draw.Label(task.ID), Detail: draw.Label(detailOf(task)), Description: task.Description,
		Kind: kindOf(task.Handler), Visits: visits.Count, Failed: visits.Failed}
	switch {
	case task.Handler == Map && task.Body != nil:
		s.unfold(n, task.Body, mapCaption(task), visits.Bodies[""])
	case task.Body != nil:
		s.unfold(n, task.Body, "", visits.Bodies[""])
	}
	for _, lane := range task.Lanes {
		s.unfold(n, lane.Body, lane.Name, visits.Bodies[lane.Name])
	}
	return n
}

func (s *sketcher) unfold(n *draw.Node, body *Body, caption string, trail Trail) {
	if body.Chain != nil {
		caption = strings.TrimPrefix(caption+": "+body.Name, ": ")
		if s.nodes > maxUnfolded {
			s.figures++
			closed := &draw.Node{ID: s.nodeID(), Title: fmt.Sprintf("tasks: %d", len(body.Tasks)), Detail: "not drawn", Visits: n.Visits}
			n.Bodies = append(n.Bodies, &draw.Figure{ID: "b" + strconv.Itoa(s.figures), Caption: draw.Label(caption), Nodes: []*draw.Node{closed}})
			return
		}
	}
	n.Bodies = append(n.Bodies, s.figure(cmp.Or(caption, "body"), body.Tasks, trail, false))
}

func connect(f *draw.Figure, task *Task, visits Visits, index map[*Task]int) {
	branches := task.Branches
	if task.Handler.alwaysFails() {
		branches = nil
	} else if len(branches) == 0 {
		branches = []Branch{{Operator: Default}}
	}
	byTarget := map[*Task]*draw.Arrow{}
	for _, branch := range branches {
		arrow := byTarget[branch.Goto]
		if arrow == nil {
			arrow = &draw.Arrow{From: index[task], To: index[branch.Goto], Taken: visits.Next[""]}
			if branch.Goto != nil {
				arrow.Taken = visits.Next[branch.Goto.ID]
			}
			byTarget[branch.Goto], f.Arrows = arrow, append(f.Arrows, arrow)
		}
		if branch.Operator != Default || len(branches) > 1 {
			arrow.Conditions = append(arrow.Conditions, branchLabel(task, branch))
		}
	}
	if task.OnFailure != nil {
		f.Arrows = append(f.Arrows, &draw.Arrow{From: index[task], To: index[task.OnFailure],
			Conditions: []string{"on failure"}, OnFailure: true, Taken: visits.Recovered})
	}
}

// finish adds the end, unless this is an inner body that plainly stops after its last task.
func (s *sketcher) finish(f *draw.Figure, outermost bool) {
	last := len(f.Nodes) - 1
	leaves := func(a *draw.Arrow) bool { return a.To > last }
	end, plain := &draw.Node{Title: "end", IsEnd: true}, !outermost
	for _, arrow := range f.Arrows {
		if leaves(arrow) {
			end.Visits += arrow.Taken
			plain = plain && arrow.From == last && arrow.Conditions == nil
		}
	}
	if plain || !slices.ContainsFunc(f.Arrows, leaves) {
		f.Arrows = slices.DeleteFunc(f.Arrows, leaves)
		return
	}
	end.ID, f.Nodes = s.nodeID(), append(f.Nodes, end)
}

func detailOf(task *Task) string {
	work := workOf(task) + folderLabel(task)
	if secrets := task.callSecrets(); len(secrets) > 0 {
		return work + ", with secret " + strings.Join(slices.Compact(slices.Sorted(slices.Values(secrets))), ", ")
	}
	if task.Examples != nil {
		return work + ", " + task.Examples.String()
	}
	return work
}

func workOf(task *Task) string {
	switch {
	case task.Handler == Agent && task.ACP != "":
		return "agent " + task.ACP + ", by ACP"
	case task.Handler == Agent:
		return fmt.Sprintf("agent, up to %d rounds", task.Rounds())
	case task.Handler == Wait && task.Expr == nil:
		return "wait " + task.Delay.String()
	case task.Handler == RaiseError && task.ExitCode != 0:
		return fmt.Sprintf("raise_error, exit %d", task.ExitCode)
	case task.Handler == Map:
		return fmt.Sprintf("map, %d at a time", task.Concurrency)
	case task.Handler == ChatCompletion && task.Typed():
		return "chat_completion, typed"
	case task.Handler == Tools && task.Tool.Tool != task.Tool.Toolset:
		return "tools " + task.Tool.Toolset + "." + task.Tool.Tool
	case task.Handler == Tools:
		return "tools " + task.Tool.Toolset
	}
	return string(task.Handler)
}

func conditionOf(task *Task, b Branch) string {
	switch b.Operator {
	case Default:
		return "otherwise"
	case If:
		return "if " + onOneLine(b.If)
	case EdgeTaken:
		if b.Edge.From == task.ID {
			return fmt.Sprintf("after %d× to %s", b.Times, b.Edge.To)
		}
		return fmt.Sprintf("after %d× %s → %s", b.Times, b.Edge.From, b.Edge.To)
	case Equals:
		return "= " + cmp.Or(b.When, `""`)
	case GreaterThan:
		return "> " + b.When
	case LessThan:
		return "< " + b.When
	default:
		return string(b.Operator) + " " + b.When
	}
}
