package config

import (
	"regexp"
	"sync"

	"github.com/catena/catena/engine/redact"
)

var (
	// plainRun stops at whatever a shell would run or expand, which must stay in sight.
	plainRun      = lazyRegexp("[^\\n;|&$()<>`]+")
	optionValue   = lazyRegexp(`(--[\w-]+)([ \t]+["']?)\w[\w+/=.~-]*`)
	assignedValue = lazyRegexp(`([\w-]+)(["']?(?:=|: +| = )["']?)\w[\w+/=.~-]*`)
	privateKey    = lazyRegexp(`(PRIVATE KEY-----\r?\n)(?:[\w+/=]+\r?\n)+`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// masked hides the secrets in a script or a command that a person is to review.
func masked(text string) string {
	text = privateKey().ReplaceAllString(text, "${1}"+redact.Mark(redact.Unnamed)+"\n")
	text = plainRun().ReplaceAllStringFunc(text, redact.New(redact.Environment()...).Suspects)
	for _, pattern := range []*regexp.Regexp{optionValue(), assignedValue()} {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			groups := pattern.FindStringSubmatch(match)
			if !redact.IsSecretName(groups[1]) {
				return match
			}
			return groups[1] + groups[2] + redact.Mark(redact.Unnamed)
		})
	}
	return text
}
