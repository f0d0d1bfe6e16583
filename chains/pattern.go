package chains

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A pattern is a regular expression whose search can be stopped.
//
// Go's searches of a string cannot be, and take as long as the text times the
// pattern, or the text's square. A search of a reader ends when the reader does.
// But it finds one match, and ^ and \b need the character before the place
// where the next search starts. So that one starts a character early, with a
// pattern that takes a character first.
type pattern struct {
	*regexp.Regexp
	afterOne *regexp.Regexp // compiled on first use
}

const maxPatternBytes = 64 << 10

func compilePattern(text string) (*pattern, error) {
	if len(text) > maxPatternBytes {
		return nil, errors.New("the regular expression is longer than the limit of 64 KiB")
	}
	compiled, err := regexp.Compile(text)
	return &pattern{Regexp: compiled}, err
}

// eachMatch finds what FindAllStringSubmatchIndex would, until visit gives false. It
// tells spend of its work, in units of about a microsecond, and ends at its error.
func (p *pattern) eachMatch(text string, spend func(work int) error, visit func(match []int) bool) error {
	for from, lastEnd := 0, -1; from <= len(text); {
		match, err := p.find(text, from, spend)
		if err != nil || match == nil {
			return err
		}
		// An empty match does not count where the one before it ended.
		if match[1] != lastEnd && !visit(match) {
			return nil
		}
		if lastEnd = match[1]; lastEnd > from {
			from = lastEnd
		} else {
			_, width := utf8.DecodeRuneInString(text[from:])
			from += max(width, 1)
		}
	}
	return nil
}

func (p *pattern) find(text string, from int, spend func(int) error) ([]int, error) {
	prefix, _ := p.LiteralPrefix()
	skip := strings.Index(text[from:], prefix)
	if skip < 0 {
		return nil, spend((len(text) - from) / bytesPerWork)
	}
	if err := spend(1 + skip/bytesPerWork); err != nil {
		return nil, err
	}
	search := p.Regexp
	if from += skip; from > 0 {
		if err := p.compileAfterOne(); err != nil {
			return nil, err
		}
		_, width := utf8.DecodeLastRuneInString(text[:from])
		search, from = p.afterOne, from-width
	}
	reader := meteredReader{rest: text[from:], spend: spend, workPerRune: 1 + len(p.String())/16}
	match := search.FindReaderSubmatchIndex(&reader)
	if match == nil || reader.err != nil {
		return nil, reader.err
	}
	for i := range match {
		if match[i] >= 0 {
			match[i] += from
		}
	}
	if search == p.afterOne {
		_, width := utf8.DecodeRuneInString(text[match[0]:])
		match[0] += width
	}
	return match, nil
}

func (p *pattern) compileAfterOne() (err error) {
	if p.afterOne != nil {
		return nil
	}
	if p.afterOne, err = regexp.Compile(`(?s:.)(?:` + p.String() + `)`); err != nil {
		p.afterOne, err = regexp.Compile(`(?s:.)(?:` + p.String() + `\E)`) // it ends within a \Q
	}
	return err
}

type meteredReader struct {
	rest        string
	spend       func(int) error
	workPerRune int
	err         error
}

func (m *meteredReader) ReadRune() (c rune, width int, err error) {
	if m.err == nil {
		m.err = m.spend(m.workPerRune)
	}
	if m.err != nil || m.rest == "" {
		return 0, 0, io.EOF
	}
	c, width = utf8.DecodeRuneInString(m.rest)
	m.rest = m.rest[width:]
	return c, width, nil
}
