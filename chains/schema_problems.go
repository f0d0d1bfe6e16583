package chains

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// A Mismatch says where a value breaks a schema, and how.
type Mismatch struct {
	// problems are sorted, because a replayed run must word its request as the first pass did.
	problems []mismatchAt
	more     int
}

type mismatchAt struct {
	pointer string // within the value
	keyword string
	message string
}

func (m *Mismatch) Error() string {
	var parts []string
	for i, p := range m.problems {
		// The tags of a union's alternatives make one list.
		tag, isTag := strings.CutPrefix(p.message, "value must be ")
		if isTag && i > 0 && p.pointer == m.problems[i-1].pointer && p.keyword == "const" && m.problems[i-1].keyword == "const" {
			parts[len(parts)-1] += " or " + tag
			continue
		}
		parts = append(parts, strings.TrimPrefix(shortPointer(p.pointer)+": "+p.message, ": "))
	}
	if m.more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", m.more))
	}
	return strings.Join(parts, "; ")
}

// shortPointer leaves out the middle of a long way down.
func shortPointer(pointer string) string {
	const kept = 12
	steps := strings.Split(pointer, "/")
	if len(steps) <= 2*kept {
		return pointer
	}
	return fmt.Sprintf("%s/…%d more…/%s", strings.Join(steps[:kept], "/"), len(steps)-2*kept, strings.Join(steps[len(steps)-kept:], "/"))
}

// problems lists the innermost causes of an error, since those name the places.
// Of a union it lists those of the alternatives that the value was meant to be.
func (v *validator) problems(e *jsonschema.ValidationError) *Mismatch {
	if inner := v.inner[e]; inner != nil {
		moved := &Mismatch{slices.Clone(inner.problems), inner.more}
		for i := range moved.problems {
			moved.problems[i].pointer = e.InstanceLocation + moved.problems[i].pointer
		}
		return moved
	}
	keyword := path.Base(e.KeywordLocation)
	if len(e.Causes) == 0 {
		return &Mismatch{problems: []mismatchAt{{e.InstanceLocation, keyword, inOrder(e)}}}
	}
	causes := make([]*Mismatch, len(e.Causes))
	for i, cause := range e.Causes {
		causes[i] = v.problems(cause)
	}
	if e.Message == "anyOf failed" || e.Message == "oneOf failed" {
		return merged(likeliest(causes, e.InstanceLocation), func(a, b int) int { return max(a, b) }) // alternatives share problems
	}
	return merged(causes, func(a, b int) int { return min(a+b, MaxValueItems) })
}

// likeliest picks the alternatives of a union that come closest to the value at a pointer.
func likeliest(alternatives []*Mismatch, pointer string) []*Mismatch {
	best := 0
	for _, alternative := range alternatives {
		best = max(best, alternative.closeness(pointer))
	}
	return slices.DeleteFunc(alternatives, func(m *Mismatch) bool { return m.closeness(pointer) < best })
}

// closeness is least for an alternative of another type, then for one whose
// tag differs, and then grows with how deep its nearest problem lies.
func (m *Mismatch) closeness(pointer string) int {
	const otherType, otherTag, sameKind = 0, 1, 2
	closeness := sameKind + MaxValueDepth
	for _, p := range m.problems {
		depth := strings.Count(strings.TrimPrefix(p.pointer, pointer), "/")
		switch isValue := p.keyword == "const" || p.keyword == "enum"; {
		case depth == 0 && p.keyword == "type":
			return otherType
		case depth <= 1 && isValue:
			closeness = min(closeness, otherTag)
		default:
			closeness = min(closeness, sameKind+depth)
		}
	}
	return closeness
}

// merged keeps the problems nearest the top, among which is any that [Mismatch.closeness] looks for.
// It counts the rest, with combine for those that the parts had only counted.
func merged(parts []*Mismatch, combine func(more, others int) int) *Mismatch {
	if len(parts) == 1 {
		return parts[0]
	}
	all := new(Mismatch)
	for _, part := range parts {
		all.problems = append(all.problems, part.problems...)
		all.more = combine(all.more, part.more)
	}
	slices.SortFunc(all.problems, func(a, b mismatchAt) int {
		return cmp.Or(cmp.Compare(strings.Count(a.pointer, "/"), strings.Count(b.pointer, "/")),
			cmp.Compare(a.pointer, b.pointer), cmp.Compare(a.message, b.message))
	})
	all.problems = slices.Compact(all.problems)
	const most = 10
	if len(all.problems) > most {
		all.more += len(all.problems) - most
		all.problems = slices.Clone(all.problems[:most])
	}
	return all
}

// inOrder sorts the one list that the library words in the order of a Go map.
func inOrder(e *jsonschema.ValidationError) string {
	names, isList := strings.CutPrefix(e.Message, "additionalProperties ")
	if !isList {
		return e.Message
	}
	list := strings.Split(strings.TrimSuffix(names, " not allowed"), ", ")
	slices.Sort(list)
	return "unknown properties: " + strings.Join(list, ", ")
}
