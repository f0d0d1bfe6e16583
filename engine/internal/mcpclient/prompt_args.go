package mcpclient

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Hint shows the arguments as they are typed: <required> [optional].
func (p Prompt) Hint() string {
	var words []string
	for _, argument := range p.Arguments {
		if argument.Required {
			words = append(words, "<"+argument.Name+">")
		} else {
			words = append(words, "["+argument.Name+"]")
		}
	}
	return strings.Join(words, " ")
}

// ReadArgs reads values by name=value or in order. The last one that is open takes the rest of the text.
func (p Prompt) ReadArgs(text string) (map[string]string, error) {
	args, open := map[string]string{}, slices.Clone(p.Arguments)
	for text != "" && len(open) > 0 {
		name, value, assigns := strings.Cut(text, "=")
		i := slices.IndexFunc(open, func(a Argument) bool { return assigns && a.Name == name })
		if i < 0 {
			i, value = 0, text
		}
		word, rest := firstWord(value)
		if len(open) == 1 && rest != "" {
			word, rest = value, ""
		}
		args[open[i].Name], text = word, rest
		open = slices.Delete(open, i, i+1)
	}
	if i := slices.IndexFunc(open, func(a Argument) bool { return a.Required }); i >= 0 {
		return nil, fmt.Errorf("needs %s", open[i].Name)
	}
	return args, nil
}

// firstWord splits off a word, or words in quotes.
func firstWord(text string) (word, rest string) {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		if word, rest, closed := strings.Cut(text[1:], text[:1]); closed {
			return word, strings.TrimSpace(rest)
		}
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}
