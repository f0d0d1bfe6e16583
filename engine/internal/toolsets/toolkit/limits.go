package toolkit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/engine/tools"
)

// Unlimited is the value of a limit that a chain has lifted.
const Unlimited = math.MaxInt32

const (
	modelResultBytes = 32 << 10
	// MaxResultBytes bounds every result, whatever a chain allows.
	MaxResultBytes = 16 << 20
)

// Limits reads the tools_policies of a call. Each task's value binds, and a
// default applies only if no task sets the key.
type Limits struct {
	call tools.Call
	err  error
}

// ReadLimits starts reading a call's limits.
func ReadLimits(call tools.Call) *Limits { return &Limits{call: call} }

// Err reports a value that could not be read.
func (l *Limits) Err() error { return l.err }

// Has reports whether any task sets the key, even to nothing.
func (l *Limits) Has(key string) bool {
	return slices.ContainsFunc(l.call.Limits, func(set tools.Limits) bool { _, ok := set[key]; return ok })
}

// Values returns what each task gives for the key, leaving out blanks.
func (l *Limits) Values(key string) []string {
	var values []string
	for _, set := range l.call.Limits {
		if value := strings.TrimSpace(set[key]); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// Lists returns each task's comma-separated list. What is allowed must be in all of them.
func (l *Limits) Lists(key string) [][]string {
	var lists [][]string
	for _, value := range l.Values(key) {
		var list []string
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				list = append(list, item)
			}
		}
		lists = append(lists, list)
	}
	return lists
}

// Union returns the items of every task's list.
func (l *Limits) Union(key string) []string { return slices.Concat(l.Lists(key)...) }

// Max returns the tightest value of a limit for which 0 or less means none.
func (l *Limits) Max(key string, fallback int) int {
	numbers := l.numbers(key)
	if len(numbers) == 0 {
		return fallback
	}
	least := Unlimited
	for _, n := range numbers {
		if n > 0 {
			least = min(least, n)
		}
	}
	return least
}

// Least returns the smallest value of a setting for which 0 is just a number.
func (l *Limits) Least(key string, fallback int) int {
	if numbers := l.numbers(key); len(numbers) > 0 {
		return max(0, slices.Min(numbers))
	}
	return fallback
}

func (l *Limits) numbers(key string) []int {
	var numbers []int
	for _, value := range l.Values(key) {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			l.err = fmt.Errorf("tools_policies: %s must be a whole number, not %q", key, value)
			continue
		}
		numbers = append(numbers, int(max(0, min(n, Unlimited))))
	}
	return numbers
}

// Any reports whether some task turns a restriction on.
func (l *Limits) Any(key string, fallback bool) bool {
	values := l.Values(key)
	on := len(values) == 0 && fallback
	for _, value := range values {
		set, err := strconv.ParseBool(value)
		if err != nil {
			l.err = fmt.Errorf("tools_policies: %s must be true or false, not %q", key, value)
		}
		on = on || set
	}
	return on
}

// Room returns how many bytes the result's text may take. A model's default is
// small, to spare its window; a task gets all there is.
func (l *Limits) Room() int {
	fallback := modelResultBytes
	if FromTask(l.call) {
		fallback = MaxResultBytes
	}
	return Room(l.call, l.Max("_max_output_bytes", fallback))
}

// Room returns the part of a limit that the call has room for.
func Room(call tools.Call, limit int) int {
	if call.MaxBytes > 0 {
		limit = min(limit, call.MaxBytes)
	}
	return min(limit, MaxResultBytes)
}
