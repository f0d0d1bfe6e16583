package policies

import "github.com/catena/catena/schemas"

// A Policy is a compiled policy file. It never changes, so it may be shared.
type Policy struct {
	rules    []rule
	fallback Decision // with no Action if the file gives none
}

type rule struct {
	toolset, tool string // "" matches any
	conditions    []condition
	decision      Decision
}

// Decide returns the decision of the first rule that matches, or the default.
//
// A rule that denies or asks for write_file also binds edit_file and sed, and
// one for read_file binds read_file_range, unless the call is decided by a
// rule that names its own tool.
func (p *Policy) Decide(call Call) Decision {
	call.Toolset, call.Tool = schemas.CanonicalTool(call.Toolset, call.Tool)
	facts := &facts{Call: call}
	own := p.firstMatch(facts, call.Tool)
	decision := p.decisionOf(own, call)

	if general := generalTool(call); general != "" && (own == nil || own.tool == "") {
		if r := p.firstMatch(facts, general); r != nil && strictness(r.decision.Action) > strictness(decision.Action) {
			return r.decision
		}
	}
	return decision
}

func (p *Policy) firstMatch(call *facts, tool string) *rule {
	for i := range p.rules {
		if r := &p.rules[i]; r.covers(call.Toolset, tool) && r.holds(call) {
			return r
		}
	}
	return nil
}

func (p *Policy) decisionOf(r *rule, call Call) Decision {
	if r != nil {
		return r.decision
	}
	decision := p.fallback
	switch {
	case decision.Action != "":
	case call.ReadOnly:
		decision.Action = Allow
	default:
		decision.Action = Approve
	}
	return decision
}

func (r *rule) covers(toolset, tool string) bool {
	if r.toolset != "" && !schemas.ToolsetCovers(r.toolset, toolset, tool) {
		return false
	}
	_, named := schemas.CanonicalTool(toolset, r.tool)
	return r.tool == "" || named == tool
}

func (r *rule) holds(call *facts) bool {
	for i := range r.conditions {
		if !r.conditions[i].holds(call) {
			return false
		}
	}
	return true
}

// generalTool names the tool whose work a call does by other means.
func generalTool(call Call) string {
	if call.Toolset != schemas.FilesToolset {
		return ""
	}
	switch call.Tool {
	case "edit_file", "sed":
		return "write_file"
	case "read_file_range":
		return "read_file"
	}
	return ""
}

func strictness(action Action) int {
	switch action {
	case Allow:
		return 0
	case Approve:
		return 1
	}
	return 2
}
