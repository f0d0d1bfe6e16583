package effects

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A guard is the policy of one pass.
type guard struct {
	resources *Resources // nil for a policy that is in no home
	dir       string
	folders   []string // the project's others
	policy    *policies.Policy
	file      string
}

// PolicyFile is the file of the policy in force, or "" for a preset.
func (s *Setup) PolicyFile() string { return s.guard.file }

// CheckPolicy returns what would stop a run in a folder from using a policy.
func (r *Resources) CheckPolicy(name, dir string) error {
	_, _, err := r.findPolicy(r.home, name, Canonical(dir))
	return err
}

// findPolicy returns the policy for a folder, and its warnings. Unless one is
// asked for by name, the policy of a project around that folder's binds too.
func (r *Resources) findPolicy(files config.Folder, name, dir string) (guard, schemas.Diagnostics, error) {
	g, warnings, err := r.findOwnPolicy(files, name, dir)
	root := rootOf(dir)
	if err != nil || name != "" || filepath.Dir(root) == root {
		return g, warnings, err
	}
	outerRoot, marked := config.RootDir(filepath.Dir(root))
	if !marked {
		return g, warnings, nil
	}
	outer, _, err := r.findPolicy(r.home.At(outerRoot), "", outerRoot)
	if err != nil {
		return g, warnings, err
	}
	g.policy = g.policy.Inside(outer.policy, outerRoot)
	return g, warnings, nil
}

// withFolders makes other folders part of the project. The policy that would hold
// in each of them can deny or ask there, as an enclosing project's can, and allows nothing.
func (g guard) withFolders(policyName string, folders []string) (guard, error) {
	if policyName != "" {
		policyName = cmp.Or(g.file, policyName) // a relative name would be looked for in the other folder
	}
	g.folders = folders
	for _, folder := range folders {
		root, marked := config.RootDir(folder)
		if !marked || root == rootOf(g.dir) {
			continue
		}
		its, _, err := g.resources.findPolicy(g.resources.home.At(folder), policyName, folder)
		if err != nil {
			return g, fmt.Errorf("the policy of the added folder %s: %w", folder, err)
		}
		g.policy = g.policy.Inside(its.policy, root)
	}
	return g, nil
}

// findOwnPolicy returns the policy of a run, with all else that binds it, and its warnings.
func (r *Resources) findOwnPolicy(files config.Folder, name, dir string) (g guard, findings schemas.Diagnostics, _ error) {
	found, err := files.FindPolicies(name, dir)
	if err != nil {
		return g, nil, err
	}
	g = guard{resources: r, dir: dir}
	if !found.InForce.Builtin {
		g.file = Canonical(found.InForce.Name)
	}
	if g.policy, findings = r.files.policy(found.InForce); findings.Err() != nil {
		return g, findings, findings.Err()
	}
	if found.Replaced != nil {
		// One that was trusted with a mistake in it never decided anything.
		if earlier, problems := policies.Parse(found.Replaced.Name+" (as trusted)", found.Replaced.Data); problems.Err() == nil {
			g.policy = g.policy.HeldTo(earlier)
		}
	}
	for _, file := range found.Unvetted {
		restrictions, problems := r.files.policy(file)
		if err := problems.Err(); err != nil {
			return g, nil, config.Unvetted(err)
		}
		g.policy = g.policy.RestrictedBy(restrictions)
	}
	return g, findings, nil
}

// context tells a policy where it is. The skills are the places of those that the user keeps.
func (g guard) context(skills []string) policies.Context {
	root, marked := config.RootDir(Canonical(g.dir))
	context := policies.Context{Home: Canonical(g.resources.home.Dir), File: g.file, Root: root, Folders: g.folders, Open: slices.Clip(skills)}
	if user, err := os.UserHomeDir(); err == nil {
		context.UserHome = Canonical(user)
	}
	// ~/.local/src/site may be a project like any other. ~/.config stays closed even if it is a repository.
	open := func(root string, marked bool) {
		if marked && filepath.Dir(root) != context.UserHome {
			context.Open = append(context.Open, root)
		}
	}
	open(root, marked)
	for _, folder := range g.folders {
		open(config.RootDir(folder))
	}
	return context
}

func rootOf(dir string) string {
	root, _ := config.RootDir(Canonical(dir))
	return root
}
