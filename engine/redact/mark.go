package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	markName  = "secret:"
	markStart = "[" + markName
)

// Mark gives what stands in place of a secret. It needs no escape in JSON or HTML.
func Mark(name string) string {
	return markStart + strings.Map(func(r rune) rune {
		if r > '~' || !isNameByte(byte(r)) {
			return '_'
		}
		return r
	}, name) + "]"
}

var wholeMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[` + markName + `[\w-]+\]`) })

// encodedMarks are the start of a mark as a template may have encoded it.
var encodedMarks = append(base64Forms(markStart), "%5Bsecret%3A", "%5Bsecret:")

// Marks lists the marks in a text.
func Marks(text string) []string {
	if !strings.Contains(text, markStart) {
		return nil
	}
	return wholeMark().FindAllString(text, -1)
}

// FindMark gives a mark that is in a text, even one that was encoded for a URL or as Base64.
func FindMark(text string) (mark string, found bool) { return FindNewMark("", text) }

// FindNewMark is [FindMark] for a mark that is in a text more often than in its old version.
func FindNewMark(old, text string) (mark string, found bool) {
	left := map[string]int{}
	for _, mark := range Marks(old) {
		left[mark]++
	}
	for _, mark := range Marks(text) {
		if left[mark]--; left[mark] < 0 {
			return mark, true
		}
	}
	for _, encoded := range encodedMarks {
		if strings.Count(text, encoded) > strings.Count(old, encoded) {
			return markStart + ellipsis + "]", true
		}
	}
	return "", false
}

// FindOwnMark is [FindMark] for a mark that the redactor could have made, and not one that a
// text merely spells, as a manual may. A nil Redactor cannot tell, and takes any.
func (r *Redactor) FindOwnMark(text string) (mark string, found bool) {
	if mark, found = FindMark(text); !found || r == nil {
		return mark, found
	}
	secrets := r.Secrets()
	for _, mark := range Marks(text) {
		name := mark[len(markStart) : len(mark)-1]
		if name == loginName || isCredentialHeader(name) || slices.ContainsFunc(secrets, func(s Secret) bool { return Mark(s.Name) == mark }) {
			return mark, true
		}
	}
	mark, found = FindMark(wholeMark().ReplaceAllString(text, ""))
	return mark, found && len(secrets) > 0
}

// Fits reports whether hidden is text, with marks in place of none or some of its parts.
func Fits(hidden, text string) bool {
	if hidden == text || Marks(hidden) == nil {
		return hidden == text
	}
	parts := wholeMark().Split(hidden, -1)
	rest, found := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if !found || rest == "" {
			return false
		}
		_, rest, found = strings.Cut(rest[1:], part)
	}
	last := parts[len(parts)-1]
	return found && len(rest) > len(last) && strings.HasSuffix(rest, last)
}
