package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A SavedRule is what an "always" answer left behind for a project.
type SavedRule struct {
	policies.SavedRule
	Project string    `json:"project"`
	Saved   time.Time `json:"saved"`
}

// SavedRules lists the rules of the project that dir is in, or all if that is "", oldest first.
func (h *Home) SavedRules(dir string) ([]SavedRule, error) {
	store, err := h.store()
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

func rootOf(dir string) string {
	root, _ := config.RootDir(canonical(dir))
	return root
}

// RemoveRule deletes a saved rule.
func (h *Home) RemoveRule(id string) error {
	store, err := h.store()
	if err != nil {
		return err
	}
	return store.RemoveRule(id)
}

// A guard is the policy of one pass, with what the person has said "always" to.
type guard struct {
	home   *Home
	dir    string
	policy *policies.Policy
	file   string
}

// findPolicy returns the policy for a folder, and its warnings. Unless one is
// asked for by name, the policy of a project around that folder's binds too.
func (h *Home) findPolicy(files config.Folder, name, dir string) (guard, schemas.Diagnostics, error) {
	g, warnings, err := h.findOwnPolicy(files, name, dir)
	root := rootOf(dir)
	if err != nil || name != "" || filepath.Dir(root) == root {
		return g, warnings, err
	}
	outerRoot, marked := config.RootDir(filepath.Dir(root))
	if !marked {
		return g, warnings, nil
	}
	outer, _, err := h.findPolicy(h.config.At(outerRoot), "", outerRoot)
	if err != nil {
		return g, warnings, err
	}
	g.policy = g.policy.Inside(outer.policy, outerRoot)
	return g, warnings, nil
}

// arm gives a toolbox its policy.
func (g guard) arm(toolbox *host.Toolbox) error {
	saved, err := g.home.SavedRules(g.dir)
	toolbox.Context = g.context(toolbox.Readable)
	withSaved := toolbox.Context
	for _, rule := range saved {
		withSaved.Saved = append(withSaved.Saved, rule.SavedRule)
	}
	toolbox.Policy = g.policy.In(withSaved)
	return err
}

// context tells a policy where it is. The skills are the places of those that the user keeps.
func (g guard) context(skills []string) policies.Context {
	root, marked := config.RootDir(canonical(g.dir))
	context := policies.Context{Home: canonical(g.home.config.Dir), File: g.file, Root: root, Open: slices.Clip(skills)}
	if user, err := os.UserHomeDir(); err == nil {
		context.UserHome = canonical(user)
	}
	// ~/.local/src/site may be a project like any other. ~/.config stays closed even if it is a repository.
	if marked && filepath.Dir(root) != context.UserHome {
		context.Open = append(context.Open, root)
	}
	return context
}

func (g guard) save(rules []policies.Rule, approved bool) error {
	store, err := g.home.store()
	if err != nil {
		return err
	}
	rules = slices.Clone(rules)
	for i := range rules {
		if rules[i].Action = policies.Deny; approved {
			rules[i].Action = policies.Allow
		}
	}
	return store.SaveRules(rootOf(g.dir), rules, time.Now().UnixMicro())
}

// An Explanation is what the gate would say about a call, and why.
type Explanation struct {
	Verdict  engine.Verdict      `json:"verdict"`
	Parts    []policies.Part     `json:"parts"`
	Warnings schemas.Diagnostics `json:"warnings,omitempty"`
}

// Explain judges a model's call without making it, so a URL counts as composed.
// The tool is "toolset.tool", or a bare name that only one tool has.
func (h *Home) Explain(_ context.Context, opts Options, tool string, args []byte) (e Explanation, err error) {
	opts.Dir = canonical(opts.Dir)
	g, warnings, err := h.findPolicy(h.config, opts.Policy, opts.Dir)
	if err != nil {
		return e, err
	}
	toolbox := host.Toolbox{Catalog: builtinTools(), Env: tools.Env{Root: opts.Dir, Dir: opts.Dir}}
	if err := g.arm(&toolbox); err != nil {
		return e, err
	}
	call := tools.Call{Args: args}
	if call.Toolset, call.Tool, err = splitToolName(tool, toolbox.Specs); err != nil {
		return e, err
	}
	e.Verdict, e.Parts = toolbox.Explain(call)
	e.Warnings = warnings
	return e, nil
}

func splitToolName(name string, installed []tools.Spec) (toolset, tool string, err error) {
	if toolset, tool, ok := strings.Cut(name, "."); ok {
		return toolset, tool, nil
	}
	var names []string
	for _, spec := range installed {
		if _, bare := schemas.CanonicalTool(name, name); spec.Name == bare {
			return spec.Toolset, spec.Name, nil
		}
		names = append(names, spec.Name)
	}
	return "", "", fmt.Errorf("tool %q %w: write it as toolset.tool %s", name, ErrNotFound, schemas.Suggest(name, names))
}

// A Decision is how the gate settled one call.
type Decision struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Run     string    `json:"run"`
	Dir     string    `json:"dir"`
	Tool    string    `json:"tool"`
	Title   string    `json:"title"`
	Allowed bool      `json:"allowed"`
	// By is "policy", "person", "auto", "judge" or "timeout", and empty if no answer was given.
	By     string            `json:"by"`
	Policy policies.Decision `json:"policy"`
	// Reason is the one that came with the answer.
	Reason string `json:"reason,omitempty"`
}

// Decisions lists the latest decisions in a folder, or in all if that is "", newest first. A limit of 0 lists all.
func (h *Home) Decisions(dir string, limit int) (list []Decision, _ error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	answers := map[string]engine.Answer{}
	types := []string{engine.CallDecided{}.Type(), engine.Answered{}.Type()}
	err = store.ReadBack(folderFilter(dir), types, func(s journal.Session, r journal.Record) bool {
		card := recordOf(r).Card()
		switch e := r.Event.(type) {
		case engine.Answered:
			answers[card] = e.Answer
		case engine.CallDecided:
			d := Decision{
				Time: r.Time, Session: s.ID, Run: r.Run, Dir: s.Dir, Tool: e.Call.Name(), Title: e.Action.Title,
				Allowed: e.Decision.Action == policies.Allow, By: "policy", Policy: e.Decision,
			}
			if answer, asked := answers[card]; asked || e.Decision.Action == policies.Approve {
				d.Allowed, d.By, d.Reason = answer.Approved, string(answer.By), answer.Reason
			}
			if delete(answers, card); e.Invalid == "" {
				list = append(list, d)
			}
		}
		return limit == 0 || len(list) < limit
	})
	if err != nil {
		return nil, err
	}
	return h.redactDecisions(store, list)
}
