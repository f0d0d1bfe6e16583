package chains

import (
	"errors"
	"math"
	"reflect"
	"strings"
)

// charge makes room for a function's result before the call, and counts its
// work. args have the types that the function takes.
func (r *renderer) charge(c callee, args []any) error {
	name := c.name
	if c.metered {
		return r.spend(1)
	}
	if err := checkWork(name, args); err != nil {
		return err
	}
	if count, ok := itemsBuilt(name, args); ok {
		if name == "split" || name == "splitn" {
			return r.reserve(product(count, fieldBytes+itemBytes))
		}
		return r.reserveItems(count)
	}
	if name == "derivePassword" { // slow by design
		return r.spend(workPerPoll)
	}
	size := bytesBuilt(name, args)
	if kind := c.function.Type().Out(0).Kind(); kind == reflect.Bool || kind == reflect.Int {
		return r.spend(1 + size/bytesPerWork)
	}
	if err := r.spend(1); err != nil {
		return err
	}
	return r.reserve(size)
}

// checkWork refuses a call that cannot be stopped, and whose time is the product of two sizes.
func checkWork(name string, args []any) error {
	switch name {
	case "contains", "replace", "split", "splitList", "splitn":
		return checkSearch(args[len(args)-1].(string), args[0].(string))
	case "semverCompare":
		if len(args[0].(string))+len(args[1].(string)) > 4<<10 {
			return errors.New("the constraint and the version are longer than the limit of 4 KiB")
		}
	}
	return nil
}

func (r *renderer) metersItself(name string) bool {
	switch name {
	case "hasKey", "unset", "slice":
		return true
	}
	return r.choiceFunction(name) != nil || r.textFunction(name) != nil ||
		r.collectionFunction(name) != nil || r.patternFunction(name) != nil
}

// itemsBuilt gives the length of the list that a function builds, or more.
func itemsBuilt(name string, args []any) (count int, buildsList bool) {
	switch name {
	case "split", "splitList":
		return strings.Count(args[1].(string), args[0].(string)) + 1, true
	case "splitn":
		count = strings.Count(args[2].(string), args[0].(string)) + 1
		if most := args[1].(int); most >= 0 {
			count = min(count, most)
		}
		return count, true
	case "list", "pluck":
		return len(args), true
	case "append", "prepend":
		return lengthOf(args[0]) + 1, true
	case "concat", "keys", "values", "rest", "initial", "reverse", "compact":
		for _, arg := range args {
			count += lengthOf(arg)
		}
		return count, true
	}
	return 0, false
}

// bytesBuilt gives about the size of a function's result.
func bytesBuilt(name string, args []any) (size int) {
	for _, arg := range args {
		if text, ok := arg.(string); ok {
			size += len(text)
		} else {
			size += lengthOf(arg) * fieldBytes
		}
	}
	switch name {
	case "repeat":
		return product(args[0].(int), size)
	case "indent", "nindent":
		return size + product(args[0].(int), strings.Count(args[1].(string), "\n")+1)
	case "replace":
		old, replacement, text := args[0].(string), args[1].(string), args[2].(string)
		return len(text) + product(strings.Count(text, old), len(replacement)-len(old))
	case "wrapWith":
		// Two lines in a row are together longer than the width.
		return size + product(2*len(args[2].(string))/max(args[0].(int), 1), len(args[1].(string)))
	case "randAlpha", "randNumeric", "randAlphaNum", "randAscii":
		return product(args[0].(int), 1)
	case "randBytes":
		return product(args[0].(int), 3)
	case "shuffle":
		return 5 * size
	case "b64enc", "b32enc", "regexQuoteMeta", "snakecase", "kebabcase":
		return 2 * size
	}
	return size
}

// product does not overflow, and takes a negative number as none.
func product(a, b int) int {
	if a <= 0 || b <= 0 {
		return 0
	}
	return int(math.Min(float64(a)*float64(b), MaxValueBytes+1))
}

// lengthOf gives 0 for what is neither a list nor an object.
func lengthOf(value any) int {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len()
	}
	return 0
}

// escapedSize gives the most that text grows to when it is quoted for JSON, Go, HTML or a URL.
func escapedSize(text string) int {
	size := len(text) + 2
	for i := range len(text) {
		switch c := text[i]; {
		case isWordByte(c):
		case c < ' ' && c != '\n' || strings.IndexByte(`"'&<>=`, c) >= 0:
			size += 5
		default:
			size += 2
		}
	}
	return size
}
