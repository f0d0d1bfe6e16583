package redact

import (
	"slices"
	"strings"
)

const bearer = "Bearer "

var bearerAnchor = anchorOf(bearer)

var schemes = []string{"bearer", "basic", "token", "bot", "apikey", "api-key", "key", "oauth", "negotiate", "ssws"}

// isCredentialHeader knows the standard names, and the likes of X-Api-Key and Private-Token.
func isCredentialHeader(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "x-") {
		return IsSecretName(name) || strings.HasSuffix(name, "-key") && !isPlainKey(wordsOf(name))
	}
	return name == "apikey" || slices.ContainsFunc([]string{"authorization", "cookie", "api-key", "subscription-key", "-token"},
		func(end string) bool { return strings.HasSuffix(name, end) })
}

// nameBefore gives the name that a text ends with, and whether it is in quotes.
func nameBefore(text string) (name string, quoted bool) {
	const longest = 64
	end := len(text)
	for end > 0 && len(text)-end < longest && strings.IndexByte(` "'\`, text[end-1]) >= 0 {
		end--
	}
	start := end
	for start > 0 && end-start < longest && isNameByte(text[start-1]) {
		start--
	}
	if start > 0 && start < end && text[start-1] == '\\' { // the letter belongs to an escape, such as \n
		start++
	}
	return text[start:end], strings.ContainsAny(text[end:], `"'`)
}

// addHeader looks for a credential after a colon, or after "Bearer ". Source code
// is full of these names, so what follows counts only if it is not an expression,
// a variable or a placeholder.
func (s *scan) addHeader(text string, at int) {
	if strings.HasSuffix(text[:at], bearer) {
		s.lastHeader = max(s.lastHeader, at)
		if value := s.valueAt(text, at); looksRandom(value) && isLiteral(value) {
			s.guess("Authorization", at, value)
		}
		return
	}
	if text[at-1] != ':' || !mayEndHeaderName(text[:at-1]) {
		return
	}
	name, nameQuoted := nameBefore(text[:at-1])
	if !isCredentialHeader(name) {
		return
	}
	s.lastHeader = at
	start := skip(text, at, ` "'\[`+"`")
	valueQuoted := strings.ContainsAny(text[at:start], `"'`+"`")
	if strings.HasSuffix(strings.ToLower(name), "cookie") {
		s.addCookies(text, start, name)
		return
	}
	value := s.valueAt(text, start)
	hasScheme := slices.Contains(schemes, strings.ToLower(value))
	if hasScheme {
		start = skip(text, start+len(value), " ")
		value = s.valueAt(text, start)
	}
	isHeaderLine := !nameQuoted && strings.Contains(name, "-")
	isText := hasScheme || valueQuoted || isHeaderLine || !nameQuoted && looksRandom(value)
	rest := text[start+len(value):]
	if isText && isLiteral(value) && !strings.HasPrefix(rest, "(") && !isOrdinary(name, value, rest, hasScheme) {
		s.guess(name, start, value)
	}
}

// mayEndHeaderName passes over most colons at the cost of a few comparisons.
func mayEndHeaderName(text string) bool {
	const shortestEnding = 3
	text = strings.TrimRight(text[max(len(text)-16, 0):], ` "'\`)
	if len(text) < shortestEnding {
		return false
	}
	ending := text[len(text)-shortestEnding:]
	return slices.ContainsFunc([]string{"ion", "kie", "key", "ken", "ret", "uth", "ord", "ial", "als"},
		func(known string) bool { return strings.EqualFold(ending, known) })
}

// addCookies takes the values in "a=1; b=2".
func (s *scan) addCookies(text string, start int, header string) {
	isSet := strings.EqualFold(header, "set-cookie")
	for {
		pair := s.valueAt(text, start)
		name, value, isPair := strings.Cut(pair, "=")
		if !isPair && !isSet {
			return
		}
		isAttribute := slices.Contains([]string{"domain", "path", "expires", "max-age", "samesite"}, strings.ToLower(name))
		if !isAttribute && isLiteral(value) {
			s.guess(header, start+len(name)+1, value)
		}
		start += len(pair)
		if isSet {
			start = s.endOfAttribute(text, start)
		}
		if !strings.HasPrefix(text[start:], ";") && (!isSet || !strings.HasPrefix(text[start:], ",")) {
			return
		}
		start = skip(text, start+1, " ")
	}
}

// endOfAttribute passes over the rest of a date such as "21 Oct 2026 07:28:00 GMT". Several
// Set-Cookie headers are joined by commas, so a further cookie may follow it.
func (s *scan) endOfAttribute(text string, start int) int {
	end := skip(text, start, " :"+digits+"JanFebMarAprMayJunJulAugSepOctNovDecGMT")
	s.examined = max(s.examined, end)
	return end
}

func (s *scan) guess(header string, start int, value string) {
	s.spans = append(s.spans, span{start: start, end: start + len(value), secret: Secret{Name: header, Value: value}, guessed: true})
}

func skip(text string, at int, set string) int {
	for at < len(text) && strings.IndexByte(set, text[at]) >= 0 {
		at++
	}
	return at
}

// valueAt gives the word at a place, without the full stop of its sentence.
func (s *scan) valueAt(text string, start int) string {
	end := start
	for end < len(text) && text[end] > ' ' && text[end] <= '~' && strings.IndexByte(`"'\,;()[]<>{}$`+"`", text[end]) < 0 {
		end++
	}
	s.examined = end
	return strings.TrimRight(text[start:end], ".")
}

// isLiteral tells a credential from what stands for one in code and in manuals.
func isLiteral(value string) bool {
	isVariable := strings.Contains(value, "_") && value == strings.ToUpper(value) && !strings.ContainsAny(value, digits)
	return len(value) >= shortestSecret && !isVariable && strings.IndexByte("%#@", value[0]) < 0 &&
		!strings.HasPrefix(value, markName) && !isPlaceholder(value) && !isWord(value)
}

// InHeaders lists the credentials in the headers that a text holds.
func InHeaders(text string) (secrets []Secret) {
	for _, s := range merged(headersOnly.scan(text).spans) {
		secrets = append(secrets, s.secret)
	}
	return secrets
}

var headersOnly = New()
