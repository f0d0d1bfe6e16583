package policies

import (
	"fmt"
	"slices"

	"github.com/catena/catena/policies/internal/shell"
	"github.com/catena/catena/schemas"
)

// What a decision makes of [Call.Sandboxed]. The sandbox stands in for the
// person where a policy asks about everything of a kind, and where the floor
// asks about what a confined command cannot reach. It lifts no denial, and no
// question of a rule that singles a call out.

type sandboxFile struct {
	Hosts []string `json:"hosts"`
}

func (c *compiler) sandboxHosts(file sandboxFile) []string {
	for i, text := range file.Hosts {
		if _, err := newHostPattern(text); err != nil {
			c.found = append(c.found, c.doc.Errorf(fmt.Sprintf("/sandbox/hosts/%d", i), `write a name such as "go.dev", "*.go.dev" or "localhost:3000"`, "%v", err))
		}
	}
	return file.Hosts
}

// SandboxHosts lists the hosts that a sandboxed command may call. Another
// project's file, or one that nobody has vouched for, adds none.
func (p *Policy) SandboxHosts() []string {
	return slices.DeleteFunc(slices.Clone(p.sandboxHosts), func(host string) bool {
		return !all(p.bounds, func(bound *Policy) bool {
			return bound.outerRoot != "" || slices.Contains(bound.SandboxHosts(), host)
		})
	})
}

// isConfined reports whether a subject is a sandboxed command, or a file that one names.
func (s *subject) isConfined() bool {
	return s.call.Sandboxed && schemas.CanonicalToolset(s.call.Toolset) == schemas.ShellToolset
}

// spared answers a question that does not single the subject out, if the subject stays within the sandbox's limits.
func (s *subject) spared(decision Decision) Decision {
	editsProject := s.call.Sandboxed && s.toolset == schemas.FilesToolset && isWrite(s.tool) && s.real.rel != ""
	isAgents := s.call.Sandboxed && (s.toolset == schemas.ACPAgentToolset || s.toolset == schemas.ACPOtherToolset) // its whole process is confined
	if decision.Action == Approve && (editsProject || isAgents || s.isConfined()) {
		return Decision{Action: Allow, Rule: schemas.Pos{File: "sandbox"}}
	}
	return decision
}

func (r *rule) decisionOn(s *subject) Decision {
	if r.singlesOut() {
		return r.decision
	}
	return s.spared(r.decision)
}

// confinedRedirection settles a question about a file that the sandbox closes whatever the answer.
func confinedRedirection(file *subject, decision Decision) Decision {
	switch {
	case decision.Action != Approve:
	case !isWrite(file.tool):
		return file.spared(decision)
	case decision.Rule.File == "floor":
		return closedInSandbox(decision)
	}
	return decision
}

// closedInSandbox takes the place of a question whose yes would change nothing, or would show what the sandbox hides.
func closedInSandbox(question Decision) Decision {
	reason := "A sandboxed command may not do this; ask to run it outside the sandbox."
	if question.Reason != "" {
		reason = question.Reason + " " + reason
	}
	return Decision{Action: Deny, Rule: question.Rule, Reason: reason}
}

// confinedMention is [Policy.mention] in the sandbox, where naming a file is
// not reaching it. Only git can still show a hidden file, from its own store.
func (p *Policy) confinedMention(command, file *subject, readOnly bool) finding {
	if own, _ := p.ownFile(file.real.abs, false); own != "" {
		return finding{Decision: closedInSandbox(floor(Approve, own+" is closed to tools.")), subject: file}
	}
	f := p.judge(file)
	if f.Action == Approve {
		if command.isGitView() {
			f.Decision = closedInSandbox(f.Decision)
		} else {
			f.Decision = Decision{}
		}
	}
	later := p.runsLater(file)
	isReadOnly := slices.Contains([]string{".git/hooks", ".git/config", ".catena", ".contenox"}, later.mark.text) || file.real.rel == ""
	if !readOnly && !isReadOnly && later.Action != "" && p.lifting(command, later.mark) == nil {
		f.Decision = stricter(f.Decision, later.Decision)
	}
	return f
}

func (s *subject) isGitView() bool {
	if s.step.Kind != shell.Run || s.line.base(s.step) != "git" {
		return false
	}
	_, isView := shell.AsGitView(s.step.Words)
	return isView
}
