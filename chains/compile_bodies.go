package chains

import (
	"cmp"
	"fmt"
	"slices"
)

const defaultConcurrency = 4

// compileBodies compiles what a chain, map or parallel task runs.
func (s *stepDraft) compileBodies() {
	pointer, run := s.pointer+"/run", s.file.Run
	switch traits := s.Handler.traits(); {
	case !traits.runsBodies:
	case traits.gives == givesLaneOutputs:
		s.compileLanes(pointer, run)
	case run == nil:
		s.errorf(pointer, `add "run": a list of tasks, a chain's name or a path`, `a %s task needs "run"`, s.Handler)
	case run.lanes != nil:
		s.errorf(pointer, `put the tasks in a list: [ … ]; only a parallel task has lanes`, `"run" of a %s task is one body, not an object`, s.Handler)
	default:
		s.Body = s.compileRun(pointer, run)
	}
	if s.Handler.reads("concurrency") {
		s.Concurrency = cmp.Or(s.file.Concurrency, defaultConcurrency)
	}
}

func (s *stepDraft) compileLanes(pointer string, run *bodyFile) {
	if run == nil || len(run.lanes) == 0 {
		s.errorf(pointer, `write "run": {"NAME": BODY, …}, where a body is a list of tasks or a chain's name`, `a parallel task needs lanes in "run"`)
		return
	}
	for _, name := range s.doc.Keys(pointer) {
		if name == "" {
			s.errorf(member(pointer, name), "its output is stored under that name", "a lane needs a name")
		}
		if lane := run.lanes[name]; lane != nil {
			s.Lanes = append(s.Lanes, Lane{name, s.compileRun(member(pointer, name), lane)})
		}
	}
}

func (s *stepDraft) compileRun(pointer string, run *bodyFile) *Body {
	if len(run.tasks) > 0 {
		return &Body{Tasks: s.compileBody(s, pointer, run.tasks)}
	}
	compiled := &Body{Name: run.name}
	if run.name == "" {
		s.errorf(pointer, "write a list of tasks, a chain's name or a path", "the body is empty")
	} else if named := s.link(pointer, run.name); named != nil {
		compiled.Chain, compiled.Tasks = named.graph, named.graph.Tasks
		s.runs(named.bodies[0])
		s.checkGivenVars(pointer, run.name, named)
	}
	return compiled
}

func (s *stepDraft) runs(b *body) {
	s.inner, b.callers = append(s.inner, b), append(b.callers, s)
}

// checkGivenVars holds the task's "vars" against those that a named body declares.
func (s *stepDraft) checkGivenVars(pointer, name string, named *compiler) {
	var names, missing []string
	for _, v := range named.graph.Vars {
		names = append(names, v.Name)
		if v.Required && !s.given.open && !s.given.has(v.Name) {
			missing = append(missing, v.Name)
		}
	}
	for _, given := range s.given.known {
		if named.declared[given.name] == nil {
			s.problem(s.pointer+"/vars", problem{offset: given.offset, hint: hintAmong(given.name, names),
				message: fmt.Sprintf("the chain %q has no variable %q", name, given.name)})
		}
	}
	if missing != nil {
		s.errorf(pointer, fmt.Sprintf(`give the task "vars", as in "{%s: …}"`, missing[0]), "the chain %q needs a value for %s", name, quoted(missing))
	}
}

func (k objectKeys) has(name string) bool {
	return slices.ContainsFunc(k.known, func(key reference) bool { return key.name == name })
}
