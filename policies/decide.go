package policies

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// A Policy is a compiled policy file. It never changes, so it may be shared.
type Policy struct {
	rules        []rule
	restrictions []rule    // other files' rules, the strictest first
	bounds       []*Policy // whole policies that must agree
	outerRoot    string    // of an enclosing project, whose policy leaves the floor to the inner one
	compute      Compute
	fallback     Decision          // with no Action if the file gives none
	binaries     []trustedBinaries // all must trust a program
	sandboxHosts []string
	context      Context
	saved        func() []rule
}

// A finding is the decision on one part of a call.
type finding struct {
	Decision
	subject *subject
	// narrow says that the call was singled out, by a rule's tests or by the floor.
	narrow bool
}

// Decide returns the decision of the first rule that matches, or the default,
// as the saved rules and the floor leave it. Of a shell line's parts, the one
// with the strictest decision decides.
func (p *Policy) Decide(call Call) Decision {
	var decision Decision
	p.eachPart(call, func(f finding) { decision = stricter(decision, f.Decision) })
	return decision
}

// Explain is [Policy.Decide], with the decision on each part of the call.
func (p *Policy) Explain(call Call) (decision Decision, parts []Part) {
	p.eachPart(call, func(f finding) {
		decision, parts = stricter(decision, f.Decision), append(parts, Part{f.subject.String(), f.Decision})
	})
	return decision, parts
}

// MayReveal reports whether search and listing may show a file. They may not if
// reading it is denied, or if a rule or the floor singles it out for asking.
func (p *Policy) MayReveal(root, path string) bool {
	if slices.ContainsFunc(p.bounds, func(bound *Policy) bool { return !bound.MayReveal(root, path) }) {
		return false
	}
	s := fileSubject(p.anchored(Call{Root: root}), "read_file", path, "")
	if f := p.judge(s); f.Action == Deny || f.Action == Approve && f.narrow {
		return false
	}
	s.tool, s.passive = "grep", true
	return strictness(p.byRules(s).Action) <= strictness(Allow)
}

func (p *Policy) eachPart(call Call, found func(finding)) {
	switch s := callSubject(p.anchored(call)); {
	case call.Files != nil:
		p.eachFile(s.call, found)
	case p.isCommand(s):
		p.eachStep(s, found)
	default:
		found(p.judge(s))
	}
	for _, bound := range p.bounds {
		bound.eachPart(call, func(f finding) {
			if f.Action != Allow {
				found(f)
			}
		})
	}
}

// isCommand also holds for another toolset's "command" argument, if a rule looks at it.
func (p *Policy) isCommand(s *subject) bool {
	if s.toolset == schemas.ShellToolset {
		return true
	}
	if _, ok := s.args["command"]; !ok || s.toolset == schemas.FilesToolset || s.toolset == schemas.WebToolset {
		return false
	}
	looks := func(r rule) bool { return r.onCommand && r.covers(s.toolset, s.tool) }
	return slices.ContainsFunc(p.rules, looks) || slices.ContainsFunc(p.restrictions, looks)
}

func (p *Policy) judge(s *subject) finding {
	f := p.withFloor(s, p.byRules(s))
	if f.Action == Deny {
		return f
	}
	saved, _ := firstMatch(p.savedRules(), s)
	if s.patched {
		saved = withPatchRules(p.savedRules(), s, saved)
	}
	switch {
	case strictness(saved.Action) > strictness(Allow):
		f.Decision, f.narrow = stricter(saved.Decision, f.Decision), true
	case saved.Action == Allow && f.Action == Approve && !f.PersonOnly && !s.isFloored():
		f.Decision = saved.Decision
	case p.sparesEdit(s, f):
		f.Decision = Decision{Action: Allow, Rule: schemas.Pos{File: "edits"}}
	}
	return f
}

// byRules asks the policy's own rules.
//
// A rule that denies or asks for write_file also binds edit_file and sed, and
// one for read_file binds read_file_range, unless the call is decided by a
// rule that names its own tool.
func (p *Policy) byRules(s *subject) finding {
	f, own := firstMatch(p.rules, s)
	if own == nil && !s.passive {
		f.Decision = stricter(f.Decision, p.byDefault(s))
	}
	if general := s.asGeneralTool(); general != nil && (own == nil || own.covers(s.toolset, general.tool)) {
		if g, _ := firstMatch(p.rules, general); strictness(g.Action) > max(strictness(f.Action), strictness(Allow)) {
			f = g
		}
	}
	if s.patched {
		f = withPatchRules(p.rules, s, f)
	}
	f.subject = s
	return p.restrict(s, f)
}

// firstMatch returns the first rule that surely matches, if any does. A
// restriction before it that may match makes the call ask at least.
func firstMatch(rules []rule, s *subject) (f finding, _ *rule) {
	for i := range rules {
		r := &rules[i]
		if !s.heeds(r) {
			continue
		}
		switch held, err := r.holds(s); {
		case err != nil:
			reason, _, _ := strings.Cut(err.Error(), "\n")
			return finding{Decision: Decision{Action: Deny, Rule: r.decision.Rule, Reason: `The rule's "if" failed: ` + reason}, narrow: true}, r
		case held == respelled && r.decision.Action == Approve: // it must not shield the call from a later denial
			f.Decision, f.narrow = stricter(f.Decision, r.decision), true
		case held >= respelled:
			return finding{Decision: stricter(r.decisionOn(s), f.Decision), narrow: f.narrow || r.singlesOut()}, r
		case held == maybe && r.restricts():
			doubt := r.decision
			doubt.Action, doubt.PersonOnly = Approve, r.decision.Action == Deny
			doubt.Reason = strings.TrimSpace(fmt.Sprintf("It cannot be told whether this %s rule applies; write the command out plainly. %s", r.decision.Action, doubt.Reason))
			f.Decision = stricter(f.Decision, doubt)
		}
	}
	return f, nil
}

func (p *Policy) byDefault(s *subject) Decision {
	decision := p.fallback
	switch {
	case s.toolset == schemas.FilesToolset && s.tool == schemas.CheckPathsTool:
		decision.Action = Allow // it consults this policy on each path, and gives no content
	case decision.Action != "":
	case s.readOnly:
		decision.Action = Allow
	default:
		decision.Action = Approve
	}
	return s.spared(decision)
}

// asGeneralTool returns the call as one of the tool whose work it does by other means, or nil.
func (s *subject) asGeneralTool() *subject {
	if s.toolset != schemas.FilesToolset {
		return nil
	}
	var tool string
	switch s.tool {
	case "edit_file", "sed":
		tool = "write_file"
	case "read_file_range":
		tool = "read_file"
	default:
		return nil
	}
	return s.asTool(tool)
}
