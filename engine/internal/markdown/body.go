package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A span is a stretch of a command's text.
type span struct {
	text string
	kind spanKind
}

type spanKind int

const (
	prose  spanKind = iota
	fenced          // a line of a block of code
	shell           // what stands between the backquotes of !`…`, or in a block that opens with ```!
)

// spansOf finds the inline commands in a text. One that is only shown, within
// other code, is not among them; in a block of code it must have a line to itself.
func spansOf(body string) (spans []span) {
	fence := ""
	script := -1 // the index of the opening line of a block that is to run
	for line := range strings.Lines(body) {
		trimmed := strings.TrimSpace(line)
		switch opening := fenceOf(trimmed); {
		case fence == "" && opening == "":
			spans = append(spans, spansOfLine(line)...)
			continue
		case fence == "":
			fence = opening
			if trimmed == opening+"!" {
				script = len(spans)
			}
		case opening == trimmed && strings.HasPrefix(opening, fence):
			fence = ""
			if script >= 0 {
				spans = append(spans[:script], asScript(spans[script+1:]), span{"\n", prose})
				script = -1
				continue
			}
		case script < 0 && strings.HasPrefix(trimmed, "!`") && strings.HasSuffix(trimmed, "`") && strings.Count(trimmed, "`") == 2:
			spans = append(spans, spansOfLine(line)...)
			continue
		}
		spans = append(spans, span{line, fenced})
	}
	return spans
}

func asScript(lines []span) span {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.text)
	}
	return span{strings.TrimSpace(text.String()), shell}
}

// fenceOf gives the marks with which a line opens or closes a block of code, or "".
func fenceOf(line string) string {
	for _, mark := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, mark); len(line)-len(rest) >= 3 && !strings.Contains(rest, "`") {
			return line[:len(line)-len(rest)]
		}
	}
	return ""
}

func spansOfLine(line string) (spans []span) {
	done := 0
	for at := 0; ; {
		start := strings.IndexByte(line[at:], '`')
		if start < 0 {
			return append(spans, span{line[done:], prose})
		}
		start += at
		after := strings.TrimLeft(line[start:], "`")
		quotes := line[start : len(line)-len(after)]
		code, rest, closed := strings.Cut(after, quotes)
		if !closed {
			return append(spans, span{line[done:], prose})
		}
		before, banged := strings.CutSuffix(line[at:start], "!")
		last, _ := utf8.DecodeLastRuneInString(before)
		at = len(line) - len(rest)
		if banged && !unicode.IsLetter(last) && !unicode.IsDigit(last) && last != '\\' && strings.TrimSpace(code) != "" {
			spans = append(spans, span{line[done : start-1], prose}, span{code, shell})
			done = at
		}
	}
}

// A quoteState follows a shell line, as far as is needed to tell what its author meant
// by a mark. Safety does not rest on it: a shell's parser decides how each value is quoted.
type quoteState struct {
	quote   byte // that is open, or 0
	escaped bool
	// word is the one being read, and scripted says that its command is awk or perl.
	word     []byte
	scripted bool
}

func (q *quoteState) read(text string) {
	for _, c := range []byte(text) {
		switch {
		case q.escaped:
			q.escaped = false
		case c == '\\' && q.quote != '\'':
			q.escaped = true
		case c == q.quote:
			q.quote = 0
		case q.quote != 0:
		case c == '\'' || c == '"':
			q.quote = c
		case strings.IndexByte("|;&(\n", c) >= 0:
			q.word, q.scripted = q.word[:0], false
		case c == ' ':
			q.scripted = q.scripted || strings.HasSuffix(string(q.word), "awk") || string(q.word) == "perl"
			q.word = q.word[:0]
		default:
			q.word = append(q.word, c)
		}
	}
}

// inScript reports whether $1 is here a program's own, as in awk '{print $1}'.
func (q *quoteState) inScript() bool { return q.scripted && q.quote == '\'' }
