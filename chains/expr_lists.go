package chains

import (
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"
)

// items copies the list that a function was given.
func (e *evaluation) items(function string, value any) []any {
	v := reflect.ValueOf(value)
	if !isList(v) {
		panic(fmt.Sprintf("%s takes a list, not %T", function, value))
	}
	e.reserveItems(v.Len())
	items := make([]any, v.Len())
	for i := range items {
		e.spend(1)
		items[i] = v.Index(i).Interface()
	}
	return items
}

// direction reads the optional "asc" or "desc" of sort and sortBy.
func direction(order []any) int {
	switch {
	case len(order) == 0 || order[0] == any("asc"):
		return 1
	case order[0] == any("desc"):
		return -1
	}
	panic(fmt.Sprintf(`the order is "asc" or "desc", not %.40q`, Text(order[0])))
}

func (e *evaluation) sort(args []any) any {
	items, sign := e.items("sort", args[0]), direction(args[1:])
	slices.SortFunc(items, func(a, b any) int { return sign * e.order(a, b) })
	return items
}

type keyedItem struct{ key, item any }

func (e *evaluation) withKey(args []any) any { return keyedItem{args[0], args[1]} }

func (e *evaluation) sortByKey(args []any) any {
	items, sign := args[0].([]any), direction(args[1:])
	slices.SortFunc(items, func(a, b any) int { return sign * e.order(a.(keyedItem).key, b.(keyedItem).key) })
	for i, keyed := range items {
		items[i] = keyed.(keyedItem).item
	}
	return items
}

func (e *evaluation) uniq(args []any) any {
	seed := maphash.MakeSeed()
	seen := map[uint64][]any{}
	return slices.DeleteFunc(e.items("uniq", args[0]), func(item any) bool {
		sum := e.hash(seed, item, 0)
		if slices.ContainsFunc(seen[sum], func(earlier any) bool { return e.equal(item, earlier, 0) }) {
			return true
		}
		seen[sum] = append(seen[sum], item)
		return false
	})
}

func (e *evaluation) concat(args []any) any {
	total := 0
	for _, list := range args {
		if v := reflect.ValueOf(list); isList(v) {
			total += v.Len()
		}
	}
	if total == 0 {
		libraryFunction("concat", args...) // for its errors: its result would be null
		return []any{}
	}
	e.reserveItems(total)
	return libraryFunction("concat", args...)
}

func (e *evaluation) flatten(args []any) any {
	if !isList(reflect.ValueOf(args[0])) {
		panic(fmt.Sprintf("flatten takes a list, not %T", args[0]))
	}
	return e.leaves(args[0])
}

// leaves gives all that is no list within lists.
func (e *evaluation) leaves(lists any) []any {
	count := 0
	e.eachLeaf(lists, 0, func(any) {
		count++
		if count > MaxValueItems {
			panic(errBuildsTooMany)
		}
	})
	e.reserveItems(count)
	leaves := make([]any, 0, count)
	e.eachLeaf(lists, 0, func(leaf any) { leaves = append(leaves, leaf) })
	return leaves
}

func (e *evaluation) eachLeaf(value any, depth int, visit func(any)) {
	e.spend(1)
	v := reflect.ValueOf(value)
	if !isList(v) {
		visit(value)
		return
	}
	checkDepth(depth - 1) // a function's arguments are a list themselves
	for i := range v.Len() {
		e.eachLeaf(v.Index(i).Interface(), depth+1, visit)
	}
}

func (e *evaluation) fromPairs(args []any) any {
	pairs := e.items("fromPairs", args[0])
	for i, pair := range pairs {
		if p, ok := pair.([]any); ok && len(p) == 2 {
			pairs[i] = []any{e.operand(p), p[1]}
		}
	}
	return libraryFunction("fromPairs", pairs)
}

// eachNumber visits the numbers among a function's arguments, and within the lists among them.
func (e *evaluation) eachNumber(function string, args []any, visit func(any)) {
	e.eachLeaf(args, 0, func(leaf any) {
		if v := reflect.ValueOf(leaf); !v.CanInt() && !v.CanUint() && !v.CanFloat() && !isLongNumber(leaf) {
			panic(fmt.Sprintf("invalid argument for %s (type %T)", function, leaf))
		}
		visit(leaf)
	})
}

// extreme is min or max: the number whose order against all others has the sign.
func extreme(name string, sign int) operation {
	return func(e *evaluation, args []any) any {
		if len(args) == 1 && !isList(reflect.ValueOf(args[0])) {
			return args[0]
		}
		var found any
		e.eachNumber(name, args, func(number any) {
			if found == nil || e.order(number, found) == sign {
				found = number
			}
		})
		return found
	}
}

func (e *evaluation) mean(args []any) any {
	var sum any = 0
	count := 0
	e.eachNumber("mean", args, func(number any) {
		sum = e.calculate("+", sum, untimed(number))
		count++
	})
	return e.calculate("/", sum, max(count, 1))
}

// untimed gives a duration as its nanoseconds, which is how the library takes a mean of them.
func untimed(number any) any {
	if v := reflect.ValueOf(number); v.CanInt() {
		return v.Int()
	}
	return number
}

func (e *evaluation) median(args []any) any {
	e.eachNumber("median", args, func(any) {})
	numbers := e.leaves(args)
	slices.SortFunc(numbers, e.order)
	if len(numbers) > 2 {
		numbers = numbers[(len(numbers)-1)/2 : len(numbers)/2+1]
	}
	return e.mean(numbers)
}
