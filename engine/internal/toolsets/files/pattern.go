package files

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A pattern is what grep looks for. A search for bytes is many times faster
// than matching, so only the lines that hold one of the needles are matched.
type pattern struct {
	regexp *regexp.Regexp
	// needles are texts of which every match holds one, in lower case if folded. There may be none.
	needles [][]byte
	folded  bool
}

const maxNeedles = 16

func compilePattern(text string, isRegexp, ignoreCase bool) (*pattern, error) {
	if !isRegexp {
		text = regexp.QuoteMeta(text)
	}
	if ignoreCase {
		text = "(?i)" + text
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &pattern{}
	if p.regexp, err = regexp.Compile(text); err != nil {
		return nil, err
	}
	literals := requiredLiterals(tree)
	p.folded = slices.ContainsFunc(literals, func(l *syntax.Regexp) bool { return l.Flags&syntax.FoldCase != 0 })
	for _, literal := range literals {
		needle := []byte(string(literal.Rune))
		if p.folded {
			needle = lowerASCII(nil, needle)
		}
		p.needles = append(p.needles, needle)
	}
	return p, nil
}

// requiredLiterals returns literals of which every match holds one, or nil.
func requiredLiterals(re *syntax.Regexp) []*syntax.Regexp {
	var literals []*syntax.Regexp
	switch re.Op {
	case syntax.OpLiteral:
		text := string(re.Rune)
		if (re.Flags&syntax.FoldCase == 0 || isASCII(text)) && !strings.ContainsRune(text, '\uFFFD') {
			return []*syntax.Regexp{re}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if found := requiredLiterals(sub); shortest(found) > shortest(literals) {
				literals = found
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			found := requiredLiterals(sub)
			if literals = append(literals, found...); found == nil || len(literals) > maxNeedles {
				return nil
			}
		}
	default:
	}
	return literals
}

func shortest(literals []*syntax.Regexp) int {
	least := 0
	for i, literal := range literals {
		if i == 0 || len(literal.Rune) < least {
			least = len(literal.Rune)
		}
	}
	return least
}

// lowerASCII copies text into buffer in lower case, keeping every offset.
func lowerASCII(buffer, text []byte) []byte {
	buffer = append(buffer[:0], text...)
	for i, b := range buffer {
		var shift byte
		if b-'A' < 26 {
			shift = 'a' - 'A'
		}
		buffer[i] = b + shift
	}
	return buffer
}

// foldsToASCII reports whether text has a Kelvin sign or a long s, the two
// letters that match ASCII ones when case is ignored.
func foldsToASCII(text []byte) bool {
	return bytes.Contains(text, []byte("\u212A")) || bytes.Contains(text, []byte("\u017F"))
}
