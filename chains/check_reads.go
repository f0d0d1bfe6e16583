package chains

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// checkSet reports the names that a task reads and that no path to it sets.
func (s *stepDraft) checkSet() {
	if reason, hint := s.whyUnset(s.InputVar, false); reason != "" {
		s.errorf(s.pointer+"/input_var", hint, "%s", reason)
	}
	for _, out := range s.exits[:len(s.Branches)] {
		if compose := out.branch.Compose; compose != nil {
			if reason, hint := s.whyUnset(compose.WithVar, false); reason != "" {
				s.errorf(s.pointer+out.field+"/compose/with_var", hint, "%s", reason)
			}
		}
	}
	for _, at := range s.sites {
		var problems []problem
		for _, read := range slices.Concat(at.scopeReads(), at.taskReads()) {
			if read.name == "index" && s.Handler == Map && at.expr != nil && at.expr == s.Dir {
				continue
			}
			if reason, hint := s.whyUnset(read.name, at.isCondition()); reason != "" {
				problems = append(problems, problem{offset: read.offset, warning: !read.needed, message: reason, hint: hint})
			}
		}
		s.problems(at.pointer, problems)
	}
}

func (s *site) isCondition() bool { return strings.HasSuffix(s.pointer, "/if") }

// readsResult reports whether the string's data is a tool's result, and not the scope.
func (s *site) readsResult() bool { return strings.HasSuffix(s.pointer, "/output_template") }

func (s *site) scopeReads() []*access {
	if s.readsResult() {
		return nil
	}
	return s.reads
}

func (s *site) taskReads() []*access {
	if s.readsResult() {
		return nil
	}
	return s.tasks
}

// whyUnset gives "" for a name that may be set, and for one that is unknown.
// A condition sees the new output of its own task.
func (s *stepDraft) whyUnset(name string, inCondition bool) (reason, hint string) {
	switch stored := s.stores(name); {
	case stored && (inCondition && name == s.ID || s.mayHold(name)):
		return "", ""
	case name == s.ID && stored:
		hint = "a task's output is stored after its own fields are read; read it in the next task"
	case stored && s.failedTask(name) != nil:
		hint = fmt.Sprintf(`it is set when %q fails and its "on_failure" is taken`, s.failedTask(name).ID)
	case stored:
		hint = "the task that sets it never runs before this one"
	case name == "previous_output" && s.index == 0 && !s.follows(s):
		hint = "no task runs before this one; read input instead"
	case name == "last_error" && !s.flow.afterFailure[s.flow.groupOf[s.index]]:
		hint = `it is set when an "on_failure" among these tasks is taken`
	case name == "index" && !s.inMap():
		hint = "it is set in the tasks that are written inside a map"
	default:
		return "", ""
	}
	return fmt.Sprintf("%q is not set on any path to this task", name), hint
}

// mayHold reports whether [Scope.Tasks] can hold a name when the task starts.
func (s *stepDraft) mayHold(name string) bool {
	for _, source := range []*stepDraft{s.byID[name], s.composed[name]} {
		if source != nil && s.follows(source) {
			return true
		}
	}
	if failed := s.failedTask(name); failed != nil && failed.body == s.body && s.followsFailureOf(failed) {
		return true
	}
	// What cannot be reached has had its own finding.
	return s.outer != nil && (!s.outer.isReached() || s.outer.mayHold(name))
}

func (s *stepDraft) followsFailureOf(failed *stepDraft) bool {
	if failed.OnFailure == nil || !failed.isReached() {
		return false
	}
	handler := failed.exits[len(failed.exits)-1].to
	return s == handler || s.follows(handler)
}

// source finds the task of an id, in this body or one around it.
func (b *body) source(id string) *stepDraft {
	if s := b.byID[id]; s != nil || b.outer == nil {
		return s
	}
	return b.outer.source(id)
}

// failedTask finds the task whose error an ID_error variable holds.
func (b *body) failedTask(name string) *stepDraft {
	if id, isError := strings.CutSuffix(name, "_error"); isError {
		return b.source(id)
	}
	return nil
}

func (b *body) inMap() bool { return b.outer != nil && (b.outer.Handler == Map || b.outer.inMap()) }

// checkFields reports the reads of fields that a schema, or a parallel task, lacks.
func (s *stepDraft) checkFields() {
	for _, at := range s.sites {
		var problems []problem
		for _, read := range slices.Concat(at.scopeReads(), at.taskReads(), at.itemReads) {
			source := s.source(read.name)
			if at.isExpr && read.name == "output" {
				source = s
			}
			if source != nil && read.fields != nil && s.seesSuccessOf(source, at) {
				problems = append(problems, source.missingField(read.fields)...)
			}
		}
		for _, read := range at.vars {
			if v := s.declared[read.name]; v != nil && v.Schema != nil && !at.readsResult() && !s.overridesVar(read.name) {
				problems = append(problems, missingField(v.Schema.compiled, fmt.Sprintf("the variable %q", v.Name), read.fields)...)
			}
		}
		s.problems(at.pointer, problems)
	}
}

// seesSuccessOf reports whether a task's name can only stand for its handler's own output here.
func (s *stepDraft) seesSuccessOf(source *stepDraft, at *site) bool {
	if source == s && at.isCondition() {
		return true
	}
	reader := s
	for reader.body != source.body {
		reader = reader.outer
	}
	shadows := source.outer != nil && source.outer.stores(source.ID)
	return !shadows && !source.composes() && !reader.followsFailureOf(source)
}

func (s *stepDraft) missingField(fields []reference) []problem {
	if s.givesChanges() {
		return s.missingFromChanges(fields, s.missingFromOutput)
	}
	return s.missingFromOutput(fields)
}

func (s *stepDraft) missingFromOutput(fields []reference) []problem {
	first := fields[0]
	switch {
	case s.typed() && s.OutputSchema != nil:
		// A reply with tool calls leaves a history, whose fields have capitals.
		if s.mayCallTools() && first.name != strings.ToLower(first.name) {
			return nil
		}
		return missingField(s.OutputSchema.compiled, fmt.Sprintf("the output_schema of %q", s.ID), fields)
	case s.givesFullResponse():
		return missingFromResponse(fields)
	case s.Lanes != nil && s.file.Run.lanes[first.name] == nil:
		var lanes []string
		for _, lane := range s.Lanes[:min(len(s.Lanes), maxListedFields)] {
			lanes = append(lanes, lane.Name)
		}
		return []problem{{offset: first.offset, message: fmt.Sprintf("the task %q has no lane %q", s.ID, first.name),
			word: first.name, candidates: lanes, hint: "its lanes are " + quoted(lanes)}}
	case s.Lanes != nil:
		lane := s.Lanes[slices.IndexFunc(s.Lanes, func(l Lane) bool { return l.Name == first.name })]
		return s.missingFromLane(lane.Body, fields[1:])
	case s.Handler == Map && first.name == "":
		return s.missingFromLane(s.Body, fields[1:])
	case s.Handler == Chain:
		return s.missingFromBody(s.Body, fields)
	}
	return nil
}

func (s *stepDraft) missingFromLane(b *Body, fields []reference) []problem {
	if s.Isolated {
		return s.missingFromChanges(fields, func(rest []reference) []problem { return s.missingFromBody(b, rest) })
	}
	return s.missingFromBody(b, fields)
}

// missingFromBody follows a path into a body's output, if only one of its tasks can give that.
func (s *stepDraft) missingFromBody(b *Body, fields []reference) []problem {
	if b == nil || len(fields) == 0 || s.Collect && fields[0].name == "error" {
		return nil
	}
	last, known := s.lastTasks[b]
	if !known {
		last = onlyLast(b.Tasks)
		s.lastTasks[b] = last
	}
	if last == nil || last.Isolated || !last.typed() || last.OutputSchema == nil || last.mayCallTools() || last.composes() {
		return nil
	}
	return missingField(last.OutputSchema.compiled, fmt.Sprintf("the output_schema of %q", last.ID), fields)
}

func onlyLast(tasks []*Task) (last *Task) {
	for _, t := range tasks {
		if t.mayEndBody() {
			if last != nil {
				return nil
			}
			last = t
		}
	}
	return last
}

// missingField follows a path through a schema for as long as that spells out
// its properties. Unless it forbids others, one might come, so that is a warning.
func missingField(schema *jsonschema.Schema, owner string, fields []reference) []problem {
	for _, field := range fields {
		for hops := 0; schema != nil && schema.Ref != nil && schema.Properties == nil && hops < maxDepth; hops++ {
			schema = schema.Ref
		}
		switch {
		case schema == nil:
			return nil
		case field.name == "":
			schema = schema.Items2020
		case schema.Properties[field.name] != nil || !listsAllProperties(schema) || slices.Contains(schema.Required, field.name):
			schema = schema.Properties[field.name]
		default:
			p := problem{offset: field.offset, warning: schema.AdditionalProperties != false && schema.Properties != nil,
				message: fmt.Sprintf("%s has no field %q", owner, field.name), word: field.name}
			if schema.Properties == nil {
				p.hint = "the value there is of type " + schema.Types[0]
			} else if len(schema.Properties) <= maxListedFields {
				p.candidates = slices.Sorted(maps.Keys(schema.Properties))
				p.hint = "the fields there are " + quoted(p.candidates)
			}
			return []problem{p}
		}
	}
	return nil
}

// maxListedFields bounds the work for each wrong name.
const maxListedFields = 100

func listsAllProperties(s *jsonschema.Schema) bool {
	if len(s.Types) > 0 && !slices.Contains(s.Types, "object") {
		return true
	}
	closed := s.AdditionalProperties == nil || s.AdditionalProperties == false
	return len(s.Properties) > 0 && closed && s.PatternProperties == nil && s.Ref == nil && s.If == nil &&
		len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+len(s.DependentSchemas) == 0
}
