package policies

import (
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/catena/catena/schemas"
)

func floor(action Action, reason string) Decision {
	return Decision{Action: action, Rule: schemas.Pos{File: "floor"}, Reason: reason}
}

// A hazard is why the floor asks. A rule lifts it by naming the mark in a pattern that matches.
type hazard struct {
	mark mark
	Decision
}

// A mark is a part of a path, in lower case, or a host.
type mark struct {
	text string
	// anyDomain lets "*.example.com" name each host in that domain.
	isHost, anyDomain bool
}

func (m mark) namedBy(pattern string) bool {
	pattern = strings.ToLower(pattern)
	if m.isHost {
		return m.namedAsHost(strings.ReplaceAll(pattern, `\`, ""))
	}
	return strings.Contains(pattern, m.text)
}

// withFloor applies what holds under every policy.
func (p *Policy) withFloor(s *subject, f finding) finding {
	if f.Action == Deny || p.outerRoot != "" {
		return f
	}
	if tree := p.context.Worktree; tree.leftBy(s) {
		f.Decision, f.narrow = tree.refusal(), true
		return f
	}
	var found hazard
	switch s.toolset {
	case schemas.FilesToolset:
		writes := isWrite(s.tool)
		own, open := p.ownFile(s.real.abs, writes)
		switch {
		case own != "":
			f.Decision, f.narrow = floor(Deny, own+" is closed to tools."), true
			return f
		case open:
		case writes:
			if found = p.runsLater(s); s.call.Sandboxed { // it would be a way out, so no rule lifts it
				found.mark, found.PersonOnly = mark{}, true
			}
		case s.tool != "stat_file":
			found = p.secret(s)
		}
	case schemas.WebToolset:
		found = webHazard(s)
	}
	if found.Action == "" {
		return f
	}
	if r := p.lifting(s, found.mark); r != nil && (r.saved || f.Action == Allow) {
		if r.saved && f.Action == Allow {
			f.Decision = r.decision
		}
		return f
	}
	if f.Action == Approve && f.narrow && !found.PersonOnly {
		found.Decision = f.Decision // the author's own words
	}
	f.Decision, f.narrow, s.floored = stricter(found.Decision, f.Decision), true, found.mark
	return f
}

// lifting returns a rule that allows a subject and names the mark.
func (p *Policy) lifting(s *subject, mark mark) *rule {
	if mark.text == "" {
		return nil
	}
	marked := *s
	marked.mark = mark
	for _, rules := range [][]rule{p.rules, p.savedRules()} {
		for i := range rules {
			r := &rules[i]
			if marked.named = false; r.restricts() || !r.singlesOut() {
				continue
			}
			if held, _ := r.holds(&marked); held == yes && marked.named {
				return r
			}
		}
	}
	return nil
}

func isWrite(tool string) bool { return tool == "write_file" || tool == "edit_file" || tool == "sed" }

// ownFile says which of Catena's own files a path is, or that it lies in an open part of the home.
func (p *Policy) ownFile(name string, writes bool) (which string, open bool) {
	home, file := filepath.ToSlash(p.context.Home), filepath.ToSlash(p.context.File)
	if foldsCase {
		name, home, file = strings.ToLower(name), strings.ToLower(home), strings.ToLower(file)
	}
	if file != "" && name == file {
		return "The policy file in force", false
	}
	rest, inHome := under(home, name)
	if !inHome {
		return "", false
	}
	if p.startedInWorktree(home, name) {
		return "", false
	}
	if folder, _, _ := strings.Cut(rest, "/"); folder == "plans" {
		return "", true
	} else if folder == "skills" && !writes {
		return "", false
	}
	return "Catena's home", false
}

// startedInWorktree reports whether a file is the project's although it lies in the home: Catena
// was started in one of its own worktrees, as it is when it is another run's outside agent.
func (p *Policy) startedInWorktree(home, name string) bool {
	root := filepath.ToSlash(p.context.Root)
	if foldsCase {
		root = strings.ToLower(root)
	}
	place, _ := under(home, root)
	// What lies beside the copy tells the other run what has changed, and stays closed.
	inCopy, _ := doublestar.Match("sessions/*/worktrees/*/*/copy/*/**", place)
	_, inProject := under(root, name)
	return inCopy && inProject
}

func (p *Policy) runsLater(s *subject) hazard {
	for _, at := range [...]place{s.real, s.written} {
		if text := runsLaterMark(at.abs); text != "" {
			return hazard{mark{text: text}, floor(Approve, at.telling(text)+" decides what runs later.")}
		}
	}
	if at, text := p.dotFile(s); text != "" {
		return hazard{mark{text: text}, floor(Approve, at.abs+" is among the dot-files of the user's home folder, which decide what runs later.")}
	}
	return hazard{}
}

// runsLaterMark covers all of .git, since several of its files can point git at other hooks. Of the skills
// shared with other agents it covers only SKILL.md, so that a command may name a skill's script unasked.
func runsLaterMark(name string) string {
	name = strings.ToLower(name)
	for folder, rest, more := "", name, true; more; {
		folder, rest, more = strings.Cut(rest, "/")
		switch next, _, _ := strings.Cut(rest, "/"); {
		case folder == ".git" && (next == "hooks" || next == "config"):
			return ".git/" + next
		case folder == ".git", folder == ".catena", folder == ".contenox", folder == ".mcp.json":
			return folder
		case folder == ".claude" && next == "commands",
			(folder == ".claude" || folder == ".agents") && next == "agents",
			(folder == ".claude" || folder == ".agents") && next == "skills" && strings.HasSuffix(name, "/skill.md"):
			return folder + "/" + next
		}
	}
	return ""
}
