package chains

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"reflect"
	"strings"

	"github.com/expr-lang/expr/vm/runtime"
)

// Arithmetic is done on the decimal numbers that were written, so 0.1 + 0.2 is
// 0.3 and a sum past 64 bits has all its digits. Only a fraction is ever
// rounded: to a float64, unless that would cost digits that an operand had or
// digits before the point. Once rounded it is computed with as a float64, in
// which 1 / 3 * 3 is 1 again.

const (
	// floatDigits is how many significant digits always survive in a float64.
	floatDigits = 15
	// exactCost is the operations that one exact calculation counts for.
	exactCost = 20
)

var errOverflow = errors.New("the result is longer than the limit of 1,000 digits")

var libraryOperators = map[string]func(a, b any) any{
	"+": runtime.Add, "-": runtime.Subtract, "*": runtime.Multiply,
	"/":  func(a, b any) any { return runtime.Divide(a, b) },
	"%":  func(a, b any) any { return runtime.Modulo(a, b) },
	"**": func(a, b any) any { return runtime.Exponent(a, b) },
}

var exactOperators = map[string]func(z, x, y *big.Rat) *big.Rat{
	"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul, "/": (*big.Rat).Quo,
}

func arithmetic(operator string) operation {
	return func(e *evaluation, args []any) any { return e.calculate(operator, args[0], args[1]) }
}

func (e *evaluation) calculate(operator string, a, b any) any {
	if result, ok := calculateSmall(operator, a, b); ok {
		return result
	}
	e.spend(exactCost)
	x, y := exactly(a), exactly(b)
	switch {
	case x == nil || y == nil: // a time, a duration, an infinity, or a mistake
	case operator == "%" && x.IsInt() && y.IsInt():
		if y.Sign() == 0 {
			panic("integer divide by zero")
		}
		return wholeValue(new(big.Int).Rem(x.Num(), y.Num()))
	case operator == "**":
		return power(x, y)
	case operator == "%" || operator == "/" && y.Sign() == 0:
	case (isRounded(a) || isRounded(b)) && isSmall(x) && isSmall(y):
	default:
		return ratioValue(exactOperators[operator](new(big.Rat), x, y), isLongNumber(canonical(a)) || isLongNumber(canonical(b)))
	}
	return libraryOperators[operator](approximate(a), approximate(b))
}

// calculateSmall takes the common case: whole numbers too small to overflow.
func calculateSmall(operator string, a, b any) (result any, ok bool) {
	x, xOK := a.(int)
	y, yOK := b.(int)
	bound := math.MaxInt / 2
	if operator == "*" || operator == "/" {
		bound = 1<<(bits.UintSize/2-1) - 1
	}
	if !xOK || !yOK || operator == "**" || x > bound || x < -bound || y > bound || y < -bound {
		return nil, false
	}
	return libraryOperators[operator](a, b), true
}

// exactly gives a finite number's decimal value, or nil for anything else.
func exactly(value any) *big.Rat {
	switch v := value.(type) {
	case int:
		return big.NewRat(int64(v), 1)
	case int64:
		return big.NewRat(v, 1)
	case float64, json.Number:
		text := Text(v)
		raise(checkNumber(text))
		ratio, _ := new(big.Rat).SetString(text) // nil for an infinity
		return ratio
	}
	return nil
}

func isRounded(value any) bool {
	float, ok := value.(float64)
	if !ok {
		return false
	}
	d, _ := decimalOf(float)
	return len(d.digits) > floatDigits
}

func isSmall(x *big.Rat) bool {
	float, _ := x.Float64()
	return math.Abs(float) < 1e15
}

func wholeValue(whole *big.Int) any {
	text := whole.String()
	if len(text) > maxNumberLength {
		panic(errOverflow)
	}
	return narrow(json.Number(text))
}

// ratioValue gives a result as a value. It is long if an operand had more digits than a float64.
func ratioValue(x *big.Rat, long bool) any {
	if x.IsInt() {
		return wholeValue(x.Num())
	}
	const mostPlaces = 100
	places, ends := x.FloatPrec()
	ends = ends && places <= mostPlaces
	if isSmall(x) && (!long || !ends) {
		float, _ := x.Float64()
		return float
	}
	if !ends {
		places = floatDigits
	}
	text := x.FloatString(places)
	if len(text) > maxNumberLength {
		panic(errOverflow)
	}
	return narrow(json.Number(text))
}

func power(base, exponent *big.Rat) any {
	x, _ := base.Float64()
	y, _ := exponent.Float64()
	if base.IsInt() && exponent.IsInt() && y >= 0 {
		// A bit is less than a third of a digit, so this refuses nothing that would fit.
		if float64(base.Num().BitLen()-1)*y > 4*maxNumberLength {
			panic(errOverflow)
		}
		return wholeValue(new(big.Int).Exp(base.Num(), exponent.Num(), nil))
	}
	result := math.Pow(x, y)
	if math.IsInf(result, 0) && x != 0 {
		panic("the power is too large for a number with a fraction")
	}
	return result
}

func (e *evaluation) negate(args []any) any {
	switch v := args[0].(type) {
	case json.Number:
		if positive, negative := strings.CutPrefix(string(v), "-"); negative {
			return narrow(json.Number(positive))
		}
		return narrow("-" + v)
	case int:
		return e.calculate("-", 0, v)
	}
	return runtime.Negate(args[0])
}

func (e *evaluation) abs(args []any) any {
	switch x := exactly(args[0]); {
	case x == nil:
		return libraryFunction("abs", args...)
	case x.Sign() < 0:
		return e.negate(args)
	}
	return args[0]
}

// rounding is ceil, floor, or round, which takes a half away from zero.
func rounding(name string) operation {
	return func(e *evaluation, args []any) any {
		e.spend(exactCost)
		x := exactly(args[0])
		if x == nil {
			return libraryFunction(name, args...)
		}
		whole, rest := new(big.Int).QuoRem(x.Num(), x.Denom(), new(big.Int))
		sign := rest.Sign()
		halfOrMore := rest.Lsh(rest, 1).CmpAbs(x.Denom()) >= 0
		if name == "ceil" && sign > 0 || name == "floor" && sign < 0 || name == "round" && halfOrMore {
			whole.Add(whole, big.NewInt(int64(sign)))
		}
		return wholeValue(whole)
	}
}

func (e *evaluation) toInt(args []any) any {
	e.spend(exactCost)
	switch v := args[0].(type) {
	case string:
		if len(v) > maxNumberLength {
			panic(errOverflow)
		}
		if whole, ok := new(big.Int).SetString(v, 10); ok {
			return wholeValue(whole)
		}
	case float64, json.Number:
		x := exactly(v)
		if x == nil {
			panic(fmt.Sprintf("%v is no whole number; is there a division by zero?", v))
		}
		return wholeValue(new(big.Int).Quo(x.Num(), x.Denom()))
	}
	return libraryFunction("int", args...)
}

// toFloat leaves a number that a float64 cannot hold as it is.
func (e *evaluation) toFloat(args []any) any {
	value := e.operand(args)
	if text, ok := value.(string); ok && isJSONNumber(text) {
		raise(checkNumber(text))
		value = canonical(json.Number(text))
	}
	if x := exactly(value); isLongNumber(value) || x != nil && !isSmall(x) {
		return value
	}
	return libraryFunction("float", value)
}

func isJSONNumber(text string) bool {
	return text != "" && strings.Trim(text, digits+"+-.eE") == "" && json.Valid([]byte(text))
}

func (e *evaluation) log2(args []any) any { return libraryFunction("log2", approximate(args[0])) }

func (e *evaluation) typeOf(args []any) any {
	number, ok := args[0].(json.Number)
	switch v := reflect.ValueOf(args[0]); {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return libraryFunction("type", v.Elem().Interface())
	case !ok:
		return libraryFunction("type", args...)
	case strings.ContainsAny(string(number), ".eE"):
		return "float"
	}
	return "int"
}
