package chains

import (
	"cmp"
	"strings"
)

// patternFunction gives one of Sprig's functions of regular expressions, in a form that can be stopped, or nil.
func (r *renderer) patternFunction(name string) any {
	switch name {
	case "regexMatch":
		return func(expression, text string) (bool, error) {
			found, err := r.findAll(expression, text, 1)
			return len(found) > 0, err
		}
	case "regexFind":
		return func(expression, text string) (string, error) {
			found, err := r.findAll(expression, text, 1)
			return strings.Join(found, ""), err
		}
	case "regexFindAll":
		return r.findAll
	case "regexSplit":
		return r.splitAt
	case "regexReplaceAll":
		return r.replaceAll
	case "regexReplaceAllLiteral":
		return func(expression, text, replacement string) (string, error) {
			return r.replaceAll(expression, text, strings.ReplaceAll(replacement, "$", "$$"))
		}
	}
	return nil
}

// pattern keeps a few compiled, for loops.
func (r *renderer) pattern(expression string) (*pattern, error) {
	if p := r.patterns[expression]; p != nil {
		return p, nil
	}
	p, err := compilePattern(expression)
	if err != nil {
		return nil, err
	}
	const kept = 16
	if r.patterns == nil || len(r.patterns) == kept {
		r.patterns = map[string]*pattern{}
	}
	r.patterns[expression] = p
	return p, r.spend(10 * len(expression))
}

// collect gives the pieces of text that cut picks at each match, up to a number unless that is negative.
func (r *renderer) collect(expression, text string, most int, cut func(match []int) (piece string, keep bool)) ([]string, error) {
	pieces := []string{}
	p, err := r.pattern(expression)
	if err != nil || most == 0 {
		return pieces, err
	}
	err = p.eachMatch(text, r.spend, func(match []int) bool {
		if piece, keep := cut(match); keep {
			pieces = append(pieces, piece)
		}
		return len(pieces) != most && len(pieces) <= MaxValueItems
	})
	if err != nil {
		return nil, err
	}
	return pieces, r.reserveItems(len(pieces))
}

func (r *renderer) findAll(expression, text string, most int) ([]string, error) {
	return r.collect(expression, text, most, func(match []int) (string, bool) { return text[match[0]:match[1]], true })
}

// splitAt follows [regexp.Regexp.Split].
func (r *renderer) splitAt(expression, text string, most int) ([]string, error) {
	if most == 0 {
		return r.findAll(expression, text, 0)
	}
	rest, lastStart := 0, 0
	pieces, err := r.collect(expression, text, max(most, 0)-1, func(match []int) (string, bool) {
		piece := text[rest:match[0]]
		lastStart, rest = match[0], match[1]
		return piece, match[1] > 0
	})
	if lastStart != len(text) || text == "" && expression != "" {
		pieces = append(pieces, text[rest:])
	}
	return pieces, err
}

func (r *renderer) replaceAll(expression, text, replacement string) (string, error) {
	p, err := r.pattern(expression)
	if err != nil {
		return "", err
	}
	b, rest, groups := r.newText(), 0, strings.Count(replacement, "$")
	err = p.eachMatch(text, r.spend, func(match []int) bool {
		b.write(text[rest:match[0]])
		if rest = match[1]; product(groups, match[1]-match[0]) > MaxValueBytes {
			b.err = errTemplateBytes
			return false
		}
		if b.err == nil {
			b.err = r.spend(groups) // a group that is empty builds nothing
		}
		b.write(string(p.ExpandString(nil, replacement, text, match)))
		return b.err == nil
	})
	if err != nil || rest == 0 && b.length == 0 {
		return text, cmp.Or(err, b.err)
	}
	b.write(text[rest:])
	return b.String(), b.err
}
