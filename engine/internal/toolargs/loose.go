package toolargs

import (
	"encoding/json"
	"strings"

	"github.com/catena/catena/engine/internal/plainjson"
)

// Tidy returns a model's arguments as a JSON object, if they can mean only one:
// encoded twice, in a code fence, before a stray token, or as a loose [Literal].
// Anything else it returns as it is, for [Normalize] to refuse. Nothing is ever closed or completed.
func Tidy(args string) string {
	text := strings.TrimSpace(args)
	var inner string
	if json.Unmarshal([]byte(text), &inner) == nil {
		text = strings.TrimSpace(inner)
	} else if json.Valid([]byte(text)) {
		return args
	}
	if fenced, ok := strings.CutPrefix(text, "```"); ok {
		text = strings.TrimSuffix(strings.TrimPrefix(fenced, "json"), "```")
	}
	value, rest, ok := Literal(text)
	if !ok || value[0] != '{' || !onlyTokens(rest) {
		return args
	}
	return value
}

// onlyTokens reports whether text is nothing but tokens such as <|call|> and </tool_call>.
func onlyTokens(text string) bool {
	for text = strings.TrimSpace(text); text != ""; {
		token, rest, closed := strings.Cut(text, ">")
		if !closed || token == "" || token[0] != '<' || !strings.ContainsAny(token, "/|｜") || strings.ContainsAny(token, " =") {
			return false
		}
		text = strings.TrimSpace(rest)
	}
	return true
}

// Literal reads the value that text starts with, and gives it as JSON. Beside JSON it takes
// Python's and Gemma's spellings, bare keys, a last comma, and line breaks inside strings.
func Literal(text string) (value, rest string, ok bool) {
	r := literalReader{rest: text}
	ok = r.value()
	return r.out.String(), r.rest, ok
}

// Keywords reads what follows the "(" of a Python call, as a JSON object. Each argument must have a name.
func Keywords(text string) (object, rest string, ok bool) {
	r := literalReader{rest: text}
	ok = r.members("=", ")")
	return r.out.String(), r.rest, ok
}

// maxNesting is far beyond any call, and keeps a run of brackets off the stack.
const maxNesting = 200

// A literalReader moves text from rest to out. Its methods report whether they found what they read.
type literalReader struct {
	rest  string
	out   strings.Builder
	depth int
}

func (r *literalReader) take(mark string) (found bool) {
	r.rest, found = strings.CutPrefix(strings.TrimLeft(r.rest, " \t\r\n"), mark)
	return found
}

func (r *literalReader) value() bool {
	switch {
	case r.take("{"):
		return r.members(":", "}")
	case r.take("["):
		return r.list("[", "]", "]", r.value)
	}
	if quote := r.openQuote(); quote != "" {
		return r.quoted(quote)
	}
	word := r.word()
	switch word {
	case "True", "False":
		word = strings.ToLower(word)
	case "None":
		word = "null"
	}
	r.out.WriteString(word)
	return json.Valid([]byte(word))
}

func (r *literalReader) members(separator, end string) bool {
	return r.list("{", "}", end, func() bool {
		if !r.key() || !r.take(separator) {
			return false
		}
		r.out.WriteByte(':')
		return r.value()
	})
}

// list reads items up to end, and writes them between two brackets.
func (r *literalReader) list(opening, closing, end string, item func() bool) bool {
	r.depth++
	r.out.WriteString(opening)
	for first := true; !r.take(end); first = false {
		if !first {
			if !r.take(",") {
				return false
			}
			if r.take(end) {
				break
			}
			r.out.WriteByte(',')
		}
		if r.depth > maxNesting || !item() {
			return false
		}
	}
	r.out.WriteString(closing)
	r.depth--
	return true
}

func (r *literalReader) key() bool {
	if quote := r.openQuote(); quote != "" {
		return r.quoted(quote)
	}
	word := r.word()
	r.write(word)
	return word != ""
}

func (r *literalReader) word() string {
	rest := strings.TrimLeft(r.rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.")
	word := r.rest[:len(r.rest)-len(rest)]
	r.rest = rest
	return word
}

func (r *literalReader) write(text string) {
	encoded, _ := plainjson.Marshal(text) // strings always encode
	r.out.Write(encoded)
}

func (r *literalReader) openQuote() string {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`, `<|"|>`, "<escape>"} {
		if r.take(quote) {
			return quote
		}
	}
	return ""
}

// quoted reads a string up to its closing quote. An escape that JSON lacks fails it,
// since in "C:\dir\new" nobody can say which backslashes are meant as they stand.
func (r *literalReader) quoted(quote string) bool {
	if quote[0] == '<' { // Gemma's strings have no escapes
		text, rest, closed := strings.Cut(r.rest, quote)
		r.write(text)
		r.rest = rest
		return closed
	}
	strict := []byte{'"'}
	for !strings.HasPrefix(r.rest, quote) {
		piece, width := "", 1
		switch {
		case r.rest == "", r.rest == `\`:
			return false
		case quote[0] == '\'' && strings.HasPrefix(r.rest, `\'`):
			piece, width = "'", 2
		case r.rest[0] == '\\':
			piece, width = r.rest[:2], 2
		case r.rest[0] == '"' || r.rest[0] < ' ':
			escaped, _ := plainjson.Marshal(r.rest[:1])
			piece = string(escaped[1 : len(escaped)-1])
		default:
			piece = r.rest[:1]
		}
		strict, r.rest = append(strict, piece...), r.rest[width:]
	}
	strict, r.rest = append(strict, '"'), r.rest[len(quote):]
	r.out.Write(strict)
	return json.Valid(strict)
}
