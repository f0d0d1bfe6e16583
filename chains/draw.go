package chains

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Draw gives a picture of a chain in the format "mermaid", "dot" or "svg".
func Draw(g *Graph, format string) (string, error) {
	switch format {
	case "mermaid":
		return drawMermaid(sketch(g, nil)), nil
	case "dot":
		return drawDOT(sketch(g, nil)), nil
	case "svg":
		return DrawTrail(g, nil), nil
	}
	return "", fmt.Errorf("unknown format %q: use mermaid, dot or svg", format)
}

// A Trail is where a run went in one body, by task id.
type Trail map[string]*Visits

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

// A figure is a body as every format draws it.
type figure struct {
	id, caption string
	nodes       []*figureNode
	arrows      []*figureArrow
}

type figureNode struct {
	id            string // made up, so that no format has to quote it
	title, detail string
	description   string
	isEnd         bool
	bodies        []*figure
	visits        Visits
}

// A figureArrow stands for all branches between two nodes, which it names by index.
type figureArrow struct {
	from, to   int
	conditions []string
	onFailure  bool
	taken      int
}

const (
	// Named chains that share bodies can unfold to billions of tasks, so past
	// this many nodes they are left closed.
	maxUnfolded = 500
	maxLabel    = 56
)

type sketcher struct{ nodes, figures int }

func sketch(g *Graph, trail Trail) *figure {
	return new(sketcher).figure(g.ID, g.Tasks, trail, true)
}

func (s *sketcher) figure(caption string, tasks []*Task, trail Trail, outermost bool) *figure {
	s.figures++
	f := &figure{id: "b" + strconv.Itoa(s.figures), caption: asLabel(caption)}
	index := map[*Task]int{nil: len(tasks)}
	for i, task := range tasks {
		index[task] = i
		f.nodes = append(f.nodes, s.node(task, trail[task.ID]))
	}
	for i, task := range tasks {
		f.connect(task, f.nodes[i].visits, index)
	}
	s.finish(f, outermost)
	return f
}

func (s *sketcher) nodeID() string {
	s.nodes++
	return "n" + strconv.Itoa(s.nodes)
}

func (s *sketcher) node(task *Task, visits *Visits) *figureNode {
	n := &figureNode{id: s.nodeID(), title: asLabel(task.ID), detail: asLabel(detailOf(task)), description: task.Description}
	if visits != nil {
		n.visits = *visits
	}
	switch {
	case task.Handler == Map && task.Body != nil:
		s.unfold(n, Lane{Body: task.Body}, "each of "+task.Over.String())
	case task.Body != nil:
		s.unfold(n, Lane{Body: task.Body}, "")
	}
	for _, lane := range task.Lanes {
		s.unfold(n, lane, lane.Name)
	}
	return n
}

func (s *sketcher) unfold(n *figureNode, lane Lane, caption string) {
	tasks := lane.Body.Tasks
	if named := lane.Body.Chain; named != nil {
		tasks, caption = named.Tasks, strings.TrimPrefix(caption+": "+lane.Body.Name, ": ")
		if s.nodes > maxUnfolded {
			s.figures++
			closed := &figureNode{id: s.nodeID(), title: fmt.Sprintf("tasks: %d", len(tasks)), detail: "not drawn", visits: Visits{Count: n.visits.Count}}
			n.bodies = append(n.bodies, &figure{id: "b" + strconv.Itoa(s.figures), caption: asLabel(caption), nodes: []*figureNode{closed}})
			return
		}
	}
	n.bodies = append(n.bodies, s.figure(cmp.Or(caption, "body"), tasks, n.visits.Bodies[lane.Name], false))
}

func (f *figure) connect(task *Task, visits Visits, index map[*Task]int) {
	branches := task.Branches
	if task.Handler == RaiseError {
		branches = nil
	} else if len(branches) == 0 {
		branches = []Branch{{Operator: Default}}
	}
	byTarget := map[*Task]*figureArrow{}
	for _, branch := range branches {
		arrow := byTarget[branch.Goto]
		if arrow == nil {
			arrow = &figureArrow{from: index[task], to: index[branch.Goto], taken: visits.Next[""]}
			if branch.Goto != nil {
				arrow.taken = visits.Next[branch.Goto.ID]
			}
			byTarget[branch.Goto], f.arrows = arrow, append(f.arrows, arrow)
		}
		if branch.Operator != Default || len(branches) > 1 {
			arrow.conditions = append(arrow.conditions, asLabel(conditionOf(task, branch)))
		}
	}
	if task.OnFailure != nil {
		f.arrows = append(f.arrows, &figureArrow{index[task], index[task.OnFailure], []string{"on failure"}, true, visits.Recovered})
	}
}

// finish adds the end, unless this is an inner body that plainly stops after its last task.
func (s *sketcher) finish(f *figure, outermost bool) {
	last := len(f.nodes) - 1
	leaves := func(a *figureArrow) bool { return a.to > last }
	end, plain := &figureNode{title: "end", isEnd: true}, !outermost
	for _, arrow := range f.arrows {
		if leaves(arrow) {
			end.visits.Count += arrow.taken
			plain = plain && arrow.from == last && arrow.conditions == nil
		}
	}
	if plain || !slices.ContainsFunc(f.arrows, leaves) {
		f.arrows = slices.DeleteFunc(f.arrows, leaves)
		return
	}
	end.id, f.nodes = s.nodeID(), append(f.nodes, end)
}

func detailOf(task *Task) string {
	switch {
	case task.Handler == Map:
		return fmt.Sprintf("map, %d at a time", task.Concurrency)
	case task.Handler == ChatCompletion && task.OutputSchema != nil:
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
		return "if " + strings.Join(strings.Fields(b.If.String()), " ")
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
	}
	return string(b.Operator) + " " + b.When
}

func asLabel(text string) string { return visibleLine(text, maxLabel) }

// visibleLine cuts text short, and spells out the characters that would hide or
// reorder it, or that XML forbids.
func visibleLine(text string, limit int) string {
	var b strings.Builder
	for _, r := range text {
		if limit--; limit < 0 {
			return b.String() + "…"
		}
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
