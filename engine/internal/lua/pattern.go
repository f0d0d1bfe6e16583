package lua

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

const (
	noMatch     = -1
	maxCaptures = 32
	// These stand for the end of a capture that has none.
	stillOpen, positionOnly = -1, -2
)

type span struct{ start, end int }

// A matcher matches one of Lua's patterns by backtracking. The library's cannot be
// interrupted, and a pattern of a few characters can take it years.
type matcher struct {
	L             *glua.LState
	guard         *guard
	text, pattern string
	anchored      bool
	captures      []span
	depth         int
}

func newMatcher(L *glua.LState, text, pattern string) *matcher {
	m := &matcher{L: L, guard: guardOf(L), text: text}
	m.pattern, m.anchored = strings.CutPrefix(pattern, "^")
	return m
}

// search finds the first match that starts at from or later.
func (m *matcher) search(from int) (whole span, found bool) {
	for start := from; start <= len(m.text) && (start == from || !m.anchored); start++ {
		m.captures = m.captures[:0]
		if end := m.match(start, 0); end != noMatch {
			return span{start, end}, true
		}
	}
	return span{}, false
}

// match gives the end of a match of pattern[p:] at text[at:].
func (m *matcher) match(at, p int) int {
	if m.depth++; m.depth > maxDepth {
		m.L.RaiseError("pattern too complex")
	}
	end := m.matchItems(at, p)
	m.depth--
	return end
}

func (m *matcher) matchItems(at, p int) int {
	for m.guard.tick(m.L); at != noMatch && p < len(m.pattern); m.guard.tick(m.L) {
		switch rest := m.pattern[p:]; {
		case strings.HasPrefix(rest, "()"):
			return m.openCapture(span{at, positionOnly}, p+2)
		case rest[0] == '(':
			return m.openCapture(span{at, stillOpen}, p+1)
		case rest[0] == ')':
			return m.closeCapture(at, p+1)
		case rest == "$" && at == len(m.text):
			return at
		case rest == "$":
			return noMatch
		case strings.HasPrefix(rest, "%b"):
			at, p = m.balanced(at, rest[2:]), p+4
		case strings.HasPrefix(rest, "%f"):
			at, p = m.frontier(at, p+2)
		case len(rest) > 1 && rest[0] == '%' && isDigit(rest[1]):
			at, p = m.repeatOf(at, int(rest[1])-'1'), p+2
		default:
			class := m.classAt(p)
			if p += len(class); p < len(m.pattern) && strings.IndexByte("*+-?", m.pattern[p]) >= 0 {
				return m.repeated(at, class, m.pattern[p], p+1)
			}
			if !m.accepts(class, at) {
				return noMatch
			}
			at++
		}
	}
	return at
}

func (m *matcher) repeated(at int, class string, quantifier byte, next int) int {
	if quantifier == '-' {
		for ; ; at++ {
			if end := m.match(at, next); end != noMatch || !m.accepts(class, at) {
				return end
			}
		}
	}
	least, count := 0, 0
	if quantifier == '+' {
		least = 1
	}
	for m.accepts(class, at+count) && (quantifier != '?' || count == 0) {
		m.guard.tick(m.L)
		count++
	}
	for ; count >= least; count-- {
		if end := m.match(at+count, next); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) openCapture(capture span, next int) int {
	if len(m.captures) == maxCaptures {
		m.L.RaiseError("too many captures")
	}
	m.captures = append(m.captures, capture)
	end := m.match(capture.start, next)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) closeCapture(at, next int) int {
	i := len(m.captures) - 1
	for i >= 0 && m.captures[i].end != stillOpen {
		i--
	}
	if i < 0 {
		m.L.RaiseError("invalid pattern capture")
	}
	m.captures[i].end = at
	end := m.match(at, next)
	if end == noMatch {
		m.captures[i].end = stillOpen
	}
	return end
}

func (m *matcher) balanced(at int, pair string) int {
	if len(pair) < 2 {
		m.L.RaiseError("malformed pattern (%%b needs two characters)")
	}
	if at == len(m.text) || m.text[at] != pair[0] {
		return noMatch
	}
	for i, open := at+1, 1; i < len(m.text); i++ {
		switch m.text[i] {
		case pair[1]:
			if open--; open == 0 {
				return i + 1
			}
		case pair[0]:
			open++
		}
	}
	return noMatch
}

func (m *matcher) frontier(at, p int) (end, next int) {
	if !strings.HasPrefix(m.pattern[p:], "[") {
		m.L.RaiseError("missing '[' after '%%f' in pattern")
	}
	set := m.classAt(p)
	var before, after byte
	if at > 0 {
		before = m.text[at-1]
	}
	if at < len(m.text) {
		after = m.text[at]
	}
	if inSet(set, before) || !inSet(set, after) {
		return noMatch, p
	}
	return at, p + len(set)
}

func (m *matcher) repeatOf(at, i int) int {
	if i < 0 || i >= len(m.captures) || m.captures[i].end < 0 {
		m.L.RaiseError("invalid capture index")
	}
	if earlier := m.text[m.captures[i].start:m.captures[i].end]; strings.HasPrefix(m.text[at:], earlier) {
		return at + len(earlier)
	}
	return noMatch
}

// classAt gives the part of the pattern that stands for one character: "x", ".", "%a" or "[...]".
func (m *matcher) classAt(p int) string {
	rest := m.pattern[p:]
	switch {
	case rest == "%":
		m.L.RaiseError("malformed pattern (ends with '%%')")
	case rest[0] == '%':
		return rest[:2]
	case rest[0] != '[':
		return rest[:1]
	}
	first := 1
	if strings.HasPrefix(rest, "[^") {
		first = 2
	}
	for i := first; i < len(rest); i++ {
		if rest[i] == '%' {
			i++
		} else if rest[i] == ']' && i > first {
			return rest[:i+1]
		}
	}
	m.L.RaiseError("malformed pattern (missing ']')")
	return ""
}

func (m *matcher) accepts(class string, at int) bool {
	if at >= len(m.text) {
		return false
	}
	switch c := m.text[at]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(class[1], c)
	case '[':
		return inSet(class, c)
	default:
		return class[0] == c
	}
}

func inSet(set string, c byte) bool {
	members, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for found := false; members != ""; {
		switch {
		case members[0] == '%' && len(members) > 1:
			found, members = inClass(members[1], c), members[2:]
		case len(members) > 2 && members[1] == '-':
			found, members = members[0] <= c && c <= members[2], members[3:]
		default:
			found, members = members[0] == c, members[1:]
		}
		if found {
			return !negated
		}
	}
	return negated
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// inClass reads the letter after a %. A capital stands for the opposite, and any other character for itself.
func inClass(letter, c byte) bool {
	name := letter
	if isUpper(letter) {
		name += 'a' - 'A'
	}
	isWord := isLower(c) || isUpper(c) || isDigit(c)
	var is bool
	switch name {
	case 'a':
		is = isLower(c) || isUpper(c)
	case 'c':
		is = c < ' ' || c == 0x7f
	case 'd':
		is = isDigit(c)
	case 'l':
		is = isLower(c)
	case 'p':
		is = '!' <= c && c <= '~' && !isWord
	case 's':
		is = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		is = isUpper(c)
	case 'w':
		is = isWord
	case 'x':
		is = strings.IndexByte("0123456789abcdefABCDEF", c) >= 0
	case 'z':
		is = c == 0
	default:
		return letter == c
	}
	return is != isUpper(letter)
}

// captured gives the last match's captures, or the whole match if the pattern has none.
func (m *matcher) captured(whole span) []glua.LValue {
	if len(m.captures) == 0 {
		return []glua.LValue{glua.LString(m.text[whole.start:whole.end])}
	}
	values := make([]glua.LValue, len(m.captures))
	for i, capture := range m.captures {
		switch capture.end {
		case stillOpen:
			m.L.RaiseError("unfinished capture")
		case positionOnly:
			values[i] = glua.LNumber(capture.start + 1)
		default:
			values[i] = glua.LString(m.text[capture.start:capture.end])
		}
	}
	return values
}
