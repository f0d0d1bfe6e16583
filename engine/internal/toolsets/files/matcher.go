package files

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxStates bounds a matcher's memory, at about 1 KB a state. A pattern that needs more is left to Go's regexp.
const maxStates = 1000

// A matcher says whether a line matches. Go's regexp works out its next step
// anew at each character; this runs the same program and remembers each step,
// so that a character costs one look-up. It is for one goroutine.
type matcher struct {
	pattern        *pattern
	states         map[string]*state
	start, matched *state
	wideSteps      map[wideStep]*state
}

// A state is where every attempt at a match stands, between two characters.
type state struct {
	// threads are the instructions to go on from, in order.
	threads []uint32
	// after stands for the last character's kind, which is all that ^ and \b ask of it.
	after rune
	// next is by ASCII character, and nil where that step has not been taken yet.
	next  [utf8.RuneSelf]*state
	atEnd *state
}

type wideStep struct {
	from *state
	char rune
}

// edge is what lies before a line's first character and after its last.
const edge = -1

func newMatcher(p *pattern) *matcher {
	return &matcher{pattern: p, states: map[string]*state{}, wideSteps: map[wideStep]*state{}, start: &state{after: edge}, matched: &state{}}
}

func (m *matcher) matches(line []byte) bool {
	at := m.start
	for i := 0; i < len(line); {
		if char := line[i]; char < utf8.RuneSelf && at.next[char] != nil {
			at, i = at.next[char], i+1
			continue
		}
		if at == m.matched {
			return true
		}
		if len(m.states) > maxStates || len(m.wideSteps) > 64*maxStates {
			return m.pattern.regexp.Match(line)
		}
		char, size := utf8.DecodeRune(line[i:])
		at, i = m.learn(at, char), i+size
	}
	if at != m.matched && at.atEnd == nil {
		at.atEnd = m.step(at, edge)
	}
	return at == m.matched || at.atEnd == m.matched
}

func (m *matcher) learn(from *state, char rune) *state {
	if char < utf8.RuneSelf {
		from.next[char] = m.step(from, char)
		return from.next[char]
	}
	to := m.wideSteps[wideStep{from, char}]
	if to == nil {
		to = m.step(from, char)
		m.wideSteps[wideStep{from, char}] = to
	}
	return to
}

// step moves every attempt, and a new one, past a character.
func (m *matcher) step(from *state, char rune) *state {
	program, around := m.pattern.program, syntax.EmptyOpContext(from.after, char)
	seen := make([]bool, len(program.Inst))
	var threads []uint32
	for todo := append(slices.Clone(from.threads), uint32(program.Start)); len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return m.matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^around == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(char) {
				threads = append(threads, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	slices.Sort(threads)
	return m.stateOf(slices.Compact(threads), char)
}

func (m *matcher) stateOf(threads []uint32, last rune) *state {
	after := ' '
	if syntax.IsWordChar(last) {
		after = 'a'
	}
	key := fmt.Sprint(after, threads)
	if m.states[key] == nil {
		m.states[key] = &state{threads: threads, after: after}
	}
	return m.states[key]
}
