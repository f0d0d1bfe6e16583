package policies

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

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
			found = p.runsLater(s)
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
	if folder, _, _ := strings.Cut(rest, "/"); folder == "plans" {
		return "", true
	} else if folder == "skills" && !writes {
		return "", false
	}
	return "Catena's home", false
}

func (p *Policy) secret(s *subject) hazard {
	for _, at := range [...]place{s.real, s.written} {
		if text := secretMark(at.abs); text != "" {
			return hazard{mark{text: text}, floor(Approve, at.telling(text)+" may hold secrets.")}
		}
	}
	if at, text := p.dotFile(s); text != "" && !isPublic(at.abs) {
		return hazard{mark{text: text}, floor(Approve, at.abs+" is among the dot-files of the user's home folder, which may hold secrets.")}
	}
	return hazard{}
}

// dotFile finds the dot-file or dot-folder of the user's home that a subject is, or lies in.
func (p *Policy) dotFile(s *subject) (at place, name string) {
	holds := func(folder string) bool {
		_, holds := under(foldName(filepath.ToSlash(folder)), foldName(s.real.abs))
		return holds
	}
	for _, at := range [...]place{s.real, s.written} {
		name := p.dotName(s.call, at.abs)
		if name == "" {
			continue
		}
		opens := func(folder string) bool { return holds(folder) && !p.holdsUserHome(s.call, filepath.ToSlash(folder)) }
		if holds(p.context.Home) || slices.ContainsFunc(p.context.Open, opens) {
			break // Catena's home has rules of its own
		}
		return at, name
	}
	return place{}, ""
}

// dotName gives ".config" for ~/.config/gh/hosts.yml. The home has two names if a link leads to it.
func (p *Policy) dotName(call *Call, file string) string {
	for _, home := range [...]string{p.context.UserHome, call.UserHome} {
		if rest, ok := under(foldName(filepath.ToSlash(home)), foldName(file)); ok && rest != "." && rest[0] == '.' {
			name, _, _ := strings.Cut(rest, "/")
			return strings.ToLower(name)
		}
	}
	return ""
}

// telling is the shorter of a place's names that shows a mark.
func (p place) telling(mark string) string {
	if strings.Contains(strings.ToLower(p.rel), mark) {
		return p.short()
	}
	return p.abs
}

func isPublic(name string) bool {
	return slices.Contains([]string{".pub", ".example", ".sample", ".template"}, strings.ToLower(path.Ext(name)))
}

// NamedLikeSecret reports whether the floor takes a file for a secret by its path alone, wherever the user's home is.
func NamedLikeSecret(name string) bool { return secretMark(filepath.ToSlash(name)) != "" }

// secretMark returns the part of a name that makes it a likely secret, or "".
func secretMark(name string) string {
	if isPublic(name) {
		return ""
	}
	name = strings.ToLower(name)
	base := path.Base(name)
	switch extension := path.Ext(base); extension {
	case ".env", ".envrc", ".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".kdbx", ".netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass":
		return extension
	}
	for _, start := range [...]string{".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(base, start) {
			return strings.TrimSuffix(start, ".")
		}
	}
	for folder := range strings.SplitSeq(name, "/") {
		switch folder {
		case ".ssh", ".gnupg", ".aws", ".kube":
			return folder
		}
	}
	return ""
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

// runsLaterMark covers all of .git, since several of its files can point git at other hooks.
func runsLaterMark(name string) string {
	for folder, rest, more := "", strings.ToLower(name), true; more; {
		folder, rest, more = strings.Cut(rest, "/")
		switch next, _, _ := strings.Cut(rest, "/"); {
		case folder == ".git" && (next == "hooks" || next == "config"):
			return ".git/" + next
		case folder == ".git", folder == ".catena", folder == ".contenox":
			return folder
		}
	}
	return ""
}
