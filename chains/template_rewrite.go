package chains

import (
	"fmt"
	"sort"
	"strings"
)

// The functions that stand for macros in a Go template. Outside quotes, as in
// {{if gt {{edge_count:a->b}} 3}}, a macro's value may be a number.
const (
	macroText    = "_macro"
	macroOperand = "_operand"
)

// A rewritten template has a function call in place of each macro, so that a
// macro's value is data and is never parsed.
type rewritten struct {
	text       []byte
	actions    actionStarts
	hasActions bool // other than macros

	closer     string // what ends the action, comment or quote being read; "" in plain text
	quoteStart int
	quoteSplit bool // the quote holds a macro, and has become a call to print
}

// An actionStart is the offset of a "{{" in the rewritten and the written text.
type actionStart struct{ rewritten, written int }

type actionStarts []actionStart

func rewrite(text string, macros []macro) *rewritten {
	r := &rewritten{text: make([]byte, 0, len(text))}
	at := 0
	for i, m := range macros {
		r.copy(text[:m.start], at)
		r.call(i, m.start)
		at = m.end
	}
	r.copy(text, at)
	return r
}

func (r *rewritten) copy(text string, at int) {
	for at < len(text) {
		splitBefore := r.quoteSplit
		size := r.advance(text[at:], at)
		r.text = append(r.text, text[at:at+size]...)
		if splitBefore && !r.quoteSplit {
			r.text = append(r.text, ')')
		}
		at += size
	}
}

// advance follows the template lexer over the next token, and gives its size.
func (r *rewritten) advance(rest string, offset int) int {
	switch {
	case r.closer == "":
		if strings.HasPrefix(rest, "{{") {
			r.actions = append(r.actions, actionStart{len(r.text), offset})
			r.closer, r.hasActions = "}}", true
			return 2
		}
	case strings.HasPrefix(rest, r.closer):
		size := len(r.closer)
		if r.closer == "}}" {
			r.closer = ""
		} else {
			r.closer, r.quoteSplit = "}}", false
		}
		return size
	case r.closer == "}}" && strings.HasPrefix(rest, "/*"):
		r.closer = "*/"
		return 2
	case r.closer == "}}" && strings.Contains("\"`'", rest[:1]):
		r.closer, r.quoteStart = rest[:1], len(r.text)
	case rest[0] == '\\' && (r.closer == `"` || r.closer == "'"):
		return min(2, len(rest))
	}
	return 1
}

func (r *rewritten) call(index, offset int) {
	switch r.closer {
	case "":
		open := "{{"
		if len(r.text) > 0 && r.text[len(r.text)-1] == '{' {
			r.text, open = append(r.text, ' '), "{{- " // "{{{" would not parse
		}
		r.actions = append(r.actions, actionStart{len(r.text), offset})
		r.text = fmt.Appendf(r.text, "%s%s %d}}", open, macroText, index)
	case "}}":
		r.text = fmt.Appendf(r.text, "(%s %d)", macroOperand, index)
	case `"`, "`":
		if !r.quoteSplit {
			quoted := string(r.text[r.quoteStart:])
			r.text, r.quoteSplit = append(r.text[:r.quoteStart], "(print "+quoted...), true
		}
		r.text = fmt.Appendf(r.text, "%s (%s %d) %s", r.closer, macroText, index, r.closer)
	}
}

// writtenOffset maps an offset inside an action back to the text as written.
func (actions actionStarts) writtenOffset(offset int) int {
	next := sort.Search(len(actions), func(i int) bool { return actions[i].rewritten > offset })
	if next == 0 {
		return offset
	}
	action := actions[next-1]
	return action.written + offset - action.rewritten
}

// actionPerLine gives the text with action i at the start of line i+2. Go's
// parser reports only lines, and this makes a line name an action.
func (r *rewritten) actionPerLine() string {
	var b strings.Builder
	at := 0
	for _, action := range r.actions {
		b.WriteString(strings.ReplaceAll(string(r.text[at:action.rewritten]), "\n", " "))
		b.WriteByte('\n')
		at = action.rewritten
	}
	b.WriteString(strings.ReplaceAll(string(r.text[at:]), "\n", " "))
	return b.String()
}

// unclosedBlock finds the innermost block that has no {{end}}.
func (r *rewritten) unclosedBlock() (keyword string, offset int) {
	var open []reference
	for _, action := range r.actions {
		rest := r.text[action.rewritten+2:]
		for len(rest) > 0 && strings.IndexByte("- \t\r\n", rest[0]) >= 0 {
			rest = rest[1:]
		}
		length := 0
		for length < len(rest) && isWordByte(rest[length]) {
			length++
		}
		switch word := string(rest[:length]); word {
		case "if", "range", "with", "define", "block":
			open = append(open, reference{word, action.written})
		case "end":
			open = open[:max(0, len(open)-1)]
		}
	}
	if len(open) == 0 {
		return "", 0
	}
	return open[len(open)-1].name, open[len(open)-1].offset
}
