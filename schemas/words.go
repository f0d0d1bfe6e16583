package schemas

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

const maxQuotedChars = 60

// quote puts text from a file into a message, cut short if it is long.
func quote(text string) string {
	return strconv.Quote(shorten(text))
}

func shorten(text string) string {
	chars := 0
	for at := range text {
		if chars++; chars > maxQuotedChars {
			return text[:at] + "…"
		}
	}
	return text
}

func describe(n *node) string {
	switch n.kind {
	case stringNode:
		return quote(n.text)
	case arrayNode, objectNode:
		return typeNames([]string{string(n.kind)})
	}
	return shorten(string(n.literal))
}

func typeNames(types []string) string {
	var names []string
	for _, name := range types {
		switch name {
		case "null":
			continue
		case "array":
			name = "a list"
		case "object":
			name = "an object"
		case "integer":
			name = "a whole number"
		case "boolean":
			name = "true or false"
		default:
			name = "a " + name
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return list(names, "or")
}

func valueList(values []any) string {
	var texts []string
	for _, value := range values {
		if text, err := json.Marshal(value); err == nil && value != nil && value != "" {
			texts = append(texts, string(text))
		}
	}
	return list(texts, "or")
}

func quotedList(words []string, conjunction string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return list(quoted, conjunction)
}

func list(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func isJSONNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && json.Valid([]byte(text))
}
