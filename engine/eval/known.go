package eval

import (
	"slices"
	"strings"

	"github.com/catena/catena/chains"
)

// Folded is a value's text without regard to case and spacing.
func Folded(value any) string {
	return strings.Join(strings.Fields(strings.ToLower(chains.Text(value))), " ")
}

// ListedIn tells the rows that a chain lists as examples, as a tuned one does, and whose answers it may so show its model.
func ListedIn(graph *chains.Graph) func(Row) bool {
	tasks := slices.DeleteFunc(slices.Clone(graph.ModelTasks()), func(task *chains.Task) bool { return task.Examples == nil })
	questions := map[string]bool{}
	for _, task := range tasks {
		for _, example := range task.Examples.Listed {
			questions[Folded(example.Input)] = true
		}
	}
	return func(row Row) bool {
		return questions[Folded(row.Input)] || slices.ContainsFunc(tasks, func(task *chains.Task) bool {
			question, err := task.Prompt.Render(&chains.Scope{Input: row.Input})
			return err == nil && questions[Folded(question)]
		})
	}
}

// Unseen gives the rows that no variant lists as examples. The others would measure how well a model copies.
func Unseen(variants []Variant, rows []Row) []Row {
	rows = slices.Clone(rows)
	for _, v := range variants {
		rows = slices.DeleteFunc(rows, ListedIn(v.Graph))
	}
	return rows
}
