package chains

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// DecodeJSON reads one JSON value. A number becomes an int when it fits, a
// float64 when that loses no digit, and a [json.Number] otherwise.
func DecodeJSON(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		if errors.Is(err, io.EOF) {
			return nil, errors.New("there is no JSON value")
		}
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the JSON value")
	}
	return narrowNumbers(value), nil
}

// narrowNumbers works in place, on a value that was just decoded.
func narrowNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		return narrow(v)
	case []any:
		for i, item := range v {
			v[i] = narrowNumbers(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = narrowNumbers(item)
		}
	}
	return value
}

// Text gives a value as text: a string as it is, a history as its last
// message, a number in plain decimal, nil as nothing, and the rest as JSON.
func Text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case fmt.Stringer:
		return v.String()
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// lines gives the lines of a value's text that are not blank.
func lines(value any) []any {
	kept := []any{}
	for line := range strings.Lines(Text(value)) {
		if strings.TrimSpace(line) != "" {
			kept = append(kept, strings.TrimRight(line, "\r\n"))
		}
	}
	return kept
}

// shellQuote makes a value's text one word of a POSIX shell line.
func shellQuote(value any) string {
	return "'" + strings.ReplaceAll(Text(value), "'", `'\''`) + "'"
}

// ParseThink maps every spelling of a thinking level to one of off, minimal,
// low, medium, high and xhigh, or to "", which leaves the choice to the model.
func ParseThink(text string) (level string, ok bool) {
	switch word := strings.ToLower(strings.TrimSpace(text)); word {
	case "", "auto":
		return "", true
	case "off", "none", "false", "no", "n", "0", "disable", "disabled":
		return "off", true
	case "on", "true", "yes", "y", "1", "enable", "enabled":
		return "high", true
	case "minimal", "low", "medium", "high", "xhigh":
		return word, true
	}
	return "", false
}
