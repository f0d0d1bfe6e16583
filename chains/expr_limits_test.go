package chains

import (
	"errors"
	"strings"
	"testing"
)

// sharedTree has 2^60 leaves, and takes no room.
const sharedTree = `reduce(1..60, [#acc, #acc], input)`

func TestAnyLongExpressionCanBeStopped(t *testing.T) {
	stop := errors.New("stop")
	for _, text := range []string{
		`let x = 1..100000; count(x, {let a = #; any(x, # < 0)})`,
		`let x = 1..5000; sum(x, sum(x))`,
		`sortBy(1..30000, # * 7919 % 30011)`,
		`sort(split(input, ""))`,
		`uniq(1..1000000)`,
		`input matches "(a|b|ab)*c"`,
		`count(1..1000, input contains "c")`,
		`count(1..1000, len(input) > 0)`,
		sharedTree + ` == ` + sharedTree,
		sharedTree + ` in [` + sharedTree + `]`,
		`uniq([` + sharedTree + `])`,
		`max(reduce(1..60, [#acc, #acc], 1))`,
	} {
		polls := 0
		scope := &Scope{Input: strings.Repeat("ab", 500_000), Stopped: func() error {
			if polls++; polls < 50 {
				return nil
			}
			return stop
		}}
		if _, err := evalText(t, text, scope); !errors.Is(err, stop) || polls != 50 {
			t.Errorf("%s: err = %v after %d polls", text, err, polls)
		}
	}
}

func TestWhatAnExpressionBuildsHasALimit(t *testing.T) {
	for text, want := range map[string]string{
		`repeat(input, 1000)`:                               "256 MiB",
		`repeat("x", 10000000000000000000000)`:              "256 MiB",
		`reduce(1..60, #acc + #acc, "x")`:                   "256 MiB",
		`len(map(1..1000, input + string(#)))`:              "256 MiB",
		`len(map(1..1000, reduce([1], #acc + "x", input)))`: "256 MiB",
		`join(map(1..1000, input))`:                         "256 MiB",
		`join(map(1..1000, ""), input)`:                     "256 MiB",
		`replace(input, "", input)`:                         "256 MiB",
		`toJSON(` + sharedTree + `)`:                        "256 MiB",
		`string(` + sharedTree + `)`:                        "256 MiB",
		sharedTree:                                          "256 MiB",
		`split(repeat(input, 11), "")`:                      "10,000,000 items",
		`let x = 1..4000000; concat(x, x, x)`:               "10,000,000 items",
		`flatten(` + sharedTree + `)`:                       "10,000,000 items",
		`reduce(1..1001, [#acc], 0)`:                        "1,000 levels",
	} {
		if _, err := evalText(t, text, &Scope{Input: strings.Repeat("ab", 500_000)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: err = %v, want %q", text, err, want)
		}
	}
}

func TestWhatAnExpressionNoLongerHoldsDoesNotCount(t *testing.T) {
	for text, want := range map[string]string{
		`count(1..300, input + "x" != "")`:                    "300",
		`len(reduce(1..300, #acc + "x", input))`:              "1000300",
		`len(map(1..300, (input + "x")[:1]))`:                 "300",
		`len(input` + strings.Repeat(` + "x"`, 300) + `)`:     "1000300",
		`len(join(map(1..20, input)) + repeat("x", 2000000))`: "22000000",
		`5 in 1..2000000000 && input matches "^(ab)+$"`:       "true",
		`len(uniq(map(1..50000, ({id: # % 25000}))))`:         "25000",
		`len(flatten(reduce(1..1000, [#acc], input))) > 0`:    "true",
	} {
		if got, err := evalText(t, text, &Scope{Input: strings.Repeat("ab", 500_000)}); err != nil || got != want {
			t.Errorf("%.60s = %s, %v; want %s", text, got, err, want)
		}
	}
}
