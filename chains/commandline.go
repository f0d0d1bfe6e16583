package chains

import (
	"errors"
	"strings"

	"github.com/catena/catena/chains/internal/shellline"
)

// A CommandLine is a shell line that is put together from its author's text and
// from values, which stay text as they do in a template. The zero value is empty.
type CommandLine struct {
	text  strings.Builder
	words []shellline.Word
}

// Write adds shell code.
func (l *CommandLine) Write(code string) { l.text.WriteString(code) }

// WriteValue adds a value.
func (l *CommandLine) WriteValue(value string) {
	l.words = append(l.words, shellline.Word{Start: l.text.Len(), End: l.text.Len() + len(value)})
	l.text.WriteString(value)
}

// Unquoted gives what was written, as it is.
func (l *CommandLine) Unquoted() string { return l.text.String() }

// Quoted gives the line with each value quoted for the place where it stands, or says why one cannot be.
func (l *CommandLine) Quoted() (string, error) {
	if len(l.words) == 0 {
		return l.text.String(), nil
	}
	line, err := shellline.Quote(l.text.String(), l.words)
	if cause := errors.Unwrap(err); cause != nil {
		reason, _, _ := strings.Cut(cause.Error(), "; ") // the advice that follows is for templates
		return "", errors.New(reason)
	}
	return line, err
}
