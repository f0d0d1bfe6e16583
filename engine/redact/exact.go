package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/engine/internal/plainjson"
)

// An Exact hides values that were declared to be secret. Where a [Redactor] spares
// what is short or a plain word, it hides them wherever they stand.
type Exact struct {
	long     *Redactor // which also finds what a cut has left
	replacer *strings.Replacer
}

// NewExact returns what hides the secrets, none of which may be empty.
func NewExact(secrets ...Secret) *Exact {
	x := &Exact{long: Only()}
	var forms []form
	for _, secret := range secrets {
		x.long.Add(secret)
		x.long.Add(partsOf(secret)...)
		forms = append(forms, form{Mark(secret.Name), secret}) // a value such as "secret" must leave marks whole
		for _, text := range exactForms(secret) {
			forms = append(forms, form{text, secret})
		}
	}
	slices.SortStableFunc(forms, func(a, b form) int { return cmp.Compare(len(b.text), len(a.text)) })
	var pairs []string
	for _, f := range forms {
		pairs = append(pairs, f.text, Mark(f.secret.Name))
	}
	x.replacer = strings.NewReplacer(pairs...)
	return x
}

// partsOf gives the pieces of a secret that may turn up alone, such as a webhook's path.
func partsOf(secret Secret) []Secret {
	parts := slices.Concat(Credential(secret.Name, secret.Value), InVariable(secret.Name, secret.Value))
	if address, err := url.Parse(secret.Value); err == nil && address.Host != "" && len(address.RequestURI()) >= 2*shortestSecret {
		parts = append(parts, Secret{Name: secret.Name, Value: address.RequestURI()})
	}
	return parts
}

func exactForms(secret Secret) []string {
	const shortestEncoded = 3
	value, quoted := secret.Value, strconv.Quote(secret.Value)
	forms := append(formsOf(secret), quoted[1:len(quoted)-1], inDoubleQuotes.Replace(value))
	if len(value) >= shortestEncoded {
		encode := base64.StdEncoding.EncodeToString
		forms = append(forms, encode([]byte(value)), encode([]byte(value+"\n")), hex.EncodeToString([]byte(value)))
	}
	return forms
}

var inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

// Text returns the text with a mark in place of each secret.
func (x *Exact) Text(text string) string { return x.replacer.Replace(x.long.Text(text)) }

// JSON is [Exact.Text] for each string and number of a JSON text, which stays valid and keeps its order.
func (x *Exact) JSON(text string) string {
	var out strings.Builder
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	copied := 0
	for from := 0; ; from = int(decoder.InputOffset()) {
		token, err := decoder.Token()
		if err != nil {
			return out.String() + text[copied:from] + x.Text(text[from:])
		}
		plain, _ := token.(string)
		if number, isNumber := token.(json.Number); isNumber {
			plain = number.String()
		}
		if hidden := x.Text(plain); hidden != plain {
			start := len(text) - len(strings.TrimLeft(text[from:], " \t\r\n,:"))
			encoded, _ := plainjson.Marshal(hidden) // a string always encodes
			out.WriteString(text[copied:start])
			out.Write(encoded)
			copied = int(decoder.InputOffset())
		}
	}
}

// MayBeChance reports a value that a text could hold without meaning the secret.
func MayBeChance(value string) bool { return len(value) < shortestSecret || isWord(value) }
