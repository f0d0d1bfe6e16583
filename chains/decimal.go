package chains

import (
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// narrow gives a JSON number as an int or a float64 if that prints as the
// number was written, in plain decimal and through encoding/json alike.
// Any other, such as 0.10, 1e21 or a long id, stays the text that it is.
func narrow(number json.Number) any {
	text := string(number)
	if !strings.ContainsAny(text, ".eE") {
		if whole, err := strconv.Atoi(text); err == nil && text != "-0" {
			return whole
		}
		return number
	}
	const smallestWithoutExponent = 1e-6
	float, err := number.Float64()
	if err == nil && math.Abs(float) >= smallestWithoutExponent && strconv.FormatFloat(float, 'f', -1, 64) == text {
		return float
	}
	return number
}

// lossless gives a JSON number as an int or a float64 if that loses no digit, however it was written.
func lossless(number json.Number) any {
	if whole, err := strconv.Atoi(string(number)); err == nil {
		return whole
	}
	float, err := number.Float64()
	if err == nil && parseDecimal(string(number)) == parseDecimal(strconv.FormatFloat(float, 'e', -1, 64)) {
		return float
	}
	return number
}

// approximate gives a [json.Number] as the nearest int or float64. Other values pass through.
func approximate(value any) any {
	number, ok := value.(json.Number)
	if !ok {
		return value
	}
	if whole, ok := lossless(number).(int); ok {
		return whole
	}
	float, _ := number.Float64() // out of range gives an infinity, which still compares
	return float
}

// isLongNumber reports whether a value is a number that is kept as its text.
func isLongNumber(value any) bool {
	_, ok := value.(json.Number)
	return ok
}

// maxExactFloat is the size up to which a float64 holds every whole number.
const maxExactFloat = 1 << 53

// canonical gives equal numbers one form, so that 2, 2.0 and 2e0 are the same
// index or key: an int, else a float64, else digits. Other values pass through.
func canonical(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := strconv.Atoi(string(v)); err == nil {
			return whole
		}
		return parseDecimal(string(v)).canonical()
	case float64:
		if d, ok := decimalOf(v); ok && v == math.Trunc(v) {
			return d.canonical()
		}
	}
	return value
}

func (d decimal) canonical() any {
	if max(d.exponent, -d.exponent) > 2*maxNumberLength {
		return json.Number(d.scientific())
	}
	number := json.Number(d.String())
	if d.isWhole() {
		return narrow(number)
	}
	return lossless(number)
}

func (d decimal) isWhole() bool { return d.exponent >= len(d.digits) }

// String gives the number with no exponent.
func (d decimal) String() string {
	switch {
	case d.sign == 0:
		return "0"
	case d.isWhole():
		return d.minus() + d.digits + strings.Repeat("0", d.exponent-len(d.digits))
	case d.exponent > 0:
		return d.minus() + d.digits[:d.exponent] + "." + d.digits[d.exponent:]
	}
	return d.minus() + "0." + strings.Repeat("0", -d.exponent) + d.digits
}

func (d decimal) scientific() string {
	return d.minus() + "0." + d.digits + "e" + strconv.Itoa(d.exponent)
}

func (d decimal) minus() string {
	if d.sign < 0 {
		return "-"
	}
	return ""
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
