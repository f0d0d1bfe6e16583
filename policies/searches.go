package policies

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
)

// searches asks about a command such as "grep -r" that names no secret and
// would find one. A saved answer for the command settles it; a rule for the
// program does not, since its author was not shown what the search covers.
func (p *Policy) searches(s *subject, found func(finding)) {
	search, ok := shell.AsSearch(s.step.Words)
	if !ok || s.call.Disk == nil {
		return
	}
	if saved, _ := firstMatch(p.savedRules(), s); saved.Action == Allow {
		return
	}
	for _, word := range search.Paths {
		folders, _ := s.files(fromHome(word), "read_file")
		for _, folder := range folders {
			hidden, complete := s.firstHidden(folder.real.abs, &search)
			switch {
			case hidden != "" && p.lifting(s, p.secret(fileSubject(s.call, "read_file", hidden, "")).mark) == nil:
				found(finding{Decision: p.searchOf(s, hidden), subject: s, narrow: true})
				return
			case !complete && (folder.real.rel == "" || p.holdsUserHome(s.call, folder.real.abs)):
				reason := "The search covers too many files outside the project to tell whether it would show a secret."
				found(finding{Decision: floor(Approve, reason), subject: s, narrow: true})
				return
			}
		}
	}
}

func (p *Policy) searchOf(s *subject, hidden string) Decision {
	file := fileSubject(s.call, "read_file", hidden, "")
	decision := floor(Approve, "The search would read "+file.real.short()+", which the grep tool leaves out.")
	file.passive = true
	decision.PersonOnly = p.judge(file).Action == Deny
	return decision
}

// firstHidden looks under a folder for a file that a search would read and may
// not reveal. It goes level by level, as secrets mostly lie near the top.
func (s *subject) firstHidden(top string, how *shell.Search) (name string, complete bool) {
	budget := mostEntries
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		entries, _ := s.call.Disk.ReadDir(queue[0]) // a file has none
		for _, entry := range entries {
			if budget--; budget < 0 {
				return "", false
			}
			name := strings.TrimSuffix(queue[0], "/") + "/" + entry.Name()
			switch {
			case how.Passes(entry.Name(), entry.IsDir()), entry.Name() == ".git":
			case entry.IsDir():
				queue = append(queue, name)
			case entry.Type()&fs.ModeSymlink == 0:
				if s.singledOut(name) {
					return name, true
				}
			case how.FollowsLinks:
				if target, _ := s.call.resolve(queue[0], name); s.singledOut(target) {
					return target, true
				}
				queue = append(queue, name)
			}
		}
	}
	return "", true
}

// singledOut reports whether the floor, or a rule with a path, keeps a file from being read unasked.
func (s *subject) singledOut(name string) bool {
	file := fileSubject(s.call, "read_file", name, "")
	file.passive = true
	return strictness(s.line.policy.judge(file).Action) > strictness(Allow)
}

func (p *Policy) holdsUserHome(call *Call, folder string) bool {
	return slices.ContainsFunc([]string{p.context.UserHome, call.UserHome}, func(home string) bool {
		_, holds := under(folder, filepath.ToSlash(home))
		return holds
	})
}
