package engine

import (
	"cmp"
	"iter"
	"net/url"
	"strconv"
	"strings"
)

// An Address names one place in a run, and is the same each time the run is
// replayed. In "each[3]/judge#2~1/0", "[3]" is a lane of the task each, "#2" the
// second visit to judge, "~1" its first retry and "/0" the first tool call there.
// The run itself is "". Only this file knows that syntax: all others build and read one through its methods.
type Address string

func (a Address) String() string { return string(a) }

var idEscaper = strings.NewReplacer("%", "%25", "/", "%2F", "#", "%23", "~", "%7E", "[", "%5B", ":", "%3A")

const (
	nestingMarks = "/~[:"
	addressMarks = "%#" + nestingMarks
)

func escaped(name string) string {
	if strings.ContainsAny(name, addressMarks) {
		return idEscaper.Replace(name)
	}
	return name
}

func (a Address) lane(name string) Address { return a + "[" + Address(escaped(name)) + "]" }

// Item returns the address of an item of the map at a.
func (a Address) Item(index int) Address { return a.lane(strconv.Itoa(index)) }

func (a Address) step(id string, visit int) Address {
	var scratch [64]byte
	b := append(scratch[:0], a...)
	if a != "" {
		b = append(b, '/')
	}
	b = append(b, escaped(id)...)
	if visit > 1 {
		b = strconv.AppendInt(append(b, '#'), int64(visit), 10)
	}
	return Address(b)
}

// Retry returns the address of the nth further attempt at the step or call a.
func (a Address) Retry(n int) Address {
	if n == 0 {
		return a
	}
	return a + "~" + Address(strconv.Itoa(n))
}

func (a Address) call(index int) Address { return a + "/" + Address(strconv.Itoa(index)) }

// FirstCall returns the address of the first tool call of the step at a.
func (a Address) FirstCall() Address { return a.call(0) }

// Part names one of a step's own effects. No task id can be mistaken for it.
func (a Address) Part(name string) Address { return a + ":" + Address(name) }

// The parts of a step that its timeout covers beside its attempts.
const (
	inputPart    = "input"
	branchesPart = "branches"
)

// The parts in which a history is compacted: before a request, and after one that did not fit.
const (
	compactPart  = "compact"
	overflowPart = "overflow"
)

// Step returns the step that a is, or that it is a further attempt at.
func (a Address) Step() Address {
	if parent := a.Parent(); len(parent) < len(a) && a[len(parent)] == '~' {
		return parent
	}
	return a
}

// Limits returns the places at which the timeout of the step or attempt a can run out.
func (a Address) Limits() []Address { return []Address{a, a.Part(inputPart), a.Part(branchesPart)} }

// Contains reports whether other is a or lies inside it.
func (a Address) Contains(other Address) bool {
	rest, ok := strings.CutPrefix(string(other), string(a))
	return ok && (a == "" || rest == "" || strings.IndexByte(nestingMarks, rest[0]) >= 0)
}

// Parent returns the next place around a: a step, an attempt, a lane, a call, or at last the run.
func (a Address) Parent() Address { return a[:max(strings.LastIndexAny(string(a), nestingMarks), 0)] }

// Outward yields a and then each place around it, but not the run.
func (a Address) Outward() iter.Seq[Address] {
	return func(yield func(Address) bool) {
		for at := a; at != ""; at = at.Parent() {
			if !yield(at) {
				return
			}
		}
	}
}

// Last returns what a adds to its parent, such as "[3]".
func (a Address) Last() Address { return a[len(a.Parent()):] }

// LaneName returns the name of the lane that a is: a branch's name, or an item's index.
func (a Address) LaneName() (name string, isLane bool) {
	name, isLane = strings.CutPrefix(string(a.Last()), "[")
	if !isLane {
		return "", false
	}
	name, err := url.PathUnescape(strings.TrimSuffix(name, "]"))
	return name, err == nil
}

// ItemIndex undoes [Address.Item].
func (a Address) ItemIndex() (index int, isItem bool) {
	name, _ := a.LaneName()
	index, err := strconv.Atoi(name)
	return index, err == nil && index >= 0
}

// Spells reports whether a is a lane whose name stands in it as given, with no escapes.
func (a Address) Spells(name string) bool { return string(a.Last()) == "["+name+"]" }

// InLane reports whether a is a lane or lies inside one.
func (a Address) InLane() bool { return strings.Contains(string(a), "[") }

// UnderPart reports whether a is a step or a call that a part runs, as a hook, the judge and a compaction do.
func (a Address) UnderPart() bool {
	_, part, _ := strings.Cut(string(a), ":")
	return strings.Contains(part, "/")
}

// InCompaction reports whether a is a compaction or lies inside one.
func (a Address) InCompaction() bool {
	return strings.Contains(string(a), ":"+compactPart) || strings.Contains(string(a), ":"+overflowPart)
}

// Neighbourhood returns a key that a shares with few other addresses, which a run reaches at
// about the same time. It is the same for ten lanes of a map in a row, or ten visits to a task,
// and for what lies inside those until a further index or count reaches two digits.
func (a Address) Neighbourhood() string {
	for rest := string(a); ; {
		mark := strings.LastIndexAny(rest, "[#")
		if mark < 0 {
			return ""
		}
		after := strings.TrimLeft(rest[mark+1:], "0123456789")
		if end := len(rest) - len(after); end-mark > 2 {
			return rest[:end-1]
		}
		rest = rest[:mark]
	}
}

// CompareLanes orders the lanes of one map by index.
func CompareLanes(a, b Address) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
