package chains

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/expr-lang/expr/vm/runtime"
)

// order compares two numbers by their exact values, and two texts, times or durations as the library does.
func (e *evaluation) order(a, b any) int {
	e.spend(1)
	switch x := a.(type) {
	case int:
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y)
		}
	case string:
		if y, ok := b.(string); ok {
			e.spend(min(len(x), len(y)) / bytesPerOperation)
			return cmp.Compare(x, y)
		}
	}
	if needsDigits(a) || needsDigits(b) {
		e.spend(exactCost)
		if order, ok := compareNumbers(a, b); ok {
			return order
		}
	}
	switch a, b = approximate(a), approximate(b); {
	case runtime.Less(a, b):
		return -1
	case runtime.More(a, b):
		return 1
	}
	return 0
}

// needsDigits reports whether a number might compare wrongly as a float64.
func needsDigits(value any) bool {
	switch v := value.(type) {
	case int:
		return math.Abs(float64(v)) >= maxExactFloat
	case int64:
		return math.Abs(float64(v)) >= maxExactFloat
	}
	return isLongNumber(value)
}

func isNaN(value any) bool {
	float, ok := value.(float64)
	return ok && math.IsNaN(float)
}

func ordered(wanted ...int) operation {
	return func(e *evaluation, args []any) any {
		return slices.Contains(wanted, e.order(args[0], args[1])) && !isNaN(args[0]) && !isNaN(args[1])
	}
}

func (e *evaluation) isEqual(args []any) any   { return e.equal(args[0], args[1], 0) }
func (e *evaluation) isUnequal(args []any) any { return !e.equal(args[0], args[1], 0) }

func (e *evaluation) equal(a, b any, depth int) bool {
	e.spend(1)
	if text, ok := a.(string); ok {
		e.spend(len(text) / bytesPerOperation)
		return b == any(text) || e.isSpelled(text, b)
	}
	if text, ok := b.(string); ok && e.spells != nil {
		return e.equal(text, a, depth)
	}
	if needsDigits(a) || needsDigits(b) {
		e.spend(exactCost)
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	}
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	switch {
	case isList(x) && isList(y):
		checkDepth(depth)
		same := x.Len() == y.Len()
		for i := 0; same && i < x.Len(); i++ {
			same = e.equal(x.Index(i).Interface(), y.Index(i).Interface(), depth+1)
		}
		return same
	case x.Kind() == reflect.Map && y.Kind() == reflect.Map:
		checkDepth(depth)
		same := x.Len() == y.Len()
		for entry := x.MapRange(); same && entry.Next(); {
			other, found := entryOf(y, entry.Key().Interface())
			same = found && e.equal(entry.Value().Interface(), other, depth+1)
		}
		return same
	}
	return runtime.Equal(addressed(a), addressed(b))
}

func (e *evaluation) isSpelled(text string, value any) bool {
	switch value.(type) {
	case bool, int, int64, float64, json.Number:
		return e.spells != nil && e.spells(text, value)
	}
	return false
}

func isList(v reflect.Value) bool { return v.Kind() == reflect.Slice || v.Kind() == reflect.Array }

func checkDepth(depth int) {
	if depth >= MaxValueDepth {
		panic(errTooDeep)
	}
}

func entryOf(object reflect.Value, key any) (value any, found bool) {
	k := reflect.ValueOf(&key).Elem()
	if object.Type().Key().Kind() != reflect.Interface {
		k = reflect.ValueOf(key)
	}
	if !k.IsValid() || !k.Type().AssignableTo(object.Type().Key()) || !object.MapIndex(k).IsValid() {
		return nil, false
	}
	return object.MapIndex(k).Interface(), true
}

func (e *evaluation) isIn(args []any) any {
	list := reflect.ValueOf(args[1])
	if !isList(list) {
		return runtime.In(e.operand(args), args[1])
	}
	for i := range list.Len() {
		if e.equal(args[0], list.Index(i).Interface(), 0) {
			return true
		}
	}
	return false
}

// isInRange is x in low..high, with no list built.
func (e *evaluation) isInRange(args []any) any {
	low, high := runtime.ToInt(args[1]), runtime.ToInt(args[2])
	x := exactly(args[0])
	if v := reflect.ValueOf(args[0]); x == nil && v.CanInt() {
		x = exactly(v.Int())
	}
	return x != nil && x.IsInt() && x.Cmp(exactly(low)) >= 0 && x.Cmp(exactly(high)) <= 0
}

// hash gives the same sum for values that are equal.
func (e *evaluation) hash(seed maphash.Seed, value any, depth int) uint64 {
	e.spend(1)
	var sum uint64
	switch v := reflect.ValueOf(value); {
	case isList(v):
		checkDepth(depth)
		for i := range v.Len() {
			sum = maphash.Comparable(seed, [2]uint64{sum, e.hash(seed, v.Index(i).Interface(), depth+1)})
		}
		return sum
	case v.Kind() == reflect.Map:
		checkDepth(depth)
		for key, item := range v.Seq2() { // a sum, since the order is random
			sum += maphash.Comparable(seed, [2]uint64{e.hash(seed, key.Interface(), depth+1), e.hash(seed, item.Interface(), depth+1)})
		}
		return sum
	case v.CanInt():
		return maphash.Comparable(seed, any(int(v.Int())))
	}
	switch v := e.operand([]any{value}).(type) {
	case string, bool, int, float64, json.Number:
		return maphash.Comparable(seed, v)
	case time.Time:
		return maphash.Comparable(seed, v.UnixNano())
	}
	return 0
}
