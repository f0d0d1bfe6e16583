package redact

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/catena/catena/engine/internal/plainjson"
)

// A form is one way in which a secret may be spelt.
type form struct {
	text   string
	secret Secret
}

func formsOf(secret Secret) []string {
	value := secret.Value
	if secret.Word {
		return []string{value}
	}
	forms := base64Forms(value)
	if strings.ContainsFunc(value, func(r rune) bool { return r > '~' || !isAlphanumeric(byte(r)) }) {
		forms = append(forms, escapedForms(value)...)
	}
	forms = append(forms, value)
	if looksRandom(value) { // a chain may have changed its case
		forms = append(forms, strings.ToUpper(value), strings.ToLower(value))
	}
	for _, text := range forms { // a result is JSON around whatever a command printed
		if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
			forms = append(forms, inJSON(text))
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func escapedForms(value string) []string {
	quoted, query, markup := inJSON(value), url.QueryEscape(value), html.EscapeString(value)
	percent := strings.ReplaceAll(query, "+", "%20")
	return []string{
		quoted, inASCII(quoted), strings.ReplaceAll(quoted, "/", `\/`), jsonForHTML.Replace(quoted),
		query, percent, strings.ReplaceAll(percent, "%2F", "/"), url.PathEscape(value), url.User(value).String(),
		markup, namedEntities.Replace(markup), strings.ReplaceAll(markup, "&#34;", "&quot;"),
		strings.ReplaceAll(value, "'", `'\''`), markdownEscapes.Replace(value),
	}
}

var (
	jsonForHTML     = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)
	namedEntities   = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;")
	markdownEscapes = strings.NewReplacer("_", `\_`, "*", `\*`)
)

func inJSON(text string) string {
	quoted, _ := plainjson.Marshal(text) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}

// inASCII escapes the rest of a JSON string, as Python does.
func inASCII(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= '~' {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// base64Forms gives what a value becomes inside a longer Base64 text, for each
// of the three places in a group at which it may start. The characters at its
// ends, which depend on its neighbours, are left out.
func base64Forms(value string) (forms []string) {
	const shortestTelling = 9
	for offset, shared := range []int{0, 2, 3} {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		if own := encoded[shared : (offset+len(value))*8/6]; len(own) >= shortestTelling {
			forms = append(forms, own)
		}
	}
	return forms
}

// matchFrom reports whether the form stands at start, whole or up to where the text was cut.
func (f form) matchFrom(text string, start int) (end int, found bool) {
	// Keys of one kind start alike, so a part counts only beside a cut, or if it is long.
	const atTheEnd, anywhere = 16, 80
	length := 0
	for length < len(f.text) && start+length < len(text) && text[start+length] == f.text[length] {
		length++
	}
	end = start + length
	before, after := text[:start], text[end:]
	switch {
	case f.secret.Word:
		return end, length == len(f.text) && isAssigned(before, after)
	case length < len(f.text):
		return end, startsWithCut(after) || after == "" && length >= atTheEnd || length >= anywhere
	case isNumber(f.text):
		return end, !isNumber(before[max(start-1, 0):]) && !isNumber(after[:min(1, len(after))])
	}
	return end, true
}

// restBefore reports whether what a cut has left of the form's end stands before end.
func (f form) restBefore(text string, end int) (start int, found bool) {
	start = end
	for left := len(f.text); left > 0 && start > 0 && text[start-1] == f.text[left-1]; left-- {
		start--
	}
	return start, !f.secret.Word && endsWithCut(text[:start])
}

// The tools say where they cut a text with an ellipsis, or with a line such as "[truncated: …]".
const (
	ellipsis  = "…"
	cutNotice = "[truncated"
)

// lineBreaks are a line's end as it is, and in JSON.
var lineBreaks = []string{"\n", `\n`}

func startsWithCut(text string) bool {
	for _, lineBreak := range lineBreaks {
		if notice, found := strings.CutPrefix(text, lineBreak); found {
			return strings.EqualFold(notice[:min(len(notice), len(cutNotice))], cutNotice)
		}
	}
	return strings.HasPrefix(text, ellipsis)
}

func endsWithCut(text string) bool {
	const longestNotice = 160
	for _, lineBreak := range lineBreaks {
		if notice, found := strings.CutSuffix(text, "]"+lineBreak); found {
			notice = notice[max(len(notice)-longestNotice, 0):]
			return strings.HasPrefix(strings.ToLower(notice[max(strings.LastIndexByte(notice, '['), 0):]), cutNotice)
		}
	}
	return strings.HasSuffix(text, ellipsis)
}

// isAssigned reports whether a word between two texts is a URL's password, or is given to a secret's name.
func isAssigned(before, after string) bool {
	if strings.HasSuffix(before, ":") && strings.HasPrefix(after, "@") {
		return true
	}
	before = strings.TrimRight(before, ` "'\`)
	if !strings.HasSuffix(before, "=") && !strings.HasSuffix(before, ":") || after != "" && isNameByte(after[0]) {
		return false
	}
	name, _ := nameBefore(before[:len(before)-1])
	return IsSecretName(name)
}
