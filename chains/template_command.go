package chains

import "github.com/catena/catena/chains/internal/shellline"

// wordBytes is the memory that a [shellline.Word] takes.
const wordBytes = 40

// shellText is what raw and the quoting functions give in a command line: text
// in which only the words are still values. Joining it to others keeps that
// knowledge, and any other function takes it as plain text.
type shellText struct {
	text  string
	words []shellline.Word
}

func (s shellText) String() string               { return s.text }
func (s shellText) MarshalText() ([]byte, error) { return []byte(s.text), nil }

func keepsQuoting(name string) bool {
	switch name {
	case "text", "print", "println", "printf", "cat", "join", "list", "append", "prepend", "dict", "set":
		return true
	}
	return false
}

func (r *renderer) raw(value any) (any, error) {
	text, err := r.text(value)
	if !r.source.isCommand {
		return text, err
	}
	return shellText{text: text}, err
}

func (r *renderer) quote(value any, how shellline.Quoting, quote func(string) string) (any, error) {
	text, err := r.text(value)
	if err != nil {
		return nil, err
	}
	if err := r.reserve(escapedSize(text)); err != nil {
		return nil, err
	}
	quoted := quote(text)
	if !r.source.isCommand {
		return quoted, nil
	}
	return shellText{quoted, []shellline.Word{{End: len(quoted), Quoting: how, Unquoted: text}}}, nil
}

// quoteEach gives Sprig's quote or squote.
func (r *renderer) quoteEach(quote func(string) string) any {
	return func(values ...any) (any, error) {
		for i, value := range values {
			if value == nil {
				continue
			}
			var err error
			if values[i], err = r.quote(value, shellline.SprigQuoted, quote); err != nil {
				return nil, err
			}
			r.push("", values[i])
		}
		return r.join(" ", values)
	}
}
