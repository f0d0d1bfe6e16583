package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// checkColumns finds a misspelt column, which would be null in every row and so score them all alike.
func (s scorer) checkColumns(rows []Row) error {
	for _, formula := range []*chains.Formula{s.given, s.expect, s.score} {
		if formula == nil {
			continue
		}
		for _, path := range formula.Paths("row") {
			if hint, missing := lacking(rows, func(row Row) any { return row.Fields }, path); missing {
				return fmt.Errorf("no row has %q: %s", strings.Join(path, "."), hint)
			}
		}
	}
	return nil
}

// checkExpected finds the like in what is expected, where a null would match any output that lacks the field.
func (s scorer) checkExpected(rows []Row) error {
	if s.expect == nil {
		return nil
	}
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(row Row) bool { return holdsValue(row.Expected) }) {
		return errors.New("--expect gives no row anything but null to match: check its names, or test for a missing field with --score")
	}
	if s.score == nil {
		return nil
	}
	for _, path := range s.score.Paths("expected") {
		if hint, missing := lacking(rows, func(row Row) any { return row.Expected }, path); missing {
			return fmt.Errorf("--score reads expected.%s, which --expect gives for no row: %s", strings.Join(path, "."), hint)
		}
	}
	return nil
}

// ErrNoField marks a score that reads a field which no output has.
var ErrNoField = errors.New("no case's output has")

// CheckOutputs finds a misspelt field of the output in the score. That takes all the cases, since any one may lack a field.
func CheckOutputs(results ...Result) error {
	var cases []Case
	var paths [][]string
	for _, result := range results {
		cases, paths = append(cases, result.Cases...), append(paths, result.scoredPaths...)
	}
	for _, path := range paths {
		if hint, missing := lacking(cases, func(c Case) any { return c.Output }, path); missing {
			parent, name := spell("output", path[:len(path)-1]), path[len(path)-1]
			return fmt.Errorf("--score reads %s, which %w: %s\nIf it may be missing from all, write %s?.%s", spell("output", path), ErrNoField, hint, parent, name)
		}
	}
	return nil
}

// spell writes a path as an expression does.
func spell(name string, path []string) string {
	for _, key := range path {
		if _, err := strconv.Atoi(key); err == nil {
			name += "[" + key + "]"
		} else {
			name += "." + key
		}
	}
	return name
}

// member gives a field of an object or an item of a list, or nil.
func member(value any, key string) any {
	list, _ := value.([]any)
	if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(list) {
		return list[i]
	}
	object, _ := value.(map[string]any)
	return object[key]
}

// lacking reports that a path leads to an object in some items, and that none of those has its last key.
func lacking[T any](items []T, start func(T) any, path []string) (hint string, missing bool) {
	name, has := path[len(path)-1], map[string]bool{}
	for _, item := range items {
		value := start(item)
		for _, key := range path[:len(path)-1] {
			value = member(value, key)
		}
		object, isObject := value.(map[string]any)
		if _, found := object[name]; found {
			return "", false
		}
		missing = missing || isObject
		for key := range object {
			has[key] = true
		}
	}
	if len(has) == 0 {
		return "the object there is empty", missing
	}
	names := slices.Sorted(maps.Keys(has))
	return cmp.Or(schemas.Suggest(name, names), "the names there are "+strings.Join(names, ", ")), true
}

func holdsValue(expected any) bool {
	if object, isObject := expected.(map[string]any); isObject {
		return slices.ContainsFunc(slices.Collect(maps.Values(object)), holdsValue)
	}
	return expected != nil
}
