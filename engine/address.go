package engine

import (
	"strconv"
	"strings"
)

// An Address names one place in a run, and is the same each time the run is
// replayed. In "each[3]/judge#2~1/0", "[3]" is a lane of the task each, "#2" the
// second visit to judge, "~1" its first retry and "/0" the first tool call there.
// The run itself is "".
type Address string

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

func (a Address) retry(n int) Address {
	if n == 0 {
		return a
	}
	return a + "~" + Address(strconv.Itoa(n))
}

func (a Address) call(index int) Address { return a + "/" + Address(strconv.Itoa(index)) }

// FirstCall returns the address of the first tool call of the step at a.
func (a Address) FirstCall() Address { return a.call(0) }

// part names one of a step's own effects. No task id can be mistaken for it.
func (a Address) part(name string) Address { return a + ":" + Address(name) }

// The parts of a step that its timeout covers beside its attempts.
const (
	inputPart    = "input"
	branchesPart = "branches"
)

// Step returns the step that a is, or that it is a further attempt at.
func (a Address) Step() Address {
	if parent := a.Parent(); len(parent) < len(a) && a[len(parent)] == '~' {
		return parent
	}
	return a
}

// Limits returns the places at which the timeout of the step or attempt a can run out.
func (a Address) Limits() []Address { return []Address{a, a.part(inputPart), a.part(branchesPart)} }

// Contains reports whether other is a or lies inside it.
func (a Address) Contains(other Address) bool {
	rest, ok := strings.CutPrefix(string(other), string(a))
	return ok && (a == "" || rest == "" || strings.IndexByte(nestingMarks, rest[0]) >= 0)
}

// Parent returns the next place around a: a step, an attempt, a lane, a call, or at last the run.
func (a Address) Parent() Address { return a[:max(strings.LastIndexAny(string(a), nestingMarks), 0)] }
