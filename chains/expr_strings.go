package chains

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/vm/runtime"
)

func (e *evaluation) add(args []any) any {
	a, aIsText := args[0].(string)
	b, bIsText := args[1].(string)
	if !aIsText || !bIsText {
		return e.calculate("+", args[0], args[1])
	}
	e.reserve(len(a)+len(b), 1)
	return a + b
}

// extend is the second + of a + b + c, after which nothing holds a + b.
func (e *evaluation) extend(args []any) any {
	if text, ok := args[0].(string); ok {
		e.built -= len(text)
	}
	return e.add(args)
}

func (e *evaluation) repeat(args []any) any {
	text, count := args[0].(string), runtime.ToInt(approximateCount(args[1]))
	if count < 0 {
		panic(fmt.Sprintf("repeat takes a count of 0 or more, not %d", count))
	}
	e.reserve(count, len(text))
	return strings.Repeat(text, count)
}

// approximateCount brings a count or a position within an int, where one far too large still is.
func approximateCount(value any) any {
	if float, ok := approximate(value).(float64); ok {
		return max(min(float, math.MaxInt32), math.MinInt32)
	}
	return approximate(value)
}

// atMost applies the optional last argument of replace and split, which is no limit if it is negative.
func atMost(count int, limit []any) int {
	if len(limit) == 0 {
		return count
	}
	limit[0] = runtime.ToInt(approximateCount(limit[0]))
	if most := limit[0].(int); most >= 0 {
		return min(count, most)
	}
	return count
}

func (e *evaluation) replace(args []any) any {
	text, old, replacement := args[0].(string), args[1].(string), args[2].(string)
	raise(checkSearch(text, old))
	count := atMost(strings.Count(text, old), args[3:])
	e.reserve(len(text)-count*len(old), 1)
	e.reserve(count, len(replacement))
	return strings.Replace(text, old, replacement, count)
}

func splitting(name string) operation {
	return func(e *evaluation, args []any) any {
		text := e.operand(args).(string)
		raise(checkSearch(text, args[1].(string)))
		e.reserveItems(atMost(strings.Count(text, args[1].(string))+1, args[2:]))
		return libraryFunction(name, args...)
	}
}

// searched gives the texts of a search, once its work is counted.
func (e *evaluation) searched(args []any) (text, sought string) {
	text, sought = e.operand(args).(string), e.operand(args[1:]).(string)
	raise(checkSearch(text, sought))
	return text, sought
}

func (e *evaluation) indexOf(args []any) any     { return strings.Index(e.searched(args)) }
func (e *evaluation) lastIndexOf(args []any) any { return strings.LastIndex(e.searched(args)) }

func (e *evaluation) contains(args []any) any {
	return args[0] != nil && args[1] != nil && strings.Contains(e.searched(args))
}

func (e *evaluation) trim(args []any) any {
	text := e.operand(args).(string)
	if len(args) == 1 {
		return strings.TrimSpace(text)
	}
	trimmed, err := trimCharacters(text, args[1].(string), e.meter.spend)
	raise(err)
	return trimmed
}

func (e *evaluation) join(args []any) any {
	if list := reflect.ValueOf(args[0]); list.Kind() == reflect.Slice {
		for i := range list.Len() {
			text, _ := list.Index(i).Interface().(string) // the library reports any other
			e.spend(1)
			e.reserve(len(text), 1)
		}
		if len(args) > 1 {
			e.reserve(list.Len(), len(args[1].(string)))
		}
	}
	return libraryFunction("join", args...)
}

// slice is x[from:to]. A text's positions are bytes, as indexOf gives them;
// one inside a character moves to its start, so that no character is split.
func (e *evaluation) slice(args []any) any {
	var from, to any = 0, math.MaxInt
	if args[1] != nil {
		from = approximateCount(args[1])
	}
	if args[2] != nil {
		to = approximateCount(args[2])
	}
	if text, ok := args[0].(string); ok {
		from, to = characterStart(text, runtime.ToInt(from)), characterStart(text, runtime.ToInt(to))
	}
	return runtime.Slice(args[0], from, to)
}

func characterStart(text string, at int) int {
	if at < 0 {
		at = max(0, at+len(text))
	}
	for 0 < at && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

func (e *evaluation) fromBase64(args []any) any {
	text := making("fromBase64")(e, args)
	if !utf8.ValidString(text.(string)) {
		panic("fromBase64 gave bytes that are not UTF-8 text")
	}
	return text
}

func (e *evaluation) matches(args []any) any {
	if args[0] == nil || args[1] == nil {
		return false
	}
	pattern, compiled := args[1].(*regexp.Regexp)
	if !compiled {
		var err error
		pattern, err = regexp.Compile(args[1].(string))
		raise(err)
		e.spend(exactCost * len(pattern.String()))
	}
	text, ok := args[0].(string)
	if !ok {
		text = string(args[0].([]byte))
	}
	// The worst case is a step for each character and each part of the pattern. x{1000} has a thousand parts.
	costPerCharacter := 1 + len(pattern.String())/16
	if strings.Contains(pattern.String(), "{") {
		costPerCharacter *= 16
	}
	if cost := len(text) * costPerCharacter; cost < 10*operationsPerPoll {
		e.spend(cost)
		return pattern.MatchString(text)
	}
	e.spend(len(text) / bytesPerOperation)
	prefix, _ := pattern.LiteralPrefix()
	return strings.Contains(text, prefix) && pattern.MatchReader(&meteredText{strings.NewReader(text), e, costPerCharacter})
}

type meteredText struct {
	text             *strings.Reader
	evaluation       *evaluation
	costPerCharacter int
}

func (m *meteredText) ReadRune() (character rune, size int, err error) {
	m.evaluation.spend(m.costPerCharacter)
	return m.text.ReadRune()
}

// writable reserves room for a value's JSON, and gives the value in a form that encoding/json takes.
func (e *evaluation) writable(value any, indented bool) any {
	size := e.measure(value, indented)
	e.reserve(size.bytes, 1)
	if size.hasOtherKeys {
		var err error
		value, err = plain(value)
		raise(err)
	}
	return value
}

func (e *evaluation) text(args []any) any {
	value := addressed(args[0])
	if kind := reflect.ValueOf(value).Kind(); kind == reflect.Slice || kind == reflect.Map {
		value = e.writable(value, false)
	}
	return e.operand([]any{Text(value)})
}

func (e *evaluation) toString(args []any) any {
	if args[0] == nil {
		return "null"
	}
	return e.text(args)
}

func (e *evaluation) toJSON(args []any) any {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	raise(encoder.Encode(e.writable(args[0], true)))
	return strings.TrimSuffix(text.String(), "\n")
}

func (e *evaluation) fromJSON(args []any) any {
	text := e.text(args).(string)
	e.reserve(len(text), 1)
	value, err := DecodeJSON([]byte(text))
	raise(err)
	e.reserveItems(e.measure(value, false).items)
	return value
}

func (e *evaluation) lines(args []any) any {
	text := e.text(args).(string)
	e.reserveItems(strings.Count(text, "\n"))
	return lines(text)
}

func (e *evaluation) shellQuote(args []any) any {
	text := e.text(args).(string)
	e.reserve(len(text)+len(`'\'`)*strings.Count(text, "'"), 1)
	return shellQuote(text)
}
