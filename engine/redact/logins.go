package redact

import (
	"slices"
	"strings"
)

// loginName is the name in the mark of a password that only its place gave away.
const loginName = "password"

var passwordAnchor = anchorOf("ssword")

// addLogin looks for a password after a colon: in a URL, or in curl's -u user:password.
func (s *scan) addLogin(text string, at int) {
	const longestUser = 80
	from := max(at-1-longestUser, 0)
	start := at - 1
	for start > from && text[start-1] > ' ' && strings.IndexByte(`"'=/:`, text[start-1]) < 0 {
		start--
	}
	before := text[:start]
	switch {
	case strings.HasSuffix(before, "://"):
		s.lastHeader = at
		authority := s.valueAt(text, at)
		if end := strings.IndexAny(authority, "/?#"); end >= 0 {
			authority = authority[:end]
		}
		s.examined = at + len(authority)
		if end := strings.LastIndexByte(authority, '@'); end >= 0 {
			s.guessPassword(at, authority[:end], true)
		}
	case endsInUserOption(before), strings.HasPrefix(text[start:at], "-u") && strings.HasSuffix(before, " "):
		s.lastHeader = at
		const longestCommand = 512
		password := s.passwordAt(text, at, strings.TrimRight(before, `\`))
		// Other programs have a -u too, as in docker run -u www-data:www-data.
		if strings.Contains(before[max(start-longestCommand, 0):], "curl ") || looksRandom(password) && !strings.Contains(password, "/") {
			s.guessPassword(at, password, true)
		}
	}
}

func endsInUserOption(text string) bool {
	const longest = 24
	text = strings.TrimRight(text[max(len(text)-longest, 0):], ` ="'\`)
	option := text[strings.LastIndexAny(text, " \t\n\"'")+1:]
	isShort := len(option) >= 2 && option[0] == '-' && option[1] != '-' && strings.ContainsAny(option[len(option)-1:], "uU")
	return isShort || slices.Contains([]string{"--user", "--proxy-user", "--auth"}, option)
}

// addPasswordOption looks for a password after --password, or --http-password and the like.
func (s *scan) addPasswordOption(text string, at int) {
	option, _ := nameBefore(text[:at])
	if !strings.HasPrefix(option, "--") || !strings.HasSuffix(option, "-password") || strings.HasPrefix(option, "--no-") || strings.HasPrefix(option, "--ask-") {
		return
	}
	s.lastHeader = at
	if at == len(text) || text[at] != '=' && text[at] != ' ' {
		return
	}
	start := skip(text, at+1, `"'\`)
	if password := s.passwordAt(text, start, text[:start]); !strings.HasPrefix(password, "-") {
		s.guessPassword(start, password, text[at] == '=')
	}
}

// passwordAt gives the word at a place. If before ends in a single quote, that is all up to the next.
func (s *scan) passwordAt(text string, start int, before string) string {
	const longest = 256
	if end := strings.IndexAny(text[start:min(start+longest, len(text))], "'\n"); strings.HasSuffix(before, "'") && end >= 0 && text[start+end] == '\'' {
		s.examined = start + end
		return text[start : start+end]
	}
	return s.valueAt(text, start)
}

// guessPassword is told whether the password is joined to its user or its option.
func (s *scan) guessPassword(start int, password string, joined bool) {
	if isLiteral(password) && password[0] != '$' {
		s.guess(loginName, start, password)
		s.spans[len(s.spans)-1].inert = joined && !strings.ContainsAny(password, " \t&|;<>()$`\"\\*?")
	}
}
