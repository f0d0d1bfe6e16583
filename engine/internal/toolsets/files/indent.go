package files

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// An indentation maps each indent that a model quoted to the file's at that place.
type indentation map[string]string

// add reports whether the pair agrees with those before it.
func (in indentation) add(quoted, actual string) bool {
	if known, found := in[quoted]; found {
		return known == actual
	}
	for otherQuoted, otherActual := range in {
		if cmp.Compare(width(quoted), width(otherQuoted)) != cmp.Compare(width(actual), width(otherActual)) {
			return false
		}
	}
	in[quoted] = actual
	return true
}

// width counts a tab as four spaces.
func width(indent string) int { return len(indent) + 3*strings.Count(indent, "\t") }

func (in indentation) isExact() bool {
	for quoted, actual := range in {
		if quoted != actual {
			return false
		}
	}
	return true
}

// of returns the file's form of an indent. One that was not quoted must follow
// from those that were by a single rule, since in many languages it has meaning.
func (in indentation) of(indent string) (actual string, sure bool) {
	if actual, found := in[indent]; found {
		return actual, true
	}
	if in.isExact() {
		return indent, true
	}
	levels := slices.Sorted(maps.Keys(in))
	quotedBlanks, actualBlanks := indent+strings.Join(levels, ""), strings.Join(slices.Collect(maps.Values(in)), "")
	if !isOneBlank(quotedBlanks) || !isOneBlank(actualBlanks) {
		return "", false
	}
	// The rule is a straight line: for each run of quoted blanks, a rise of the file's.
	base, deepest := levels[0], levels[len(levels)-1]
	run, rise := len(deepest)-len(base), len(in[deepest])-len(in[base])
	if len(levels) == 1 && width(base) == width(in[base]) { // tabs for as many spaces, or the reverse
		run, rise = len(base), len(in[base])
	}
	if run == 0 || rise == 0 {
		return "", false
	}
	for _, level := range levels {
		if (len(level)-len(base))*rise != (len(in[level])-len(in[base]))*run {
			return "", false
		}
	}
	scaled := len(in[base])*run + (len(indent)-len(base))*rise
	if scaled < 0 || scaled%run != 0 {
		return "", false
	}
	return strings.Repeat(actualBlanks[:1], scaled/run), true
}

// isOneBlank reports whether text is only spaces or only tabs.
func isOneBlank(text string) bool {
	return text != "" && (strings.Trim(text, " ") == "" || strings.Trim(text, "\t") == "")
}
