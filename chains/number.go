package chains

import (
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// parseFinite refuses "NaN" and "Inf", which are words to a person.
func parseFinite(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, false
	}
	return number, true
}

func narrow(number json.Number) any {
	if whole, err := strconv.Atoi(string(number)); err == nil {
		return whole
	}
	float, ok := parseFinite(string(number))
	if ok && parseDecimal(string(number)) == parseDecimal(strconv.FormatFloat(float, 'e', -1, 64)) {
		return float
	}
	return number
}

// A decimal is sign × 0.digits × 10^exponent, with no zero at either end of
// its digits, so that each number has one form.
type decimal struct {
	sign     int
	digits   string
	exponent int
}

// parseDecimal reads a valid JSON number.
func parseDecimal(text string) decimal {
	sign := 1
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		sign, text = -1, rest
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	if significant == "" {
		return decimal{}
	}
	exponent, _ := strconv.ParseInt(power, 10, 30) // 0 when absent, clamped when absurd
	return decimal{sign, strings.TrimRight(significant, "0"), int(exponent) + len(significant) - len(fraction)}
}

// compareNumbers orders two numbers of any types by their exact decimal
// values. It reports false if either is no number.
func compareNumbers(a, b any) (order int, ok bool) {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, ok := decimalOf(a)
	if !ok {
		return 0, false
	}
	y, ok := decimalOf(b)
	if !ok {
		return 0, false
	}
	size := cmp.Or(cmp.Compare(x.exponent, y.exponent), cmp.Compare(x.digits, y.digits))
	return cmp.Or(cmp.Compare(x.sign, y.sign), x.sign*size), true
}

func decimalOf(value any) (decimal, bool) {
	if number, ok := value.(json.Number); ok {
		return parseDecimal(string(number)), true
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return parseDecimal(strconv.FormatInt(v.Int(), 10)), true
	case v.CanUint():
		return parseDecimal(strconv.FormatUint(v.Uint(), 10)), true
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return parseDecimal(strconv.FormatFloat(v.Float(), 'e', -1, 64)), true
	}
	return decimal{}, false
}
