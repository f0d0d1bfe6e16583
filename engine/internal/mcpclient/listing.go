package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxListed = 1000
	maxPages  = 100
)

var errTooMany = fmt.Errorf("the list has more than %d entries", maxListed)

// A pager gives the page of a list at a cursor, and the next page's cursor.
type pager[T any] func(ctx context.Context, cursor string) ([]*T, string, error)

// collect reads the pages of a list. With an error, it gives what had been listed until then.
func collect[T any](ctx context.Context, page pager[T]) ([]*T, error) {
	all, cursor, err := fetch(ctx, page, "")
	// A later page that never comes must not use up the wait for those that did.
	ctx, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	var followed []string
	for err == nil && cursor != "" && len(all) <= maxListed {
		if slices.Contains(followed, cursor) {
			return all, errors.New("its pages go round in a circle")
		}
		if followed = append(followed, cursor); len(followed) == maxPages {
			return all, fmt.Errorf("it has more than %d pages", maxPages)
		}
		var items []*T
		items, cursor, err = fetch(ctx, page, cursor)
		all = append(all, items...)
	}
	if len(all) > maxListed {
		return all[:maxListed], errTooMany
	}
	return all, err
}

func fetch[T any](ctx context.Context, page pager[T], cursor string) (_ []*T, _ string, err error) {
	defer survive(&err)
	items, next, err := page(ctx, cursor)
	return slices.DeleteFunc(slices.Clone(items), func(item *T) bool { return item == nil }), next, err
}

// byName sorts a list, and keeps the first item of each name.
func byName[T any](items []T, name func(T) string) []T {
	slices.SortStableFunc(items, func(a, b T) int { return strings.Compare(name(a), name(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return name(a) == name(b) })
}

// survive turns a panic into an error: the SDK trusts that a list holds no null.
func survive(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("its answer is malformed (%v)", fault)
	}
}
