package effects

import (
	"slices"
	"sync"
	"time"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/policies"
)

// A SavedRule is what an "always" answer left behind for a project.
type SavedRule struct {
	policies.SavedRule
	Project string    `json:"project"`
	Saved   time.Time `json:"saved"`
}

// SavedRules lists the rules of the project that dir is in, or all if that is "", oldest first.
func (r *Resources) SavedRules(dir string) ([]SavedRule, error) {
	store, err := r.store()
	if err != nil {
		return nil, err
	}
	rows, err := store.SavedRules()
	root := ""
	if dir != "" {
		root = rootOf(dir)
	}
	rules := []SavedRule{}
	for _, row := range rows {
		// A rule may have been saved for a folder that is no project's root, or has ceased to be one.
		if root == "" || row.Project == root || toolkit.Within(root, row.Project) && rootOf(row.Project) == root {
			rules = append(rules, SavedRule{policies.SavedRule{ID: row.ID, Rule: row.Rule, Folder: row.Project}, row.Project, time.UnixMicro(row.Saved)})
		}
	}
	return rules, err
}

// withAnswers tells a policy where it is, and what the person has said "always" to.
func (g guard) withAnswers() (policies.Context, error) { return g.addAnswers(g.context(nil)) }

// withoutAnswers leaves the database alone.
func (g guard) withoutAnswers() (policies.Context, error) { return g.context(nil), nil }

func (g guard) addAnswers(place policies.Context) (policies.Context, error) {
	saved, err := g.resources.SavedRules(g.dir)
	for _, rule := range saved {
		place.Saved = append(place.Saved, rule.SavedRule)
	}
	return place, err
}

// rules is a policy with the saved rules, which are read at the first tool call and again after one is added.
type rules struct {
	guard  guard
	skills []string

	mu     sync.Mutex
	policy *policies.Policy // nil until they are read
	place  policies.Context // without them
}

func (r *rules) inForce() (*policies.Policy, policies.Context, error) {
	if r.guard.resources == nil {
		return r.guard.policy, policies.Context{}, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.policy == nil {
		r.place = r.guard.context(r.skills)
		withAnswers, err := r.guard.addAnswers(r.place)
		if err != nil {
			return nil, r.place, err
		}
		r.policy = r.guard.policy.In(withAnswers)
	}
	return r.policy, r.place, nil
}

// ReadRules reads the saved rules now, rather than at the first tool call.
func (e *Effects) ReadRules() error {
	_, _, err := e.rules.inForce()
	return err
}

// remember saves the rules of an "always" answer for the project.
func (e *Effects) remember(rules []policies.Rule, approved bool) error {
	store, err := e.setup.resources.store()
	if err != nil {
		return err
	}
	action := policies.Deny
	if approved {
		action = policies.Allow
	}
	rules = slices.Clone(rules)
	for i := range rules {
		rules[i].Action = action
	}
	e.rules.mu.Lock()
	defer e.rules.mu.Unlock()
	e.rules.policy = nil
	return store.SaveRules(rootOf(e.setup.opts.Dir), rules, time.Now().UnixMicro())
}
