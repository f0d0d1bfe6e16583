package redact

import (
	"regexp"
	"slices"
	"sync"
)

// headerOption matches a header that is one quoted argument, as in curl -H 'Name: value'.
var headerOption = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\s)(?:-[a-zA-Z]*H|--header)[ =]?(?:'[^'\n]*'|"[^"\n]*")`)
})

// Command is [Redactor.Text] for a command that a person is to approve. Only a
// quoted header option counts as a header, or a model could hide the word that
// matters behind a header's name: rm -r x-api-key: src/main.
func (r *Redactor) Command(line string) string {
	options := headerOption().FindAllStringIndex(line, -1)
	spans := slices.DeleteFunc(r.scan(line).spans, func(s span) bool {
		return s.guessed && !s.inert && !slices.ContainsFunc(options, func(option []int) bool { return option[0] <= s.start && s.end < option[1] })
	})
	return marked(line, spans, 0, len(line))
}
