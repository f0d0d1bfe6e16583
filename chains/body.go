package chains

import (
	"fmt"
	"slices"
	"strings"
)

const endOfChain = "end"

// A body is a list of tasks that may jump to each other.
type body struct {
	*compiler
	steps []step
	byID  map[string]*Task
	ids   []string // in file order, for suggestions
	// composed holds the variables that compose stores.
	composed map[string]bool
}

// A step is a task while it is being compiled.
type step struct {
	*Task
	*body
	file    *taskFile
	pointer string
	sites   []*site
}

// compileBody runs the passes. Each sees the work of those before it on all tasks.
func (c *compiler) compileBody(pointer string, files []taskFile) []*Task {
	b := &body{compiler: c, byID: make(map[string]*Task, len(files)), composed: map[string]bool{}}
	tasks := make([]*Task, len(files))
	b.steps = make([]step, len(files))
	for i := range files {
		tasks[i] = new(Task)
		b.steps[i] = step{Task: tasks[i], body: b, file: &files[i], pointer: item(pointer, i)}
	}
	for _, pass := range []func(*step){
		(*step).declare,
		(*step).compileFields,
		(*step).compileTransition,
		(*step).checkHandler,
		(*step).checkToolsets,
		(*step).checkVariables,
		(*step).collectSites,
	} {
		for i := range b.steps {
			pass(&b.steps[i])
		}
	}
	return tasks
}

func (s *step) declare() {
	s.ID, s.Pos = s.file.ID, s.doc.Pos(s.pointer)
	switch first := s.byID[s.ID]; {
	case s.ID == "":
		s.errorf(s.pointer+"/id", "give each task a name of its own", "the task has no id")
	case s.ID == endOfChain:
		s.errorf(s.pointer+"/id", "choose another id", `a task cannot be called "end", which as a target ends the chain`)
	case first != nil:
		s.errorf(s.pointer+"/id", "give each task a name of its own", "the id %q is already used on line %d", s.ID, first.Pos.Line)
	default:
		s.byID[s.ID] = s.Task
		s.ids = append(s.ids, s.ID)
	}
}

// stores reports whether [Scope.Tasks] can ever hold a name.
func (b *body) stores(name string) bool {
	failed, isError := strings.CutSuffix(name, "_error")
	return b.byID[name] != nil || b.composed[name] || isError && b.byID[failed] != nil
}

// suggestTask suggests a task's id or one of the other names.
func (b *body) suggestTask(word, otherwise string, others ...string) string {
	if b.suggestions >= maxSuggestions {
		return otherwise
	}
	return b.suggest(word, slices.Concat(b.ids, others), otherwise)
}

func (b *body) listIDs() string {
	const most = 12
	if len(b.ids) > most {
		return fmt.Sprintf("the tasks are %s and %d more", strings.Join(b.ids[:most], ", "), len(b.ids)-most)
	}
	return "the tasks are " + strings.Join(b.ids, ", ")
}

// edgeProblem says what is wrong with a "from->to", or gives "".
func (b *body) edgeProblem(text string) (message, hint string) {
	edge, ok := parseEdge(text)
	switch {
	case !ok:
		return fmt.Sprintf("%q is not an edge", text), `write two task ids as "from->to"`
	case b.byID[edge.From] == nil:
		return fmt.Sprintf("the edge starts at unknown task %q", edge.From), b.suggestTask(edge.From, b.listIDs())
	case b.byID[edge.To] == nil && edge.To != endOfChain:
		return fmt.Sprintf("the edge leads to unknown task %q", edge.To), b.suggestTask(edge.To, b.listIDs())
	}
	return "", ""
}
