package chaintest

import (
	"fmt"
	"maps"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// An edge is a branch of the task at a position, by its index, or that task's on_failure.
type edge struct {
	task   schemas.Pos
	branch int
}

const onFailure = -1

// A Branch is a way on from a task.
type Branch struct {
	schemas.Pos
	Task string `json:"task"`
	// When is the branch's test, "default" or "on_failure".
	When string `json:"when"`
	Goto string `json:"goto"`
}

// Coverage counts the branches and on_failure edges of the reports' chains,
// inline bodies included, and lists those that no case in any report took. A
// named body counts only if it has a report of its own.
func Coverage(reports []*Report) (total int, untaken []Branch) {
	taken, seen := map[edge]bool{}, map[schemas.Pos]bool{}
	for _, report := range reports {
		maps.Copy(taken, report.taken)
	}
	note := func(task *chains.Task, index int, pos schemas.Pos, when string, next *chains.Task) {
		if total++; taken[edge{task.Pos, index}] {
			return
		}
		branch := Branch{pos, task.ID, when, "end"}
		if next != nil {
			branch.Goto = next.ID
		}
		untaken = append(untaken, branch)
	}
	for _, report := range reports {
		for task := range chains.Walk(report.graph.Tasks...) {
			if seen[task.Pos] || task.Pos.File != report.graph.Tasks[0].Pos.File {
				continue
			}
			seen[task.Pos] = true
			for i, branch := range task.Branches {
				note(task, i, branch.Pos, describe(branch), branch.Goto)
			}
			if task.OnFailure != nil {
				note(task, onFailure, task.Pos, "on_failure", task.OnFailure)
			}
		}
	}
	return total, untaken
}

func describe(branch chains.Branch) string {
	switch branch.Operator {
	case chains.Default:
		return "default"
	case chains.If:
		return fmt.Sprintf("if %s", branch.If)
	case chains.EdgeTaken:
		return fmt.Sprintf("%s->%s taken %d times", branch.Edge.From, branch.Edge.To, branch.Times)
	}
	return fmt.Sprintf("%s %q", branch.Operator, branch.When)
}
