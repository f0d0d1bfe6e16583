package chains

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// collectionFunction gives a function that builds, copies or compares lists and objects, or nil.
func (r *renderer) collectionFunction(name string) any {
	switch name {
	case "len":
		return templateLength
	case "eq", "deepEqual":
		return func(a, b any, more ...any) (bool, error) { return r.has(a, append(more, b)) }
	case "ne":
		return func(a, b any) (bool, error) {
			same, err := r.equal(a, b, 0)
			return !same, err
		}
	case "has":
		return r.has
	case "dig":
		return dig
	case "without":
		return r.without
	case "uniq":
		return r.unique
	case "toStrings":
		return r.texts
	case "sortAlpha":
		return r.sortAlpha
	case "chunk":
		return r.chunk
	case "until":
		return func(count int) ([]any, error) { return r.untilStep(0, count, cmp.Compare(count, 0)) }
	case "untilStep":
		return r.untilStep
	case "seq":
		return r.seq
	case "dict":
		return r.dict
	case "set":
		return r.set
	case "deepCopy":
		return r.copy
	case "merge":
		return r.merger("mustMerge")
	case "mergeOverwrite":
		return r.merger("mustMergeOverwrite")
	}
	return nil
}

func templateLength(value any) (int, error) {
	if text, ok := value.(string); ok {
		return len(text), nil
	}
	if kind := reflect.ValueOf(value).Kind(); value != nil && kind != reflect.Slice && kind != reflect.Map {
		return 0, fmt.Errorf("it takes text, a list or an object, not %s", describeValue(value))
	}
	return lengthOf(value), nil
}

// dig takes keys, a default and an object.
func dig(args ...any) (any, error) {
	if len(args) < 3 {
		return nil, errors.New("it takes at least a key, a default and an object")
	}
	keys, fallback, value := args[:len(args)-2], args[len(args)-2], args[len(args)-1]
	for _, key := range keys {
		var found bool
		if value, found = lookUp(value, key); !found {
			return fallback, nil
		}
	}
	return value, nil
}

// equal compares numbers by their values, at any depth.
func (r *renderer) equal(a, b any, depth int) (bool, error) {
	if depth > MaxValueDepth {
		return false, errTemplateDepth
	}
	text, _ := a.(string)
	if err := r.spend(1 + len(text)/bytesPerWork); err != nil {
		return false, err
	}
	if lengthOf(a) == 0 || lengthOf(a) != lengthOf(b) {
		return equal(a, b), nil
	}
	if x, ok := a.([]any); ok {
		y, ok := b.([]any)
		var err error
		same := ok && slices.EqualFunc(x, y, r.equalWithin(depth, &err))
		return same, err
	}
	if x, ok := objectOf(a); ok {
		y, ok := objectOf(b)
		var err error
		same := ok && maps.EqualFunc(x, y, r.equalWithin(depth, &err))
		return same, err
	}
	return equal(a, b), nil
}

// equalWithin compares the members of values at a depth. An error ends the comparison.
func (r *renderer) equalWithin(depth int, err *error) func(a, b any) bool {
	return func(a, b any) (same bool) {
		same, *err = r.equal(a, b, depth+1)
		return same
	}
}

func (r *renderer) has(wanted any, list []any) (bool, error) {
	for _, item := range list {
		if same, err := r.equal(wanted, item, 0); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

func (r *renderer) without(list []any, unwanted ...any) ([]any, error) {
	if err := r.reserveItems(len(list)); err != nil {
		return nil, err
	}
	kept := []any{}
	for _, item := range list {
		drop, err := r.has(item, unwanted)
		if err != nil {
			return nil, err
		}
		if !drop {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

// unique takes linear time, where Sprig's compares every pair.
func (r *renderer) unique(list []any) ([]any, error) {
	if _, err := r.weigh(list); err != nil {
		return nil, err
	}
	if err := r.reserveItems(len(list)); err != nil {
		return nil, err
	}
	kept, seen := []any{}, map[any]bool{}
	for _, item := range list {
		var key any
		if number, ok := decimalOf(item); ok {
			key = number
		} else if text, ok := item.(string); ok {
			key = text
		} else {
			key = [1]string{Text([]any{item})} // a type of its own, so that no text is taken for it
		}
		if err := r.spend(1); err != nil {
			return nil, err
		}
		if !seen[key] {
			seen[key], kept = true, append(kept, item)
		}
	}
	return kept, nil
}

// texts follows Sprig in leaving out null.
func (r *renderer) texts(list any) ([]string, error) {
	items := listOrItem(list)
	if _, err := r.weigh(items); err != nil {
		return nil, err
	}
	if err := r.reserveItems(len(items)); err != nil {
		return nil, err
	}
	texts := make([]string, 0, len(items))
	for _, item := range items {
		if item == nil {
			continue
		}
		text := Text(item)
		if _, shared := item.(string); !shared {
			if err := r.reserve(len(text)); err != nil {
				return nil, err
			}
		}
		if err := r.spend(1); err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func (r *renderer) sortAlpha(list any) ([]string, error) {
	texts, err := r.texts(list)
	slices.SortFunc(texts, func(a, b string) int {
		if err != nil {
			return 0 // which ends the sort soon
		}
		err = r.spend(1 + min(len(a), len(b))/bytesPerWork)
		return strings.Compare(a, b)
	})
	return texts, err
}

func (r *renderer) chunk(size int, list []any) ([]any, error) {
	if size < 1 {
		return nil, fmt.Errorf("the size must be 1 or more, not %d", size)
	}
	if err := r.reserve(2 * itemBytes * (len(list)/size + 1)); err != nil {
		return nil, err
	}
	chunks := []any{}
	for part := range slices.Chunk(list, size) {
		chunks = append(chunks, part)
	}
	return chunks, nil
}

func (r *renderer) untilStep(start, stop, step int) ([]any, error) {
	count := stepsBetween(start, stop, step)
	if err := r.reserveItems(count); err != nil {
		return nil, err
	}
	list := make([]any, count)
	for i := range list {
		list[i] = start + i*step
	}
	return list, nil
}

// stepsBetween counts the numbers from start that are short of stop.
func stepsBetween(start, stop, step int) int {
	if step == 0 || cmp.Compare(stop, start) != cmp.Compare(step, 0) {
		return 0
	}
	distance, stride := uint(stop-start), uint(step)
	if step < 0 {
		distance, stride = -distance, -stride
	}
	return int(min((distance-1)/stride+1, math.MaxInt))
}

// seq is that of Unix: "END", "START END" or "START STEP END".
func (r *renderer) seq(bounds ...int) (any, error) {
	if len(bounds) == 0 || len(bounds) > 3 {
		return nil, fmt.Errorf("it takes 1 to 3 arguments, not %d", len(bounds))
	}
	start, end := 1, bounds[len(bounds)-1]
	if len(bounds) > 1 {
		start = bounds[0]
	}
	direction := cmp.Or(cmp.Compare(end, start), 1)
	step := direction
	if len(bounds) == 3 {
		step = bounds[1]
	}
	count := stepsBetween(start, end, step)
	if count > MaxValueItems {
		return nil, errTemplateItems
	}
	if cmp.Compare(step, 0) == direction && start+count*step == end {
		count++
	}
	b := r.newText()
	for i := 0; i < count && b.err == nil; i++ {
		if i > 0 {
			b.write(" ")
		}
		b.writeValue(strconv.Itoa(start + i*step))
	}
	return b.result()
}
