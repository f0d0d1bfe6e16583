package chains

import "strings"

// FirstNumber guesses at the number in a text: it is the whole text without spaces and
// quote marks, or else the first decimal in it. Steps of format 1 read their tokens so.
func FirstNumber(text string) (float64, bool) {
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
