package chains

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// checkHandler checks that a task has the fields that its handler reads.
func (s *stepDraft) checkHandler() {
	traits := s.Handler.traits()
	if traits.handler == "" {
		return // the schema has named it
	}
	if traits.check != nil {
		traits.check(s)
	}
	s.checkUnreadFields()
	s.checkLiterals()
	// A provider may read keys of a schema that we do not, so only near misses are reported.
	s.checkKeywords(s.pointer+"/output_schema", "")
}

func (s *stepDraft) checkToolsets() {
	s.checkToolNames()
	if s.Handler == Tools && s.Tool.Toolset != "" {
		s.checkToolset(s.pointer+"/tools/name", s.Tool.Toolset, "this task fails when it is reached")
	}
	for i, grant := range s.Grants.Toolsets {
		pointer := item(s.pointer+"/execute_config/tools", i)
		if name, removed := strings.CutPrefix(grant, "!"); removed {
			s.checkSpelling(pointer, name)
		} else if name != "*" && name != "" {
			s.checkToolset(pointer, name, "the task runs without its tools")
		}
	}
	for i, hidden := range s.Grants.Hidden {
		if toolset, _, qualified := strings.Cut(strings.TrimPrefix(hidden, "!"), "."); qualified {
			s.checkSpelling(item(s.pointer+"/execute_config/hide_tools", i), toolset)
		}
	}
	for _, toolset := range slices.Sorted(maps.Keys(s.Grants.Limits)) {
		s.checkSpelling(s.pointer+"/execute_config/tools_policies/"+toolset, toolset)
	}
}

func (c *compiler) installed(toolset string) bool {
	return slices.Contains(c.toolsets, schemas.CanonicalToolset(toolset))
}

func (c *compiler) checkToolset(pointer, name, consequence string) {
	if !c.installed(name) {
		hint := c.suggest(name, c.toolsets, consequence+"; the installed toolsets are "+strings.Join(c.toolsets, ", "))
		c.warnf(pointer, hint, "the toolset %q is not installed", name)
	}
}

// checkSpelling is for a restriction: on a toolset that is not there it is
// harmless, but misspelt it leaves the real one open.
func (c *compiler) checkSpelling(pointer, name string) {
	if c.installed(name) {
		return
	}
	if hint := c.suggest(name, c.toolsets, ""); hint != "" {
		c.warnf(pointer, hint, "the toolset %q is not installed, so this restricts nothing", name)
	}
}

func (s *stepDraft) checkVariables() {
	if s.InputVar != "" {
		s.checkVariable(s.pointer+"/input_var", s.InputVar)
	}
	for i, branch := range s.file.Transition.Branches {
		if compose := branch.Compose; compose != nil && *compose != (composeFile{}) {
			s.checkVariable(item(s.pointer+"/transition/branches", i)+"/compose/with_var", compose.WithVar)
		}
	}
}

// checkVariable checks a name that [Scope.Lookup] will be asked for.
func (b *body) checkVariable(pointer, name string) {
	const hint = "a variable is a task's id, input, previous_output or last_error"
	always := []string{"input", "previous_output", "last_error"}
	switch {
	case name == "":
		b.errorf(pointer, hint, `"compose" needs "with_var"`)
	case !b.stores(name) && !slices.Contains(always, name):
		b.errorf(pointer, b.suggestTask(name, hint, always...), "unknown variable %q", name)
	}
}

// collectSites takes what the task's templates and expressions left behind.
func (s *stepDraft) collectSites() {
	for _, at := range s.sites {
		s.Needs |= at.needs
		s.ReadsNotes = s.ReadsNotes || at.readsNotes
		s.graph.RequiredSettings = append(s.graph.RequiredSettings, at.required...)
		if !at.readsResult() {
			s.checkReads(at)
		}
		for _, edge := range at.edges {
			message, hint := s.edgeProblem(edge.name)
			if parsed, _ := parseEdge(edge.name); message == "" {
				message, hint = s.untakenEdge(parsed)
			}
			if message != "" {
				at.report(problem{offset: edge.offset, warning: true, message: message + ", so its count stays 0", hint: hint})
			}
		}
		s.problems(at.pointer, at.problems)
	}
}

func (b *body) checkReads(at *site) {
	for _, read := range at.tasks {
		if !b.stores(read.name) {
			at.report(problem{offset: read.offset, message: fmt.Sprintf("unknown task %q", read.name), hint: b.suggestTask(read.name, b.listIDs())})
		}
	}
	for _, read := range at.vars {
		if !b.hasVar(read.name) {
			at.report(problem{offset: read.offset, message: fmt.Sprintf("unknown variable %q", read.name),
				hint: b.suggest(read.name, b.varNames(), `declare it in the chain's "vars"`)})
		}
	}
	// Only a warning, since Contenox runs such a template.
	for _, read := range at.reads {
		if !at.isExpr && !b.stores(read.name) && !slices.Contains(scopeNames(), read.name) {
			at.report(problem{offset: read.offset, warning: true, message: fmt.Sprintf("no task or variable is called %q, so it has no value", read.name),
				hint: b.suggestTask(read.name, b.listIDs(), scopeNames()...)})
		}
	}
}
