package cli

import (
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/frontends/chat"
)

// ResultKind tells what a chain gives, if every task that can end it gives the same.
func ResultKind(graph *chains.Graph) chat.ResultKind { return kindOfBody(graph.Tasks) }

func kindOfBody(tasks []*chains.Task) chat.ResultKind {
	var kinds []chat.ResultKind
	for _, task := range tasks {
		ends := len(task.Branches) == 0 || slices.ContainsFunc(task.Branches, func(b chains.Branch) bool { return b.Goto == nil })
		if ends && task.Handler != chains.RaiseError {
			kinds = append(kinds, kindOfTask(task))
		}
	}
	if kinds = slices.Compact(kinds); len(kinds) != 1 {
		return chat.UnknownResult
	}
	return kinds[0]
}

func kindOfTask(task *chains.Task) chat.ResultKind {
	switch {
	case slices.ContainsFunc(task.Branches, func(b chains.Branch) bool { return b.Compose != nil }), task.OutputSchema != nil:
		return chat.UnknownResult // a schema may be that of a string
	case task.OutputTemplate != nil:
		return chat.TextResult
	}
	switch task.Handler {
	case chains.Map, chains.Parallel, chains.PromptToInt:
		return chat.JSONResult
	case chains.ChatCompletion, chains.ExecuteToolCalls, chains.PromptToString, chains.Ask:
		return chat.TextResult
	case chains.Chain:
		return kindOfBody(tasksOf(task.Body))
	case chains.Noop:
		if task.Prompt != nil {
			return chat.TextResult
		}
	}
	return chat.UnknownResult
}

func tasksOf(body *chains.Body) []*chains.Task {
	if body.Chain != nil {
		return body.Chain.Tasks
	}
	return body.Tasks
}
