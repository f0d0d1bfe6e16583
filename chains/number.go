package chains

import (
	"math"
	"strconv"
)

// parseFinite refuses "NaN" and "Inf", which are words to a person.
func parseFinite(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, false
	}
	return number, true
}
