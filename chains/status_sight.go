package chains

import (
	"regexp"
	"slices"
	"strings"
)

// A sight is how much a template or an expression sees of a value that holds a command's result.
type sight int

const (
	seesNoStatus sight = iota
	seesWhole
	seesStatus
)

// wholeResult is the name under which an output_template reads its tool's result.
const wholeResult = "."

var (
	// statusKeys are the keys of a command's result that tell of a failure, in both their spellings.
	statusKeys = regexp.MustCompile(`[."'](exit_code|success|error|stderr|ExitCode|Success|Error|Stderr)\b`)
	otherKeys  = regexp.MustCompile(`[."'](stdout|output|command|duration_seconds|Stdout|Command|DurationSeconds)\b`)
	inputName  = regexp.MustCompile(`\binput\b`)
)

// A reading is a template or an expression, as far as a [StatusUse] needs it.
type reading struct {
	field string // the pointer to it, from its task
	text  string
	paths []*access
}

// keepReadings outlives the compiling, so that nothing is traced until a command fails.
func (s *stepDraft) keepReadings() {
	for _, at := range s.sites {
		r := reading{strings.TrimPrefix(at.pointer, s.pointer), s.doc.Text(at.pointer), slices.Concat(at.tasks, at.reads)}
		if at.isExpr && strings.Contains(r.text, "input") && inputName.MatchString(r.text) {
			r.paths = append(r.paths, &access{reference: reference{name: "input"}})
		}
		if at.readsResult() {
			r.paths = []*access{{reference: reference{name: wholeResult}}}
		}
		s.readings = append(s.readings, r)
	}
}

// sight says the most that the task's fields with this ending see of the values under some names.
func (t *Task) sight(ending string, names ...string) (seen sight) {
	for _, r := range t.readings {
		if strings.HasSuffix(r.field, ending) {
			seen = max(seen, r.sight(names))
		}
	}
	return seen
}

// sight goes by the text where a path stops short of a key: predicates, variables,
// "range" and "with" all part a key from the value that it is read of.
func (r reading) sight(names []string) sight {
	looseStatus, looseOthers := len(statusKeys.FindAllString(r.text, -1)), len(otherKeys.FindAllString(r.text, -1))
	stopsShort := false
	for _, path := range r.paths {
		named := slices.Contains(names, path.name)
		switch {
		case path.hasKey(statusKeys) && named:
			return seesStatus
		case path.hasKey(statusKeys):
			looseStatus--
		case path.hasKey(otherKeys):
			looseOthers--
		case named:
			stopsShort = true
		}
	}
	switch {
	case stopsShort && looseStatus > 0:
		return seesStatus
	case stopsShort && looseOthers <= 0:
		return seesWhole
	}
	return seesNoStatus
}

func (a *access) hasKey(keys *regexp.Regexp) bool {
	return slices.ContainsFunc(a.fields, func(field reference) bool { return keys.FindString("."+field.name) == "."+field.name })
}
