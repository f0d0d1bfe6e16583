package policies

import (
	"cmp"
	"strings"
	"sync"

	"github.com/catena/catena/schemas"
)

// A Context is what a policy needs to know of its surroundings.
type Context struct {
	// Home is Catena's home, and File the policy file in force, if there is one.
	// Both are absolute, with links resolved.
	Home, File string
	// Root is the project's root, if that may lie above the folder that calls give
	// as theirs. Rules are anchored at it, so a verdict is the same from any subfolder.
	Root string
	// Folders count as the project too. A rule's relative path starts from the one that a file lies in.
	Folders []string
	// UserHome is the user's home folder, whose dot-files are secrets. Open lists
	// the folders among them that are not, such as a project and the user's skills.
	UserHome string
	Open     []string
	// Worktree is set if calls are made in one.
	Worktree Worktree
	// Saved are the project's remembered answers.
	Saved []SavedRule
}

// A Rule is a glob rule, as a policy file would hold it.
type Rule struct {
	Match   string   `json:"match"`
	Command []string `json:"command,omitempty"`
	Path    []string `json:"path,omitempty"`
	Host    []string `json:"host,omitempty"`
	If      string   `json:"if,omitempty"`
	Action  Action   `json:"action,omitempty"`
}

// A SavedRule is a rule that an answer of "always" left behind.
type SavedRule struct {
	ID string `json:"id"`
	Rule
	// Folder is set if the rule was saved for a folder inside the project, from which its paths start.
	Folder string `json:"-"`
}

// String describes the rule to a person. The text is not escaped.
func (r Rule) String() string {
	text := strings.TrimSpace(string(r.Action) + " " + r.Match)
	if len(r.Command) > 0 {
		text += " command: " + strings.Join(r.Command, ", ")
	}
	if len(r.Path) > 0 {
		text += " path: " + strings.Join(r.Path, ", ")
	}
	if len(r.Host) > 0 {
		text += " host: " + strings.Join(r.Host, ", ")
	}
	if r.If != "" {
		text += " if: " + r.If
	}
	return text
}

// In returns the policy as it applies in a context.
func (p *Policy) In(context Context) *Policy {
	placed := *p
	placed.context, placed.saved = context, nil
	if len(context.Saved) > 0 {
		placed.saved = sync.OnceValue(func() []rule { return compileSaved(context.Saved) })
	}
	placed.bounds = make([]*Policy, len(p.bounds))
	for i, bound := range p.bounds {
		placed.bounds[i] = bound.In(context)
	}
	return &placed
}

// anchored returns a call as seen from the project's root.
func (p *Policy) anchored(call Call) *Call {
	if root := cmp.Or(p.outerRoot, p.context.Root); root != "" {
		call.Root, call.Dir = p.context.Worktree.inCopy(root), call.dir()
	}
	call.folders, call.worktree = nil, p.context.Worktree
	if p.outerRoot == "" { // another project's rules are for its own root
		call.folders = p.context.Folders
	}
	return &call
}

func (p *Policy) savedRules() []rule {
	if p.saved == nil {
		return nil
	}
	return p.saved()
}

// compileSaved puts the denials first. A rule that does not compile allows nothing.
func compileSaved(saved []SavedRule) []rule {
	var rules []rule
	for _, action := range []Action{Deny, Allow} {
		for _, s := range saved {
			if s.Action != action || s.Match == "" {
				continue
			}
			r, faults := newRule(ruleFile{Rule: s.Rule})
			r.saved, r.decision.Rule = true, schemas.Pos{File: "saved:" + s.ID}
			r.folder = s.Folder
			if action == Deny {
				r.decision.Reason = "The user chose to always reject this."
			}
			if len(faults) == 0 {
				rules = append(rules, r)
			}
		}
	}
	return rules
}
