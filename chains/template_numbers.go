package chains

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	exact "github.com/shopspring/decimal"
)

var (
	errTemplateDigits = errors.New("the number has more than the limit of 1,000 digits")
	errZeroDivisor    = errors.New("the divisor is zero")
)

// A numberStep is a step of arithmetic.
type numberStep func(a, b exact.Decimal) (exact.Decimal, error)

// total makes a step of an operation that cannot fail.
func total(f func(a, b exact.Decimal) exact.Decimal) numberStep {
	return func(a, b exact.Decimal) (exact.Decimal, error) { return f(a, b), nil }
}

// numberFunction gives Sprig's arithmetic in exact decimals, or nil. Sprig's
// own drops fractions, wraps around, and takes what is no number for 0.
func (r *renderer) numberFunction(name string) any {
	switch name {
	case "add", "addf":
		return func(values ...any) (any, error) { return fold(total(exact.Decimal.Add))(0, values...) }
	case "add1", "add1f":
		return func(value any) (any, error) { return fold(total(exact.Decimal.Add))(1, value) }
	case "sub", "subf":
		return fold(total(exact.Decimal.Sub))
	case "mul", "mulf":
		return fold(total(exact.Decimal.Mul))
	case "div":
		return fold(wholeQuotient)
	case "divf":
		return fold(quotient)
	case "mod":
		return fold(remainder)
	case "max", "maxf":
		return fold(total(func(a, b exact.Decimal) exact.Decimal { return exact.Max(a, b) }))
	case "min", "minf":
		return fold(total(func(a, b exact.Decimal) exact.Decimal { return exact.Min(a, b) }))
	case "floor":
		return conversion(exact.Decimal.Floor)
	case "ceil":
		return conversion(exact.Decimal.Ceil)
	case "int", "int64", "atoi":
		return conversion(func(n exact.Decimal) exact.Decimal { return n.Truncate(0) })
	case "float64":
		return conversion(exact.Decimal.Copy)
	case "round":
		return roundTo
	case "toDecimal":
		return func(octal any) (int64, error) { return strconv.ParseInt(describeOrText(octal), 8, 64) }
	}
	return nil
}

func isArithmetic(name string) bool { return new(renderer).numberFunction(name) != nil }

// describeOrText gives a scalar's text, and spends nothing on that of a list or an object.
func describeOrText(value any) string {
	if lengthOf(value) > 0 {
		return describeValue(value)
	}
	return Text(value)
}

// exactNumber reads a number, or text that holds one and nothing else.
func exactNumber(value any) (exact.Decimal, error) {
	if truth, ok := value.(bool); ok {
		if truth {
			return exact.NewFromInt(1), nil
		}
		return exact.Zero, nil
	}
	if v := reflect.ValueOf(value); v.CanInt() { // a month too, whose text is its name
		return exact.NewFromInt(v.Int()), nil
	}
	text := strings.TrimSpace(describeOrText(value))
	if len(text) > 2*maxNumberLength {
		return exact.Zero, fmt.Errorf("%s is not a number within the limit of 1,000 digits", describeValue(value))
	}
	number, err := exact.NewFromString(text)
	if err != nil {
		return exact.Zero, fmt.Errorf("%s is not a number", describeValue(value))
	}
	if magnitude(number) > maxNumberLength || number.Exponent() < -maxNumberLength {
		return exact.Zero, errTemplateDigits
	}
	return number, nil
}

// magnitude is the number of digits before the point, or minus that of the zeros after it.
func magnitude(n exact.Decimal) int { return n.NumDigits() + int(n.Exponent()) }

func isNumber(value any) bool {
	_, isText := value.(json.Number)
	v := reflect.ValueOf(value)
	return isText || v.CanInt() || v.CanUint() || v.CanFloat()
}

// smallWhole gives a number that is whole and fits an int.
func smallWhole(value any) (int, bool) {
	whole, ok := canonical(value).(int)
	return whole, ok
}

func numberValue(n exact.Decimal) any {
	if whole := n.Coefficient(); n.Exponent() == 0 && whole.IsInt64() {
		return whole.Int64()
	}
	return narrow(json.Number(n.String()))
}

func fold(step numberStep) func(first any, rest ...any) (any, error) {
	return func(first any, rest ...any) (any, error) {
		result, err := exactNumber(first)
		if err != nil {
			return nil, err
		}
		for _, value := range rest {
			operand, err := exactNumber(value)
			if err != nil {
				return nil, err
			}
			if result, err = step(result, operand); err != nil {
				return nil, err
			}
			if magnitude(result) > maxNumberLength {
				return nil, errTemplateDigits
			}
			// Each product has more places than the last, so that a loop of interest would pass any limit.
			if result.Exponent() < -maxNumberLength {
				result = result.Round(maxNumberLength)
			}
		}
		return numberValue(result), nil
	}
}

func conversion(convert func(exact.Decimal) exact.Decimal) func(any) (any, error) {
	return func(value any) (any, error) {
		number, err := exactNumber(value)
		return numberValue(convert(number)), err
	}
}

func wholeQuotient(a, b exact.Decimal) (exact.Decimal, error) {
	if !a.IsInteger() || !b.IsInteger() {
		return a, errors.New("it takes whole numbers and drops the remainder; use divf")
	}
	if b.IsZero() {
		return a, errZeroDivisor
	}
	whole, _ := a.QuoRem(b, 0)
	return whole, nil
}

// quotient is exact if the division ends soon. Otherwise it has 16 places, and more if it is small.
func quotient(a, b exact.Decimal) (exact.Decimal, error) {
	if b.IsZero() {
		return a, errZeroDivisor
	}
	places := 16 + max(0, -int(a.Exponent()), magnitude(b)-magnitude(a))
	result := a.DivRound(b, int32(places))
	if result.Mul(b).Equal(a) {
		return result, nil
	}
	return a.DivRound(b, int32(16+max(0, magnitude(b)-magnitude(a)))), nil
}

func remainder(a, b exact.Decimal) (exact.Decimal, error) {
	if b.IsZero() {
		return a, errZeroDivisor
	}
	return a.Mod(b), nil
}

// roundTo rounds away from zero at a half, or at the fraction that is given.
func roundTo(value any, places int, from ...any) (any, error) {
	number, err := exactNumber(value)
	if err != nil {
		return nil, err
	}
	if places > maxNumberLength || places < -maxNumberLength {
		return nil, errTemplateDigits
	}
	if len(from) == 0 {
		return numberValue(number.Round(int32(places))), nil
	}
	threshold, err := exactNumber(from[0])
	if err != nil {
		return nil, err
	}
	down := number.RoundDown(int32(places))
	if number.Sub(down).Abs().Shift(int32(places)).LessThan(threshold) {
		return numberValue(down), nil
	}
	return numberValue(number.RoundUp(int32(places))), nil
}
