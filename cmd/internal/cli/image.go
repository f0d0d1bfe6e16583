package cli

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// imageInput makes a history of a message with images, which a text could not carry.
func imageInput(message Message, graph *chains.Graph) (any, error) {
	if !showsImages(graph.Tasks[0], map[*chains.Task]bool{}) {
		return nil, Usagef("the input is an image, and %s does not hand its input to a model as it is: "+
			"start the chain with a chat_completion task that has no prompt_template, or give it text", graph.Name())
	}
	return &engine.History{Messages: []*llm.Message{{Role: llm.User, Content: message.Text, Images: message.Images}}}, nil
}

// showsImages reports whether a history that is handed to a task is sure to reach a model whole.
func showsImages(task *chains.Task, seen map[*chains.Task]bool) bool {
	if task == nil || seen[task] || task.Prompt != nil {
		return false
	}
	seen[task] = true
	defer delete(seen, task)
	var next []*chains.Task
	switch task.Handler {
	case chains.ChatCompletion:
		return task.InputVar == "" || task.InputVar == "input"
	case chains.Chain:
		next = tasksOf(task.Body)[:1]
	case chains.Parallel:
		for _, lane := range task.Lanes {
			next = append(next, tasksOf(lane.Body)[0])
		}
	case chains.Noop:
		for _, branch := range task.Branches {
			next = append(next, branch.Goto)
		}
	}
	for _, task := range next {
		if !showsImages(task, seen) {
			return false
		}
	}
	return len(next) > 0
}
