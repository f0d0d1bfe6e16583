package chains

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/schemas"
)

// maxSuggestions keeps a file with thousands of wrong names from costing
// names × tasks comparisons.
const maxSuggestions = 50

// findings collects the diagnostics of one file.
type findings struct {
	doc         *schemas.Document
	found       schemas.Diagnostics
	suggestions int
}

// after gives the findings together with the schema's, in file order. A value
// that the schema refused was decoded as empty, so a second finding about it is left out.
func (f *findings) after(bySchema schemas.Diagnostics) schemas.Diagnostics {
	refused := map[schemas.Pos]bool{}
	for _, d := range bySchema {
		if d.Severity == schemas.Error {
			refused[d.Pos] = true
		}
	}
	all := slices.Concat(bySchema, slices.DeleteFunc(f.found, func(d schemas.Diagnostic) bool { return refused[d.Pos] }))
	all.Sort()
	return all
}

func (f *findings) add(d schemas.Diagnostic) { f.found = append(f.found, d) }

func (f *findings) errorf(pointer, hint, format string, args ...any) {
	f.add(f.doc.Errorf(pointer, hint, format, args...))
}

func (f *findings) warnf(pointer, hint, format string, args ...any) {
	f.add(f.doc.Warnf(pointer, hint, format, args...))
}

// problem reports a finding inside the string at pointer.
func (f *findings) problem(pointer string, p problem) {
	hint := f.suggest(p.word, p.candidates, p.hint)
	if p.warning {
		f.add(f.doc.WarnAt(pointer, p.offset, hint, p.message))
	} else {
		f.add(f.doc.ErrorAt(pointer, p.offset, hint, p.message))
	}
}

// maxPerString bounds the errors, and the warnings, placed in one string: each
// costs a reading of the string up to its place.
const maxPerString = 100

func (f *findings) problems(pointer string, problems []problem) {
	counts := map[bool]int{}
	for _, p := range problems {
		counts[p.warning]++
		switch count := counts[p.warning]; {
		case count <= maxPerString:
			f.problem(pointer, p)
		case count == maxPerString+1:
			f.problem(pointer, problem{offset: p.offset, warning: p.warning,
				message: "this field has more mistakes, from here on", hint: "mend those above and check again"})
		}
	}
}

// suggest gives a "did you mean", or else the other hint.
func (f *findings) suggest(word string, candidates []string, otherwise string) string {
	if len(candidates) == 0 || f.suggestions >= maxSuggestions {
		return otherwise
	}
	f.suggestions++
	return cmp.Or(schemas.Suggest(word, candidates), otherwise)
}

// member extends a JSON pointer by a key that the author chose.
func member(pointer, key string) string {
	return pointer + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

// quoted lists words for a hint, as far as anyone would read.
func quoted[Word ~string](words []Word) string {
	const most = 12
	var list []string
	for _, word := range words[:min(len(words), most)] {
		list = append(list, fmt.Sprintf("%.60q", word))
	}
	if len(words) > most {
		list = append(list, fmt.Sprintf("%d more", len(words)-most))
	}
	if last := len(list) - 1; last > 0 {
		return strings.Join(list[:last], ", ") + " and " + list[last]
	}
	return strings.Join(list, "")
}

func item(pointer string, index int) string {
	return pointer + "/" + strconv.Itoa(index)
}
