package chains

import "strings"

// ReadNumber finds the number in a model's reply. Spaces and quote marks are
// dropped; then it is the whole text, or else the first decimal in it.
func ReadNumber(text string) (float64, bool) {
	text = strings.Map(func(r rune) rune {
		if r == ' ' || r == '"' || r == '\'' {
			return -1
		}
		return r
	}, strings.TrimSpace(text))
	if number, ok := parseFinite(text); ok {
		return number, true
	}
	start := strings.IndexAny(text, digits)
	if start < 0 {
		return 0, false
	}
	end := skipDigits(text, start)
	if start > 0 && text[start-1] == '.' && (start == 1 || !isWordByte(text[start-2]) && text[start-2] != '.') {
		start-- // ".5", but not the full stop of "Done. 5"
	} else if strings.HasPrefix(text[end:], ".") {
		end = skipDigits(text, end+1)
	}
	if start > 0 && text[start-1] == '-' {
		start--
	}
	return parseFinite(text[start:end])
}

const digits = "0123456789"

func skipDigits(text string, from int) int {
	return len(text) - len(strings.TrimLeft(text[from:], digits))
}
