package chat

import (
	"fmt"
	"slices"

	"github.com/catena/catena/engine"
)

// showTasks prints each version of the task list, unless the terminal can update it in place until it is done.
func (v *view) showTasks(tasks []engine.Todo) {
	if !v.progress {
		return
	}
	v.tasks = tasks
	if !v.log.live || !slices.ContainsFunc(tasks, isOpen) {
		v.leaveTasks()
	}
}

func isOpen(task engine.Todo) bool { return task.Status != "completed" }

// leaveTasks prints the task list for good.
func (v *view) leaveTasks() {
	if len(v.tasks) == 0 {
		return
	}
	v.endFlow()
	v.showBlock(v.log.paint(bold, "Tasks"), v.listTasks(v.tasks))
	v.tasks = nil
}

// taskRows gives the part of the task list around what is next to do.
func (v *view) taskRows() []string {
	const maxRows = 6
	if len(v.tasks) <= maxRows {
		return v.listTasks(v.tasks)
	}
	next := slices.IndexFunc(v.tasks, isOpen)
	const shown = maxRows - 1
	first := min(max(next-1, 0), len(v.tasks)-shown)
	others := fmt.Sprintf("  … %d before, %d after", first, len(v.tasks)-first-shown)
	return append(v.listTasks(v.tasks[first:first+shown]), v.log.paint(dim, others))
}

func (v *view) listTasks(tasks []engine.Todo) (rows []string) {
	for _, task := range tasks {
		s, mark := plain, "[ ]"
		switch task.Status {
		case "completed":
			s, mark = dim, "[x]"
		case "in_progress":
			s, mark = yellow, "[>]"
		}
		rows = append(rows, v.log.paint(s, "  "+mark+" "+excerpt(task.Content, v.log.width()-7)))
	}
	return rows
}
