package chains

import (
	"slices"

	"github.com/catena/catena/schemas"
)

// checkOver reports an "over" that only names a value, and one that is never a
// list. Compiling it has refused those whose type shows in the expression itself.
func (s *stepDraft) checkOver() {
	at := s.siteOf("/over")
	if s.Handler != Map || at == nil || !s.Over.selects {
		return
	}
	var isText bool
	switch {
	case len(at.tasks) == 1:
		source := s.source(at.tasks[0].name)
		isText = source != nil && s.seesSuccessOf(source, at) && source.givesText(at.tasks[0].fields)
	case len(at.vars) == 1:
		v := s.declared[at.vars[0].name]
		isText = v != nil && v.Schema != nil && at.vars[0].fields == nil && !s.overridesVar(v.Name) && v.Schema.kinds() == textKind
	case len(at.reads) == 1 && at.reads[0].name == "previous_output":
		isText = s.followsOnlyText(at.reads[0].fields)
	}
	if isText {
		s.warnf(at.pointer, "split it with lines(…), or read it with fromJSON(…)", `"over" needs a list, and this is always text`)
	}
}

// followsOnlyText reports whether every task that leads to this one gives it text, at these fields.
func (s *stepDraft) followsOnlyText(fields []reference) bool {
	if s.index == 0 {
		return false
	}
	if fields == nil && s.takes&dataKind == 0 {
		return true
	}
	return !slices.ContainsFunc(s.flow.entrances[s.index], func(in entrance) bool {
		return in.branch == nil || in.branch.Compose != nil || !in.from.givesText(fields)
	})
}

// givesText reports whether a task's output is text or a conversation, at these fields.
func (s *stepDraft) givesText(fields []reference) bool {
	toolset, tool := schemas.CanonicalTool(s.Tool.Toolset, s.Tool.Tool)
	isRawResult := s.Handler == Tools && s.OutputTemplate == nil
	switch {
	case isRawResult && toolset == schemas.ShellToolset:
		return len(fields) == 1 && (fields[0].name == "stdout" || fields[0].name == "stderr")
	case isRawResult && toolset == schemas.FilesToolset:
		return fields == nil && (tool == "read_file" || tool == "read_file_range")
	}
	return fields == nil && s.gives(anyKind)&dataKind == 0
}
