package redact

import (
	"slices"
	"strings"
	"unicode"
)

const digits = "0123456789"

// A vocabulary is a set of words in lower case.
type vocabulary []string

func (v vocabulary) has(word string) bool       { return slices.Contains(v, word) }
func (v vocabulary) hasAny(words []string) bool { return slices.ContainsFunc(words, v.has) }
func (v vocabulary) ends(word string) bool {
	return slices.ContainsFunc(v, func(end string) bool { return strings.HasSuffix(word, end) })
}

var (
	// These count at the end of a word too, as in PGPASSWORD.
	secretEndings = vocabulary(strings.Fields("token secret password passwd passphrase credential credentials apikey accesskey secretkey privatekey accountkey authorization"))
	secretWords   = vocabulary(strings.Fields("tokens secrets passwords creds bearer jwt cookie cookies webhook"))
	// These count only as the last of several words: DB_PASS and MYSQL_PWD, but not PWD.
	secretLastWords = vocabulary(strings.Fields("pass pwd pw pat auth"))
	secretKeys      = vocabulary(strings.Fields("api private secret access signing encryption master license auth ssh deploy app client service admin account subscription"))
	plainKeys       = vocabulary(strings.Fields("public pub publishable cache sort primary foreign partition idempotency object s3 issue project group row"))
	// After a secret's word these say something about the secret, and before it they make it no secret at all.
	aboutASecret = vocabulary(strings.Fields("file files path dir folder url uri endpoint host server domain name id arn type kind mode method provider " +
		"backend store helper command cmd sock socket env var variable field prefix pattern format policy prompt hint scope scopes audience issuer algorithm " +
		"limit count budget length size ttl timeout expiry expires expiration lifetime enabled required user username email " +
		"names ids paths urls directory filename location region zone age port project role profile namespace bucket engine mount version " +
		"hostname address addr origin realm tenant driver strategy encoding alg samesite secure httponly interval duration period validity leeway " +
		"expire maxage max min ms seconds secs minutes hours days bytes bits rounds iterations cost retries attempts threshold quota usage rate " +
		"disabled label template message subject regex class"))
	notASecret = vocabulary(strings.Fields("max min num total has use is stop eos bos pad page input output first second last"))
)

// IsSecretName reports whether a variable or a field of this name holds a secret.
func IsSecretName(name string) bool {
	words := wordsOf(name)
	for i, word := range words {
		before, after := words[:i], words[i+1:]
		named := secretEndings.ends(word) || secretWords.has(word) ||
			secretLastWords.has(word) && i > 0 && len(after) == 0 ||
			(word == "key" || word == "keys") && secretKeys.hasAny(before) && !plainKeys.hasAny(before)
		isWebhookURL := word == "webhook" && slices.Equal(after, []string{"url"})
		if isWebhookURL || named && !aboutASecret.hasAny(after) && !notASecret.hasAny(before) {
			return true
		}
	}
	return false
}

// mayBeSecretName holds for STRIPE_KEY and the like, where only the value can tell.
func mayBeSecretName(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && vocabulary{"key", "pass", "auth", "pat"}.has(words[len(words)-1]) && !isPlainKey(words)
}

func isPlainKey(words []string) bool { return plainKeys.hasAny(words) }

// wordsOf splits api_token, API-TOKEN and apiToken2 alike.
func wordsOf(name string) (words []string) {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	for word := range strings.FieldsFuncSeq(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if letters := strings.TrimRight(word, digits); len(letters) > 1 {
			word = letters
		}
		if !isNumber(word) {
			words = append(words, word)
		}
	}
	return words
}

var (
	placeholders = vocabulary(strings.Fields("password postgres changeme changeit replaceme placeholder redacted disabled required optional undefined lmstudio 12345678"))
	fillerWords  = vocabulary(strings.Fields("test dummy fake example sample local dev my api sk key token secret password no not none needed required set used"))
)

// isPlaceholder holds for what people write where there is no secret.
func isPlaceholder(value string) bool {
	words := wordsOf(value)
	switch {
	case strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">"), strings.HasPrefix(value, "${"), strings.HasPrefix(value, "{{"):
		return true
	case strings.Trim(value[strings.LastIndexAny(value, "-_")+1:], "xX*.0") == "" && !looksRandom(value):
		return true
	case strings.ContainsAny(value, digits):
		return placeholders.has(value)
	case len(words) == 0 || strings.ContainsFunc(value, func(r rune) bool { return r > '~' || r != ' ' && !isNameByte(byte(r)) }):
		return false
	}
	return placeholders.has(strings.Join(words, "")) || words[0] == "your" || isFiller(words) && vocabulary{"no", "not"}.hasAny(words)
}

func isFiller(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !fillerWords.has(word) })
}

// isWord holds for a value that ordinary text may hold by chance, such as "development" or "test-key".
func isWord(value string) bool {
	const longest, mostConsonants = 14, 4
	if len(value) > longest || strings.Trim(value[1:], "abcdefghijklmnopqrstuvwxyz-_") != "" || !unicode.IsLetter(rune(value[0])) {
		return false
	}
	words := wordsOf(value)
	if len(words) != 1 {
		return len(words) == 2 && isFiller(words)
	}
	consonants := strings.FieldsFunc(words[0], func(r rune) bool { return strings.ContainsRune("aeiouy", r) })
	return !secretEndings.ends(words[0]) && !slices.ContainsFunc(consonants, func(run string) bool { return len(run) > mostConsonants })
}

// looksRandom holds for what a machine made, and not for a name or a sentence.
func looksRandom(value string) bool {
	const shortest = 16
	hasLetters, hasDigits := strings.ContainsFunc(value, unicode.IsLetter), strings.ContainsAny(value, digits)
	return len(value) >= shortest && hasLetters && hasDigits && !strings.ContainsFunc(value, unicode.IsSpace)
}

// isPath tells the name of a file of credentials from Base64 that starts with a slash.
func isPath(value string) bool {
	if rest, absolute := strings.CutPrefix(value, "/"); absolute {
		first, _, nested := strings.Cut(rest, "/")
		return nested && (first == strings.ToLower(first) || first == "Users" || strings.Contains(rest, "."))
	}
	relative := slices.ContainsFunc([]string{"./", "../", "~/"}, func(start string) bool { return strings.HasPrefix(value, start) })
	return relative || strings.HasPrefix(value[1:], `:\`) || vocabulary{".json", ".pem", ".p12", ".txt", ".yaml", ".yml"}.ends(value)
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, digits) == "" }

func isAlphanumeric(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

func isNameByte(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' }
