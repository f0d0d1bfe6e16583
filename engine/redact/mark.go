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

// encodedMarks are the start of a mark as a template may have changed it.
var encodedMarks = append(base64Forms(markStart), "%5Bsecret%3A", "%5Bsecret:", strings.ToUpper(markStart))

// Marks lists the marks in a text.
func Marks(text string) []string {
	if !strings.Contains(text, markStart) {
		return nil
	}
	return wholeMark().FindAllString(text, -1)
}

// FindMark gives a mark that is in a text, even one that was encoded for a URL or as Base64.
func FindMark(text string) (mark string, found bool) { return (*Redactor)(nil).FindOwnMark(text) }

// FindOwnMark is [FindMark] for a mark that the redactor could have made, and not one that a
// text merely spells, as a manual may. A nil Redactor cannot tell, and takes any.
func (r *Redactor) FindOwnMark(text string) (mark string, found bool) { return r.FindNewMark("", text) }

// FindNewMark is [Redactor.FindOwnMark] for a mark that is in a text more often than in its old version.
func (r *Redactor) FindNewMark(old, text string) (mark string, found bool) {
	left, own := map[string]int{}, r.OwnMarks()
	for _, mark := range Marks(old) {
		left[mark]++
	}
	for _, mark := range Marks(text) {
		name := mark[len(markStart) : len(mark)-1]
		isOwn := r == nil || slices.Contains(own, mark) || r.headers && (name == loginName || isCredentialHeader(name))
		if left[mark]--; left[mark] < 0 && isOwn {
			return mark, true
		}
	}
	if r != nil && len(own) == 0 {
		return "", false
	}
	for _, encoded := range encodedMarks {
		if strings.Count(text, encoded) > strings.Count(old, encoded) {
			return markStart + ellipsis + "]", true
		}
	}
	return "", false
}

// AddMarks makes marks the redactor's own that another made earlier in the same run or conversation.
func (r *Redactor) AddMarks(marks ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, mark := range marks {
		if !slices.Contains(r.marks, mark) {
			r.marks = append(r.marks, mark)
		}
	}
}

// OwnMarks lists the marks of the redactor's secrets, and those that were added.
func (r *Redactor) OwnMarks() []string {
	if r == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	marks := slices.Clone(r.marks)
	for _, secret := range r.secrets {
		marks = append(marks, Mark(secret.Name))
	}
	return slices.Compact(marks)
}

// MarksFor lists the marks that the redactor's own secrets in a value would give way to.
func (r *Redactor) MarksFor(v any) (marks []string) {
	for _, secret := range r.Find(v) {
		marks = append(marks, Mark(secret.Name))
	}
	return slices.Compact(marks)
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
