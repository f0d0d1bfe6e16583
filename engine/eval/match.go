package eval

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
)

// Align gives the part of an output that is held against the expected value. A text is read as JSON if
// an object or a list is expected, and a list of one item stands for the item if no list is, as a batch chain's does.
func Align(expected, output any) any {
	_, wantsList := expected.([]any)
	_, wantsObject := expected.(map[string]any)
	if text, isText := output.(string); isText && (wantsList || wantsObject) {
		if value, err := chains.DecodeJSON([]byte(text)); err == nil {
			output = value
		}
	}
	if items, isList := output.([]any); isList && len(items) == 1 && !wantsList {
		return items[0]
	}
	return output
}

// differences says where a value is not what was expected. Of an object, only the expected fields count.
func differences(path string, expected, actual any) (found []string) {
	switch want := expected.(type) {
	case map[string]any:
		if object, ok := actual.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(want)) {
				found = append(found, differences(path+"."+key, want[key], object[key])...)
			}
			return found
		}
	case []any:
		if items, ok := actual.([]any); ok && len(items) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), want[i], items[i])...)
			}
			return found
		}
	default:
		if sameScalar(expected, actual) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %s, not %s", path, brief(actual), brief(expected))}
}

// sameScalar goes by the text, since a spreadsheet has no types: its "5.0" is the number 5, and its "TRUE" is true.
// Two strings must have the same letters, though: "007" is not "7".
func sameScalar(expected, actual any) bool {
	a, b := asRead(expected), asRead(actual)
	_, textA := expected.(string)
	_, textB := actual.(string)
	_, boolA := expected.(bool)
	_, boolB := actual.(bool)
	switch {
	case a == b || textA && textB:
		return a == b
	case boolA || boolB:
		return strings.EqualFold(a, b)
	}
	const exactDigits = 256 // bits, which keep long ids apart
	x, _, errA := big.ParseFloat(a, 10, exactDigits, big.ToNearestEven)
	y, _, errB := big.ParseFloat(b, 10, exactDigits, big.ToNearestEven)
	return errA == nil && errB == nil && x.Cmp(y) == 0
}

// asRead gives a value's text without what a reader cannot see.
func asRead(value any) string {
	return strings.TrimSpace(strings.ReplaceAll(chains.Text(value), "\u00a0", " "))
}

// brief shows a value in a message.
func brief(value any) string {
	const most = 200
	text := chains.Text(value)
	if letters := []rune(text); len(letters) > most {
		text = string(letters[:most]) + "…"
	}
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return fmt.Sprintf("%q", text)
	}
	return text
}
