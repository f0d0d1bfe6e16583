package chains

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The range of a budget in dollars, which the schema has too.
const (
	leastUSD = 0.000001
	mostUSD  = 1_000_000
)

// Set reads one limit, written as "usd=5" with a key of a chain's "budget".
func (b *Budget) Set(assignment string) error {
	name, value, _ := strings.Cut(assignment, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	counts := map[string]*int{"steps": &b.Steps, "tokens": &b.Tokens, "tool_calls": &b.ToolCalls}
	switch {
	case counts[name] != nil:
		count, err := strconv.Atoi(value)
		if err != nil || count < 1 || count > math.MaxInt32 {
			return fmt.Errorf("%s takes a whole number from 1 to %d", name, math.MaxInt32)
		}
		*counts[name] = count
	case name == "usd":
		dollars, err := strconv.ParseFloat(value, 64)
		if inRange := dollars >= leastUSD && dollars <= mostUSD; err != nil || !inRange {
			return fmt.Errorf("usd takes a number from %f to %d, such as usd=2.50", leastUSD, mostUSD)
		}
		b.USD = dollars
	case name == "time":
		limit, err := time.ParseDuration(value)
		if err != nil || limit <= 0 {
			return fmt.Errorf("time takes a duration above 0, such as time=10m, and not %q", value)
		}
		b.Time = limit
	default:
		return fmt.Errorf("%q is no budget: write usd=5, tokens=100000, tool_calls=50, steps=200 or time=10m", name)
	}
	return nil
}

// With gives the budget with the limits that another sets in place of its own.
func (b Budget) With(other Budget) Budget {
	return Budget{
		Steps: cmp.Or(other.Steps, b.Steps), Tokens: cmp.Or(other.Tokens, b.Tokens), ToolCalls: cmp.Or(other.ToolCalls, b.ToolCalls),
		Time: cmp.Or(other.Time, b.Time), USD: cmp.Or(other.USD, b.USD),
	}
}

// Split gives the limit with a key of a chain's "budget", and all the others.
func (b Budget) Split(name string) (named, rest Budget) {
	rest = b
	switch name {
	case "steps":
		named.Steps, rest.Steps = b.Steps, 0
	case "tokens":
		named.Tokens, rest.Tokens = b.Tokens, 0
	case "tool_calls":
		named.ToolCalls, rest.ToolCalls = b.ToolCalls, 0
	case "time":
		named.Time, rest.Time = b.Time, 0
	case "usd":
		named.USD, rest.USD = b.USD, 0
	}
	return named, rest
}
