package chains

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/catena/catena/chains/internal/shellline"
)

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
func shellQuote(value any) string { return shellline.SingleQuoted(Text(value)) }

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
