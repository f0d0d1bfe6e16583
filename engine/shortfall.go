package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Shortfall counts the failed lanes that a task has collected, over all its
// visits. A task with max_failures has none: within that its failures are accepted.
type Shortfall struct {
	Task   string `json:"task"`
	Failed int    `json:"failed"`
	Items  int    `json:"items"`
}

// Shortfalls are those of a run, by task.
type Shortfalls []Shortfall

func (s Shortfalls) plus(more Shortfalls) Shortfalls {
	if len(more) == 0 {
		return s
	}
	sum := slices.Clone(s)
	for _, add := range more {
		i, found := slices.BinarySearchFunc(sum, add.Task, func(s Shortfall, task string) int { return cmp.Compare(s.Task, task) })
		if !found {
			sum = slices.Insert(sum, i, Shortfall{Task: add.Task})
		}
		sum[i].Failed += add.Failed
		sum[i].Items += add.Items
	}
	return sum
}

func (s Shortfalls) withFailures() (failed Shortfalls) {
	for _, each := range s {
		if each.Failed > 0 {
			failed = append(failed, each)
		}
	}
	return failed
}

// String gives "200 of 2,000 items failed", with the tasks' names if there are several.
func (s Shortfalls) String() string {
	parts := make([]string, len(s))
	for i, each := range s {
		if parts[i] = itemsFailed(each.Failed, each.Items); len(s) > 1 {
			parts[i] += fmt.Sprintf(" in %q", each.Task)
		}
	}
	return strings.Join(parts, ", and ")
}

func itemsFailed(failed, items int) string {
	return fmt.Sprintf("%s of %s items failed", grouped(failed), grouped(items))
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

// An Account is what some of a map's items have spent and lost.
type Account struct {
	Spending
	// Failed counts the items whose failure was collected, and Inner the lanes inside the others.
	Failed int        `json:"failed,omitempty"`
	Inner  Shortfalls `json:"inner,omitempty"`
}

// Plus adds two accounts.
func (a Account) Plus(other Account) Account {
	return Account{a.plus(other.Spending), a.Failed + other.Failed, a.Inner.plus(other.Inner)}
}

// A tally gathers what the lanes of one step leave behind, as they end.
type tally struct {
	lanes int
	// allowed is the task's max_failures, or else all the lanes.
	allowed int

	mu      sync.Mutex
	account Account
	cause   error // of the failure that was one too many
	urls    provenance
}

func (s *step) newTally(lanes int) *tally {
	t := &tally{lanes: lanes, allowed: lanes}
	if s.task.MaxFailures != nil {
		t.allowed = s.task.MaxFailures.Of(lanes)
	}
	return t
}

// add counts lanes that have ended, and is the error for one failure too many.
// The cause is that of the latest failure, if it is known.
func (t *tally) add(account Account, cause error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.account.Failed <= t.allowed && cause != nil {
		t.cause = cause
	}
	if t.account = t.account.Plus(account); account.Failed == 0 || t.account.Failed <= t.allowed {
		return nil
	}
	return t.tooMany(cmp.Or(cause, t.cause))
}

func (t *tally) tooMany(cause error) error {
	text := fmt.Sprintf("more than %s, which is past max_failures, so the rest were stopped", itemsFailed(t.allowed, t.lanes))
	if cause == nil {
		return errors.New(text)
	}
	return WithExitCode(fmt.Errorf("%s; the last was %w", text, cause), 0) // which lane was last is chance
}

func (t *tally) learn(urls *provenance) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.urls.merge(urls)
}

// closeTally hands the step what its lanes have left behind.
func (s *step) closeTally(t *tally) error {
	failed := t.account.Failed
	if failed > t.allowed {
		return t.tooMany(t.cause)
	}
	s.shortfalls = s.shortfalls.plus(t.account.Inner)
	switch {
	case !s.task.Collect:
	case s.task.MaxFailures == nil:
		s.shortfalls = s.shortfalls.plus(Shortfalls{{s.task.ID, failed, t.lanes}})
	case failed > 0:
		return s.host.Emit(Noticed{Place{s.at.Part("failures")}, itemsFailed(failed, t.lanes) + ", which max_failures allows."})
	}
	return nil
}
