package chains

import (
	"fmt"
	"strings"
)

const endOfChain = "end"

// A body is a list of tasks that may jump to each other.
type body struct {
	*compiler
	outer *stepDraft // the task that runs it, if it is written in place
	// callers are the tasks that run it, whether it is named or written in place.
	callers []*stepDraft
	depth   int // 0 for a file's own tasks
	steps   []stepDraft
	byID    map[string]*stepDraft
	ids     []string // in file order, for suggestions
	// composed holds the variables that compose stores.
	composed map[string]*stepDraft
	// moves are the edges that the tasks' exits make.
	moves map[Edge]bool
	flow  *flow
	names *taskNames // made once all tasks are declared
}

// A stepDraft is a task while it is being compiled.
type stepDraft struct {
	*Task
	*body
	index   int
	file    *taskFile
	pointer string
	sites   []*site
	// given is what the task's "vars" expression sets.
	given objectKeys
	exits []exit  // those of the branches in order, and then on_failure
	inner []*body // those that it runs
	takes kinds   // what the tasks before it may hand it
}

// An exit is one way out of a task.
type exit struct {
	field     string     // the pointer to it, relative to the task
	branch    *Branch    // nil for on_failure
	to        *stepDraft // nil ends the body
	condition *site      // of an "if"
}

// compileBody runs the passes. Each sees the work of those before it on all tasks.
func (c *compiler) compileBody(outer *stepDraft, pointer string, files []taskFile) []*Task {
	b := &body{compiler: c, outer: outer, byID: make(map[string]*stepDraft, len(files)), composed: map[string]*stepDraft{}, moves: map[Edge]bool{}}
	c.bodies = append(c.bodies, b)
	if outer != nil {
		outer.runs(b)
		b.depth = outer.depth + 1
	}
	c.height = max(c.height, b.depth)
	tasks := make([]*Task, len(files))
	b.steps = make([]stepDraft, len(files))
	for i := range files {
		tasks[i] = &Task{Graph: c.graph}
		b.steps[i] = stepDraft{Task: tasks[i], body: b, index: i, file: &files[i], pointer: item(pointer, i)}
	}
	for _, pass := range []func(*stepDraft){
		(*stepDraft).declare,
		(*stepDraft).compileFields,
		(*stepDraft).compileTransition,
		(*stepDraft).bindTemplates,
		(*stepDraft).compileOutputSchema,
		(*stepDraft).compileExamples,
		(*stepDraft).compileBodies,
		(*stepDraft).checkHandler,
		(*stepDraft).checkToolsets,
		(*stepDraft).checkVariables,
		(*stepDraft).collectSites,
		(*stepDraft).keepReadings,
	} {
		for i := range b.steps {
			pass(&b.steps[i])
		}
	}
	return tasks
}

func (s *stepDraft) declare() {
	s.ID, s.Pos = s.file.ID, s.doc.Pos(s.pointer)
	switch first := s.byID[s.ID]; {
	case s.ID == "":
		s.errorf(s.pointer+"/id", "give each task a name of its own", "the task has no id")
	case s.ID == endOfChain:
		s.errorf(s.pointer+"/id", "choose another id", `a task cannot be called "end", which as a target ends the chain`)
	case first != nil:
		s.errorf(s.pointer+"/id", "give each task a name of its own", "the id %q is already used on line %d", s.ID, first.Pos.Line)
	default:
		s.byID[s.ID] = s
		s.ids = append(s.ids, s.ID)
	}
}

// stores reports whether [Scope.Tasks] can ever hold a name.
func (b *body) stores(name string) bool {
	failed, isError := strings.CutSuffix(name, "_error")
	return b.byID[name] != nil || b.composed[name] != nil || isError && b.byID[failed] != nil || b.outer != nil && b.outer.stores(name)
}

// suggestTask suggests a task's id or one of the other names.
func (b *body) suggestTask(word, otherwise string, others ...string) string {
	if b.suggestions >= maxSuggestions {
		return otherwise
	}
	var names []string
	for around := b; ; around = around.outer.body {
		if names = append(names, around.ids...); around.outer == nil {
			return b.suggest(word, append(names, others...), otherwise)
		}
	}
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
