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
	if !ok || s.call.Disk == nil || s.isConfined() { // the sandbox hides what it must not find
		return
	}
	var decision Decision
	for _, word := range search.Paths {
		folders, _ := s.files(fromHome(word), "read_file")
		for _, folder := range folders {
			complete := s.eachSearched(folder.real.onDisk, &search, func(name string) {
				decision = stricter(decision, p.searchOf(s, name))
			})
			if !complete && p.outerRoot == "" && (folder.real.rel == "" || p.holdsUserHome(s.call, folder.real.abs)) {
				decision = stricter(decision, floor(Approve, "The search covers too many files outside the project to tell whether it would show a secret."))
			}
		}
	}
	saved, _ := firstMatch(p.savedRules(), s)
	if decision.PersonOnly || decision.Action != "" && saved.Action != Allow {
		found(finding{Decision: decision, subject: s, narrow: true})
	}
}

// searchOf asks if the floor, or a rule with a path, keeps a file from being read unasked.
func (p *Policy) searchOf(command *subject, name string) Decision {
	file := fileSubject(command.call, "read_file", name, "")
	file.passive = true
	f := p.judge(file)
	if strictness(f.Action) <= strictness(Allow) || p.lifting(command, file.floored) != nil {
		return Decision{}
	}
	return Decision{
		Action: Approve, Rule: f.Rule, PersonOnly: f.Action == Deny,
		Reason: "The search would read " + file.real.short() + ", which the grep tool leaves out.",
	}
}

// eachSearched visits the files that a search would read under a folder, as far
// as the limit allows. It goes level by level, as secrets mostly lie near the top.
func (s *subject) eachSearched(top string, search *shell.Search, visit func(name string)) (complete bool) {
	budget := mostEntries
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		entries, _ := s.call.Disk.ReadDir(queue[0]) // a file has none
		for _, entry := range entries {
			if budget--; budget < 0 {
				return false
			}
			name := strings.TrimSuffix(queue[0], "/") + "/" + entry.Name()
			switch {
			case search.Passes(entry.Name(), entry.IsDir()), entry.Name() == ".git":
			case entry.IsDir():
				queue = append(queue, name)
			case entry.Type()&fs.ModeSymlink == 0:
				visit(name)
			case search.FollowsLinks:
				target, _ := s.call.resolve(queue[0], name) // a link that leads nowhere gives its own name
				visit(target)
				queue = append(queue, target)
			}
		}
	}
	return true
}

func (p *Policy) holdsUserHome(call *Call, folder string) bool {
	return slices.ContainsFunc([]string{p.context.UserHome, call.UserHome}, func(home string) bool {
		_, holds := under(folder, filepath.ToSlash(home))
		return holds
	})
}
