package markdown

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

const (
	allArguments = "ARGUMENTS"
	skillDir     = "CLAUDE_SKILL_DIR"
	// maxPromptBytes bounds a long argument times many marks.
	maxPromptBytes = 16 << 20
)

var errTooLong = errors.New("the text after its name is too long; attach it as a file")

// markPattern matches $ARGUMENTS, $ARGUMENTS[0], $1, ${1} and ${1:-default}, and the whole of a sum such as $1,500.
var markPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$(?:(ARGUMENTS(?:\[\d\])?|\d(?:[.,]?\d)*)|\{(ARGUMENTS|CLAUDE_SKILL_DIR|[1-9])(?::-([^{}]*))?\})`)
})

// A token is some of the author's text, which may be a mark.
type token struct {
	text string
	// name is a mark's, and fallback stands for it when it has no value.
	name, fallback string
	inQuotes       bool // of a shell line
}

func (t token) isNumber() bool { return len(t.name) == 1 }

// isIndexed is true of $ARGUMENTS[0], which always counts from 0.
func (t token) isIndexed() bool { return strings.HasPrefix(t.name, allArguments+"[") }

func (s span) tokens() (tokens []token) {
	var line quoteState
	done, read := 0, 0
	for _, m := range markPattern().FindAllStringSubmatchIndex(s.text, -1) {
		group := func(n int) string { return s.text[max(m[2*n], 0):max(m[2*n+1], 0)] }
		if s.kind == shell {
			line.read(s.text[read:m[0]])
			read = m[1]
		}
		mark := token{text: group(0), name: group(1) + group(2), fallback: group(3), inQuotes: line.quote != 0}
		isSum := !mark.isNumber() && !mark.isIndexed() && mark.name != allArguments && mark.name != skillDir
		line.escaped = false
		if isSum || mark.isNumber() && (line.inScript() || strings.HasSuffix(s.text[:m[0]], `\`)) {
			continue
		}
		tokens, done = append(tokens, token{text: s.text[done:m[0]]}, mark), m[1]
	}
	return append(tokens, token{text: s.text[done:]})
}

// A filling puts one call's arguments in a command's marks. It reads only
// the author's text, so nothing in an argument is ever taken for a mark or a command.
type filling struct {
	typed string
	words []word
	dir   string // a skill's
	// numbered says that $1 to $9 are marks in this command.
	numbered bool
	// first is the number of the first word, 0 or 1.
	first int
	// used counts the words that have found a place, and size the bytes put in.
	used, size int
}

// Prompt puts the arguments in the command's text, and after it those that it has no place for.
func (c Command) Prompt(args string) (pieces []engine.Piece, _ error) {
	spans := spansOf(c.body)
	f := filling{typed: args, words: wordsOf(args), numbered: c.takesNumbers(spans), first: firstNumber(spans)}
	var text strings.Builder
	if c.isSkill {
		f.dir = filepath.Dir(c.Path)
		fmt.Fprintf(&text, "Follow this skill, from %s. Paths in it start from its folder.\n\n", c.Path)
	}
	for _, s := range spans {
		filled, err := f.fill(s)
		if err != nil {
			return nil, err
		}
		if s.kind != shell {
			text.WriteString(filled)
			continue
		}
		pieces = append(pieces, engine.Piece{Text: text.String()}, engine.Piece{Shell: filled})
		text.Reset()
	}
	if f.used < len(f.words) {
		text.WriteString("\n\n" + args[f.words[f.used].start:])
	}
	return append(pieces, engine.Piece{Text: text.String()}), nil
}

// takesNumbers tells a command with numbered arguments from one that only shows a script, a query or a price.
func (c Command) takesNumbers(spans []span) bool {
	return c.hinted && !strings.Contains(c.body, "$"+allArguments) || slices.ContainsFunc(spans, func(s span) bool {
		return s.kind != fenced && slices.ContainsFunc(s.tokens(), func(t token) bool { return t.name == "1" })
	})
}

// firstNumber is 0 for a command whose prose has $0. In code that is likelier to be a script's own.
func firstNumber(spans []span) int {
	for _, s := range spans {
		if s.kind == prose && slices.ContainsFunc(s.tokens(), func(t token) bool { return t.name == "0" }) {
			return 0
		}
	}
	return 1
}

// Join makes arguments of words that a shell has split, so that each still fills one numbered mark.
func (c Command) Join(words []string) string {
	if !c.takesNumbers(spansOf(c.body)) && !strings.Contains(c.body, "$"+allArguments+"[") {
		return strings.Join(words, " ")
	}
	quoted := make([]string, len(words))
	for i, text := range words {
		switch {
		case text != "" && !strings.ContainsFunc(text, unicode.IsSpace):
			quoted[i] = text
		case strings.Contains(text, `"`):
			quoted[i] = "'" + text + "'"
		default:
			quoted[i] = `"` + text + `"`
		}
	}
	return strings.Join(quoted, " ")
}

func (f *filling) fill(s span) (string, error) {
	var line chains.CommandLine
	for _, t := range s.tokens() {
		values, isMark := f.valuesOf(t, s.kind == shell && !t.inQuotes)
		if !isMark {
			line.Write(t.text)
		} else if len(values) == 0 {
			line.Write(t.fallback)
		}
		for i, value := range values {
			if f.size += len(value) + 1; f.size > maxPromptBytes {
				return "", errTooLong
			}
			if i > 0 {
				line.Write(" ")
			}
			line.WriteValue(value)
		}
	}
	if s.kind != shell {
		return line.Unquoted(), nil
	}
	quoted, err := line.Quoted()
	if err != nil {
		return "", fmt.Errorf("the arguments cannot go into !`%s` as text: %w", s.text, err)
	}
	return quoted, nil
}

// valuesOf gives what stands for a mark. With split, $ARGUMENTS gives each word apart.
func (f *filling) valuesOf(t token, split bool) (values []string, isMark bool) {
	switch {
	case t.name == skillDir && f.dir != "":
		return []string{f.dir}, true
	case t.name == allArguments:
		if f.used = len(f.words); !split && f.typed != "" {
			return []string{f.typed}, true
		}
		for _, w := range f.words {
			values = append(values, w.text)
		}
		return values, true
	case t.isIndexed():
		return f.wordAt(int(t.name[len(allArguments+"[")] - '0')), true
	case t.isNumber() && f.numbered:
		if i := int(t.name[0]-'0') - f.first; i >= 0 {
			return f.wordAt(i), true
		}
	}
	return nil, false
}

// wordAt gives the word at an index, if there is one.
func (f *filling) wordAt(i int) []string {
	f.used = max(f.used, i+1)
	if i >= len(f.words) {
		return nil
	}
	return []string{f.words[i].text}
}

type word struct {
	text  string
	start int
}

// wordsOf splits at blanks. Quotes around whole words join them, and any other quote is a letter, as in "don't".
func wordsOf(args string) (words []word) {
	for rest := args; ; {
		if rest = strings.TrimLeftFunc(rest, unicode.IsSpace); rest == "" {
			return words
		}
		start := len(args) - len(rest)
		text, after, isQuoted := cutQuoted(rest)
		if !isQuoted {
			end := strings.IndexFunc(rest, unicode.IsSpace)
			if end < 0 {
				end = len(rest)
			}
			text, after = rest[:end], rest[end:]
		}
		words, rest = append(words, word{text, start}), after
	}
}

func cutQuoted(text string) (inside, after string, ok bool) {
	if text[0] != '"' && text[0] != '\'' {
		return "", "", false
	}
	inside, after, closed := strings.Cut(text[1:], text[:1])
	return inside, after, closed && (after == "" || strings.IndexByte(" \t\r\n", after[0]) >= 0)
}
