package effects

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/policies"
)

// A screen judges the files that Catena itself reads for a model. Nobody is
// asked, so a file that read_file would have to ask about is refused.
type screen struct {
	dir      string
	policies func() (screenPolicies, error)
}

// screenPolicies are the policy in force, and the same with no default action.
type screenPolicies struct{ inForce, rulesAlone *policies.Policy }

// newScreen calls findGuard, and place, only once there is a file to judge.
func newScreen(dir string, findGuard func() (guard, error), place func(guard) (policies.Context, error)) screen {
	return screen{dir: dir, policies: sync.OnceValues(func() (screenPolicies, error) {
		g, err := findGuard()
		if err != nil {
			return screenPolicies{}, err
		}
		context, err := place(g)
		return screenPolicies{g.policy.In(context), policies.FloorAlone().RestrictedBy(g.policy).In(context)}, err
	})}
}

// ofProject says why a file of the project, or of a folder above it, may not be read.
func (s screen) ofProject(path string) error {
	return s.within(config.LinkBoundary(config.ProjectDir(s.dir)), path)
}

func (s screen) within(boundary, path string) error {
	target, err := toolkit.Resolve("", path)
	if err != nil {
		return err
	}
	if !toolkit.Within(boundary, target) {
		return refusal(path, target, "lies outside the project")
	}
	return s.byPolicy(path, target)
}

// Withholds says why the lines of a file may not be put where a model or a shared page could get them. Its path has no links.
func (s *Setup) Withholds(path string) error { return s.screen.byPolicy(path, path) }

func (s screen) byPolicy(path, target string) error {
	armed, err := s.policies()
	if err != nil {
		return fmt.Errorf("no policy says that it may be read: %w", err)
	}
	// A default action is about the files that a model picks, and a link picks one too.
	isOpen := func(name string) bool {
		return armed.inForce.MayReveal(s.dir, name) || name == path && armed.rulesAlone.MayReveal(s.dir, name)
	}
	if !isOpen(target) || !isOpen(path) {
		return refusal(path, target, "may hold secrets, or is closed by the policy")
	}
	return nil
}

// ofUser says why a file in the user's own home may not be read. Their links
// may lead to Markdown anywhere, among their dot-files too, but to no secret.
func (s screen) ofUser(path string) error {
	target, err := toolkit.Resolve("", path)
	switch {
	case err != nil || target == path:
		return err
	case policies.NamedLikeSecret(target):
		return refusal(path, target, "may hold secrets")
	case strings.EqualFold(filepath.Ext(target), ".md"):
		return nil
	}
	return s.within(filepath.Dir(target), target)
}

func refusal(path, target, why string) error {
	if target == path {
		return errors.New("it " + why)
	}
	return fmt.Errorf("it leads to %s, which %s", target, why)
}

// userHome is "" if the user has none.
func userHome() string {
	dir, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return Canonical(dir)
}
