package lua

import (
	"errors"
	"math"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// toNumber is tonumber. The library's refuses "1e3", and a line that ends in CRLF.
func toNumber(L *glua.LState) int {
	value, base := L.CheckAny(1), L.OptInt(2, 10)
	if base < 2 || base > 36 {
		L.ArgError(2, "base out of range")
	}
	if value.Type() == glua.LTNumber && base == 10 {
		return give(L, value)
	}
	if glua.LVCanConvToString(value) {
		if number, ok := readNumber(value.String(), base); ok {
			return give(L, glua.LNumber(number))
		}
	}
	return give(L, glua.LNil)
}

func readNumber(text string, base int) (number float64, ok bool) {
	text = strings.ToLower(strings.Trim(text, " \t\r\n\v\f"))
	unsigned := strings.TrimLeft(text, "+-")
	if digits, isHex := strings.CutPrefix(unsigned, "0x"); isHex && (base == 10 || base == 16) {
		if strings.ContainsAny(digits, "+-") {
			return 0, false
		}
		text, base = strings.TrimSuffix(text, unsigned)+digits, 16
	}
	if base != 10 {
		whole, err := strconv.ParseInt(text, base, 64)
		return float64(whole), err == nil
	}
	number, err := strconv.ParseFloat(text, 64)
	isDecimal := strings.Trim(text, "0123456789+-.e") == "" // Go also reads "1_000" and "inf"
	return number, isDecimal && (err == nil || errors.Is(err, strconv.ErrRange))
}

// operandCall has [operand] read what may be a string in arithmetic. The VM would take "010" for 8.
func operandCall(written ast.Expr) ast.Expr {
	switch written.(type) {
	case *ast.NumberExpr, *ast.ArithmeticOpExpr, *ast.UnaryMinusOpExpr, *ast.UnaryLenOpExpr:
		return written
	}
	function := onLine(written.Line(), &ast.IdentExpr{Value: operandGlobal})
	return onLine(written.Line(), &ast.FuncCallExpr{Func: function, Args: []ast.Expr{written}, AdjustRet: true})
}

func operand(L *glua.LState) int { return give(L, asNumber(L.Get(1))) }

// asNumber gives the number that a string spells, and any other value as it is.
func asNumber(value glua.LValue) glua.LValue {
	if text, isString := value.(glua.LString); isString {
		if number, ok := readNumber(string(text), 10); ok {
			return glua.LNumber(number)
		}
	}
	return value
}

// logarithm takes a base, as Luau's does. Lua 5.1 would ignore it.
func logarithm(L *glua.LState) int {
	x := float64(L.CheckNumber(1))
	switch base := float64(L.OptNumber(2, math.E)); base {
	case 2:
		return give(L, glua.LNumber(math.Log2(x)))
	case 10:
		return give(L, glua.LNumber(math.Log10(x)))
	default:
		return give(L, glua.LNumber(math.Log(x)/math.Log(base)))
	}
}
