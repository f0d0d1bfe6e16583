package chains

import (
	"errors"
	"math"
	"reflect"
	"strings"

	"github.com/expr-lang/expr/builtin"
)

const (
	bytesPerItem = 16
	// maxLoops exists since the library keeps some 150 bytes for each loop begun, until the evaluation ends.
	maxLoops = 2_000_000
)

var (
	errBuildsTooMuch = errors.New("more than the limit of 256 MiB would be built")
	errBuildsTooMany = errors.New("more than the limit of 10,000,000 items would be built")
	errTooManyLoops  = errors.New("more than the limit of 2,000,000 loops would be begun, counting each time for one inside another")
)

// An evaluation is the account of one run of an expression.
//
// Its operations run inside the library's machine, and fail as the library's
// own do: by a panic, which the machine returns as an error with its position.
type evaluation struct {
	meter meter
	// built is the size of what has been made and may still be in use.
	built int
	loops int
	// tell is [Scope.Tell].
	tell func(note string) error
	// spells is [Formula.Spells].
	spells func(text, value any) bool
}

// An operation stands in for an operator or a function of the library.
type operation func(e *evaluation, args []any) any

func raise(err error) {
	if err != nil {
		panic(err)
	}
}

func (e *evaluation) spend(operations int) { raise(e.meter.spend(operations)) }

// reserve accounts for count pieces of a size, before they are made.
func (e *evaluation) reserve(count, size int) {
	if size > 0 && count > (MaxValueBytes-e.built)/size {
		panic(errBuildsTooMuch)
	}
	e.built += count * size
	e.spend(count * size / bytesPerOperation)
}

func (e *evaluation) reserveItems(count int) {
	if count > MaxValueItems {
		panic(errBuildsTooMany)
	}
	e.reserve(count, bytesPerItem)
}

// measure refuses a value that is too large to write out, and gives its size.
func (e *evaluation) measure(value any, expanded bool) gauge {
	g := gauge{meter: &e.meter, expanded: expanded}
	raise(g.add(value, 0))
	return g
}

// operand counts a pass over a value that the library is about to get. The
// library takes a [json.Number] for a string, so it gets the canonical form.
func (e *evaluation) operand(args []any) any {
	if text, ok := args[0].(string); ok {
		e.spend(1 + len(text)/bytesPerOperation)
		return args[0]
	}
	return canonical(args[0])
}

// made accounts for a result that is at most a few times as large as what it was made from.
func (e *evaluation) made(args []any) any {
	switch v := reflect.ValueOf(args[0]); v.Kind() {
	case reflect.String:
		e.reserve(v.Len(), 1)
	case reflect.Slice, reflect.Map:
		e.reserveItems(v.Len())
		e.spend(v.Len())
	}
	return args[0]
}

// libraryFunction calls one of the library's functions with no budget of the
// library's, which would count each byte of a text as an item.
func libraryFunction(name string, args ...any) any {
	function := builtin.Builtins[builtin.Index[name]]
	var result any
	var err error
	switch {
	case function.Fast != nil:
		result = function.Fast(args[0])
	case function.Safe != nil:
		result, _, err = function.Safe(math.MaxUint, args...)
	default:
		result, err = function.Func(args...)
	}
	raise(err)
	return result
}

// making is the library's function of that name, with its result accounted for.
func making(name string) operation {
	return func(e *evaluation, args []any) any { return e.made([]any{libraryFunction(name, args...)}) }
}

// beginLoop passes on the list that a predicate is about to be applied to.
func (e *evaluation) beginLoop(args []any) any {
	e.loops++
	if e.loops > maxLoops {
		panic(errTooManyLoops)
	}
	return args[0]
}

// beginItem comes before a predicate, and gives the mark that endItem takes.
func (e *evaluation) beginItem([]any) any {
	e.spend(4)
	return e.built
}

// endItem takes a mark, the predicate's result and, in reduce, the value that
// this replaces. Whatever was made on the way to a number, a truth or a text is
// garbage by now, and is taken off the account; a list or an object may hold it.
func (e *evaluation) endItem(args []any) any {
	mark, result := args[0].(int), args[1]
	if e.built == mark {
		return result
	}
	switch v := result.(type) {
	case nil, bool, int, float64:
		e.built = mark
	case string:
		if e.built-mark > 4*len(v) {
			result = strings.Clone(v) // a slice would keep the whole of its source
		}
		kept := len(v)
		if len(args) > 2 {
			replaced, _ := args[2].(string)
			kept = max(1, kept-len(replaced))
		}
		e.built = mark
		e.reserve(kept, 1)
	}
	return result
}
