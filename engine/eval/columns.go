package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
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

// lacking reports that a path leads to an object in some rows, and that none of those has its last key.
func lacking(rows []Row, start func(Row) any, path []string) (hint string, missing bool) {
	name, has := path[len(path)-1], map[string]bool{}
	for _, row := range rows {
		object, _ := start(row).(map[string]any)
		for _, key := range path[:len(path)-1] {
			object, _ = object[key].(map[string]any)
		}
		if _, found := object[name]; found {
			return "", false
		}
		for key := range object {
			has[key] = true
		}
	}
	names := slices.Sorted(maps.Keys(has))
	return cmp.Or(schemas.Suggest(name, names), "the names there are "+strings.Join(names, ", ")), len(names) > 0
}

func holdsValue(expected any) bool {
	if object, isObject := expected.(map[string]any); isObject {
		return slices.ContainsFunc(slices.Collect(maps.Values(object)), holdsValue)
	}
	return expected != nil
}
