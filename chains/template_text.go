package chains

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode/utf8"

	"github.com/catena/catena/chains/internal/shellline"
)

// text is [Text] within the limits.
func (r *renderer) text(value any) (string, error) {
	if text, ok := value.(string); ok {
		return text, nil
	}
	if lengthOf(value) > 0 {
		if _, err := r.weigh(value); err != nil {
			return "", err
		}
		value, _ = withHistoriesAsText(value)
	}
	return Text(value), nil
}

// withHistoriesAsText lets a history in a list or an object print as it does alone. It copies only what holds one.
func withHistoriesAsText(value any) (result any, changed bool) {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			if text, differs := withHistoriesAsText(item); differs {
				if !changed {
					v, changed = slices.Clone(v), true
				}
				v[i] = text
			}
		}
		return v, changed
	case map[string]any:
		for key, item := range v {
			if text, differs := withHistoriesAsText(item); differs {
				if !changed {
					v, changed = maps.Clone(v), true
				}
				v[key] = text
			}
		}
		return v, changed
	case fmt.Stringer:
		if !isNumber(v) {
			return v.String(), true
		}
	}
	return value, false
}

// textFunction gives a function that prints values or reads them, or nil.
func (r *renderer) textFunction(name string) any {
	switch name {
	case "text":
		return func(value any) (any, error) { return r.join("", []any{value}) }
	case "print":
		return r.print
	case "println":
		return r.println
	case "printf":
		return r.printf
	case "cat":
		return func(values ...any) (any, error) { return r.join(" ", values) }
	case "join":
		return r.join
	case "lines":
		return r.lines
	case "trimAll", "trimall":
		return func(characters, text string) (string, error) { return trimCharacters(text, characters, r.spend) }
	case "trunc":
		return truncate
	case "substr":
		return substring
	case "raw":
		return r.raw
	case "shellquote":
		return func(value any) (any, error) {
			return r.quote(value, shellline.ShellQuoted, func(s string) string { return shellQuote(s) })
		}
	case "quote":
		return r.quoteEach(strconv.Quote)
	case "squote":
		return r.quoteEach(func(text string) string { return "'" + text + "'" })
	case "html":
		return r.escaper(template.HTMLEscapeString)
	case "js":
		return r.escaper(template.JSEscapeString)
	case "urlquery":
		return r.escaper(url.QueryEscape)
	case "b64dec":
		return r.decoder(base64.StdEncoding.DecodeString)
	case "b32dec":
		return r.decoder(base32.StdEncoding.DecodeString)
	case "toJson":
		return r.jsonWriter("")
	case "toPrettyJson":
		return r.jsonWriter("  ")
	case "fromJson":
		return r.fromJSON
	}
	return nil
}

// print follows Go: a space goes between two values if neither is text.
func (r *renderer) print(values ...any) (any, error) {
	b := r.newText()
	for i, value := range values {
		if i > 0 && !printsAsText(value) && !printsAsText(values[i-1]) {
			b.write(" ")
		}
		b.writeValue(value)
	}
	return b.result()
}

func printsAsText(value any) bool {
	switch value.(type) {
	case nil, string, shellText:
		return true
	}
	return false
}

func (r *renderer) println(values ...any) (any, error) {
	b := r.newText()
	b.writeJoined(" ", values)
	b.write("\n")
	return b.result()
}

func (r *renderer) join(separator string, list any) (any, error) {
	b := r.newText()
	b.writeJoined(separator, listOrItem(list))
	return b.result()
}

// writeJoined follows Sprig in leaving out null.
func (b *textBuilder) writeJoined(separator string, values []any) {
	before := ""
	for _, value := range values {
		if value != nil {
			b.write(before)
			b.writeValue(value)
			before = separator
		}
	}
}

func listOrItem(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

func (r *renderer) lines(value any) ([]any, error) {
	text, err := r.text(value)
	if err != nil {
		return nil, err
	}
	if err := r.reserveItems(strings.Count(text, "\n") + 1); err != nil {
		return nil, err
	}
	return lines(text), r.spend(len(text) / bytesPerWork)
}

// truncate keeps a count of bytes, from the end if it is negative.
func truncate(count int, text string) string {
	if count < 0 {
		return substring(len(text)+count, -1, text)
	}
	return substring(0, count, text)
}

// substring counts bytes as Sprig's does, but splits no character.
func substring(start, end int, text string) string {
	if end < 0 || end > len(text) {
		end = len(text)
	}
	start = min(max(start, 0), end)
	return text[characterStart(text, start):characterStart(text, end)]
}

func (r *renderer) escaper(escape func(string) string) any {
	return func(values ...any) (string, error) {
		printed, err := r.print(values...)
		if err != nil {
			return "", err
		}
		text := Text(printed)
		if err := r.reserve(escapedSize(text)); err != nil {
			return "", err
		}
		return escape(text), nil
	}
}

func (r *renderer) decoder(decode func(string) ([]byte, error)) any {
	return func(text string) (string, error) {
		if err := r.reserve(len(text)); err != nil {
			return "", err
		}
		data, err := decode(text)
		if err == nil && !utf8.Valid(data) {
			return "", errNotText
		}
		return string(data), err
	}
}

func (r *renderer) jsonWriter(indent string) any {
	return func(value any) (string, error) {
		if isNumber(value) {
			return Text(value), nil
		}
		size, err := r.weigh(value)
		if err != nil {
			return "", err
		}
		if err := r.reserve(size.bytes); err != nil {
			return "", err
		}
		var b strings.Builder
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", indent)
		if err := encoder.Encode(value); err != nil {
			return "", err
		}
		return strings.TrimSuffix(b.String(), "\n"), nil
	}
}

// fromJSON gives a missing value for text that is not JSON, so that {{with}} can test for that.
func (r *renderer) fromJSON(text string) (any, error) {
	if err := r.reserve(2 * len(text)); err != nil {
		return nil, err
	}
	value, err := DecodeJSON([]byte(text))
	if errors.Is(err, ErrUnfitValue) {
		return nil, err
	}
	if err != nil {
		return &missing{reason: fmt.Errorf("fromJson: %s is not JSON: %w", describeValue(text), err)}, nil
	}
	size, err := r.weigh(value)
	if err != nil {
		return nil, err
	}
	return value, r.reserveItems(size.items)
}
