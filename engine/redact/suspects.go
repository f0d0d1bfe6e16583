package redact

import (
	"regexp"
	"sync"
)

// suspect matches what looks like a credential. The groups are what comes before it.
var suspect = sync.OnceValue(func() *regexp.Regexp {
	const names = `api[_-]?key|access[_-]?key|private[_-]?key|secret|token|passw(?:or)?d|credentials?|authorization|cookie|[_?&-]key`
	return regexp.MustCompile(`(?i)(\[` + markName + `[\w-]+\])` +
		`|((?:` + names + `)\\?["']?\s*[=:]\s*\\?["']?(?:bearer |basic )?|bearer )[^\s"'&\\]+` +
		`|(://)[^/\s"@]+@` +
		`|\b(?:sk-|gh[pousr]_|github_pat_|xox[abp]-|AKIA|AIza)[\w-]{16,}` +
		`|(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$))`)
})

// Unnamed is the name of a secret that was found by its looks.
const Unnamed = "unnamed"

// Suspects is [Redactor.Text] for a log, which nothing reads back. It also hides
// whatever is assigned to a secret's name or has a token's format, and so garbles source code.
func (r *Redactor) Suspects(text string) string {
	text = r.Text(text)
	var spans []span
	for _, match := range suspect().FindAllStringSubmatchIndex(text, -1) {
		start, end := max(match[0], match[3], match[5], match[7]), match[1]
		if Marks(text[start:end]) == nil && start < end {
			spans = append(spans, span{start: start, end: end, secret: Secret{Name: Unnamed}})
		}
	}
	return marked(text, spans, 0, len(text))
}
