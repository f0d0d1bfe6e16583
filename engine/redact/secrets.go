package redact

import (
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// shortestSecret keeps values such as "true" and "1" from being hidden everywhere.
const shortestSecret = 8

// A Secret is a value to hide, and the name that its mark shows.
type Secret struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Word marks a value that is also an ordinary word. It is hidden only as a
	// URL's password, and where it is given to a secret's name.
	Word bool `json:"word,omitempty"`
}

// Environment lists the secrets in this process's variables.
func Environment() (secrets []Secret) {
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(entry, "=")
		secrets = append(secrets, InVariable(name, value)...)
	}
	return secrets
}

// InAssignments lists the secrets that a text gives to variables in capitals, as a .env file or a shell line does.
func InAssignments(text string) (secrets []Secret) {
	for _, found := range shellAssignment().FindAllStringSubmatch(text, -1) {
		name, value := found[1], found[2]+found[3]+found[4]
		secrets = append(secrets, InVariable(name, value)...)
	}
	return secrets
}

var shellAssignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b([A-Z][A-Z0-9_]*)=(?:"([^"]*)"|'([^']*)'|([^\s$]\S*))`)
})

// InVariables lists the secrets in a chain's variables, however deep.
func InVariables(vars map[string]any) []Secret { return inValue("", vars) }

func inValue(name string, value any) (secrets []Secret) {
	switch v := value.(type) {
	case string:
		return InVariable(name, v)
	case json.Number:
		return InVariable(name, v.String())
	case int:
		return InVariable(name, strconv.Itoa(v))
	case []any:
		for _, item := range v {
			secrets = append(secrets, inValue(name, item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if text, isText := v[key].(string); isText && looksRandom(text) && IsSecretName(name) {
				secrets = append(secrets, Credential(name, text)...)
			}
			secrets = append(secrets, inValue(key, v[key])...)
		}
	}
	return secrets
}

// InVariable lists the secrets in one variable: its value if it is named like a
// secret, and under any name the password of a URL or a connection string.
func InVariable(name, value string) []Secret {
	const longestAddress = 2 << 10
	if value = strings.TrimSpace(value); len(value) < shortestSecret {
		return nil
	}
	var secrets []Secret
	if len(value) <= longestAddress && !strings.Contains(value, "\n") {
		secrets = slices.Concat(inURL(name, value), inSettings(name, value))
	}
	isCount := isNumber(value) && slices.Contains(wordsOf(name), "tokens")
	if (IsSecretName(name) || looksRandom(value) && mayBeSecretName(name)) && !isPath(value) && !isCount && !isSetting(name, value) {
		secrets = append(secrets, Credential(name, value)...)
	}
	return secrets
}

// isSetting holds where the name says secret, and the value shows that it only tells
// where one is kept: a region, an ARN, or the bare address of a server.
func isSetting(name, value string) bool {
	if cloudPlace().MatchString(value) {
		return true
	}
	const shortestToken = 16
	mayBeToken := func(segment string) bool { return len(segment) >= shortestToken }
	address, err := url.Parse(value)
	isAddress := err == nil && address.Host != "" && address.User == nil && address.RawQuery == "" && address.Fragment == ""
	return isAddress && !slices.Contains(wordsOf(name), "webhook") && !slices.ContainsFunc(strings.Split(address.Path, "/"), mayBeToken)
}

var cloudPlace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(arn:aws[\w-]*:\S+|[a-z]{2,12}(-gov)?-(north|south|east|west|central)+-?\d[a-z]?|projects/[\w-]+/secrets/[\w/-]+)$`)
})

// Credential gives what to hide of a value that is meant as a secret: nothing
// of a placeholder, and of a compound value also the parts that may turn up alone.
func Credential(name, value string) []Secret {
	if value = strings.TrimSpace(value); len(value) < shortestSecret || isPlaceholder(value) {
		return nil
	}
	if _, isMarked := FindMark(value); isMarked {
		return nil
	}
	if scheme, rest, found := strings.Cut(value, " "); found && slices.Contains(schemes, strings.ToLower(scheme)) && isLiteral(rest) {
		value = rest
	}
	secrets := []Secret{{Name: name, Value: value, Word: isWord(value)}}
	var fields map[string]any
	if strings.HasPrefix(value, "{") && json.Unmarshal([]byte(value), &fields) == nil {
		return append(secrets, InVariables(fields)...)
	}
	for _, part := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("\r\n ,;:", r) }) {
		if part != value && looksRandom(part) {
			secrets = append(secrets, Secret{Name: name, Value: part})
		}
	}
	return secrets
}

// inURL takes the address apart itself, since real passwords break the rules of URLs.
func inURL(name, value string) []Secret {
	_, rest, isURL := strings.Cut(value, "://")
	rest, _, _ = strings.Cut(rest, " ")
	end := strings.LastIndexByte(rest, '@')
	if !isURL || end < 0 {
		return nil
	}
	user, password, hasPassword := strings.Cut(rest[:end], ":")
	port, _, hasPath := strings.Cut(password, "/")
	switch {
	case strings.Contains(user, "/"), hasPath && isNumber(port): // the "@" is in the path
		return nil
	case !hasPassword && looksRandom(user):
		password = user
	}
	secrets := Credential(name, password)
	if plain, err := url.PathUnescape(password); err == nil && plain != password {
		secrets = append(secrets, Credential(name, plain)...)
	}
	return secrets
}

// inSettings looks through "Server=db;Password=…" and a URL's query.
func inSettings(name, value string) (secrets []Secret) {
	for setting := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" ;&?,", r) }) {
		key, given, _ := strings.Cut(setting, "=")
		given = strings.Trim(given, `"'`)
		if len(given) >= shortestSecret && (IsSecretName(key) || strings.EqualFold(key, "pwd")) && !isPath(given) {
			secrets = append(secrets, Credential(name, given)...)
		}
	}
	return secrets
}
