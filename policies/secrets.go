package policies

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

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
