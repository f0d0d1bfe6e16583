package policies

import (
	"cmp"
	"slices"
)

// RestrictedBy returns the policy with what is safe to take from files that
// nobody has vouched for: their rules that deny or ask, their "compute" and
// their "trusted_binaries". Of all that matches a call, the strictest decides.
//
// Their allows count for nothing, not even as exceptions to their own denials:
// else one line put at the top of such a file would undo the rest. Without the
// allows a default action has lost its meaning, so that is left out too.
func (p *Policy) RestrictedBy(others ...*Policy) *Policy {
	restricted := *p
	restricted.restrictions = slices.Clone(p.restrictions)
	for _, other := range others {
		for _, r := range slices.Concat(other.rules, other.restrictions) {
			if r.restricts() {
				restricted.restrictions = append(restricted.restrictions, r)
			}
		}
		restricted = *restricted.RestrictedBy(other.bounds...)
		restricted.binaries = slices.Concat(restricted.binaries, other.binaries)
		restricted.compute = restricted.compute.narrowedBy(other.compute)
	}
	slices.SortStableFunc(restricted.restrictions, func(a, b rule) int { return b.weight() - a.weight() })
	return &restricted
}

// HeldTo returns a policy whose verdict is the stricter of two whole policies'
// verdicts, default actions included, and whose "compute" is the narrower.
func (p *Policy) HeldTo(other *Policy) *Policy {
	held := *p
	held.bounds = append(slices.Clip(p.bounds), other.In(p.context))
	held.compute = p.compute.narrowedBy(other.compute)
	return &held
}

// Inside returns the policy of a project that lies in another, as a submodule
// does. What the outer policy singles out stays denied or asked about, as seen
// from the outer root. Its default action and blanket rules are for its own project.
func (p *Policy) Inside(outer *Policy, root string) *Policy { return p.HeldTo(outer.enclosingAt(root)) }

func (p *Policy) enclosingAt(root string) *Policy {
	isBlanket := func(r rule) bool { return r.restricts() && !r.singlesOut() }
	enclosing := &Policy{
		rules:        slices.DeleteFunc(slices.Clone(p.rules), isBlanket),
		restrictions: slices.DeleteFunc(slices.Clone(p.restrictions), isBlanket),
		fallback:     Decision{Action: Allow},
		outerRoot:    cmp.Or(p.outerRoot, root),
	}
	for _, bound := range p.bounds {
		enclosing.bounds = append(enclosing.bounds, bound.enclosingAt(root))
	}
	return enclosing
}

// weight orders restrictions so that the first to match is the strictest. A
// rule that singles a file out for asking also hides it from searches.
func (r *rule) weight() int {
	weight := 2 * strictness(r.decision.Action)
	if r.singlesOut() {
		weight++
	}
	return weight
}

// restrict holds a finding to the rules that [Policy.RestrictedBy] added.
func (p *Policy) restrict(s *subject, f finding) finding {
	if len(p.restrictions) == 0 {
		return f
	}
	subjects := []*subject{s}
	if general := s.asGeneralTool(); general != nil {
		subjects = append(subjects, general)
	}
	for _, tool := range patchingTools {
		if s.patched {
			subjects = append(subjects, s.asTool(tool))
		}
	}
	for _, subject := range subjects {
		if g, _ := firstMatch(p.restrictions, subject); g.Action != "" {
			f.narrow = g.narrow || f.narrow && f.Action != Allow
			f.Decision = stricter(g.Decision, f.Decision)
		}
	}
	return f
}
