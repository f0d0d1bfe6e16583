package effects

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// listingTime is how long git may take to say which files a line would show.
const listingTime = 30 * time.Second

// checkGitViews refuses a model's line if git would show it a file that the
// policy withholds. It starts git, which obeys the repository's config, and so
// comes only after the line has passed the gate, and is confined as the line is.
func (t *toolbox) checkGitViews(ctx context.Context, env *tools.Env, call policies.Call) error {
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	for _, view := range t.Policy.GitViews(call) {
		for _, dir := range view.Dirs {
			if err := (repository{dir, view.Globals, env.SecretNames, env.Confine}).check(ctx, view); err != nil {
				return fmt.Errorf("the command did not run: `%s` %w", view.Text, err)
			}
		}
	}
	return nil
}

// A repository is git as one command would start it.
type repository struct {
	dir              string
	globals, without []string
	confine          func(words, env []string) (tools.Confined, error)
}

func (r repository) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(r.globals, args)...)
	cmd.Dir, cmd.WaitDelay = r.dir, time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(r.without, name)
	})
	if r.confine != nil {
		confined, err := r.confine(cmd.Args, cmd.Env)
		if err != nil {
			return "", err
		}
		cmd.Path, cmd.Args = confined.Words[0], confined.Words
	}
	out, err := cmd.Output()
	if cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == 1 { // no match, or a difference
		err = nil
	}
	return string(out), err
}

func (r repository) check(ctx context.Context, view policies.GitView) error {
	for _, id := range view.ObjectIDs {
		if kind, _ := r.git(ctx, "cat-file", "-t", id); kind == "blob\n" { // most such words are commits, or no object
			return fmt.Errorf("gives a file by its hash, %s, so the policy cannot judge it; write REVISION:PATH", id)
		}
	}
	names, exact := r.shown(ctx, view.Lister)
	start := r.dir
	if top, err := r.git(ctx, "rev-parse", "--show-toplevel"); err == nil && !slices.Contains(view.Lister, "--no-index") {
		start = strings.TrimSuffix(top, "\n")
	}
	if ctx.Err() != nil {
		return fmt.Errorf("covers too much to tell within %s whether it would show a secret; give it fewer commits or paths", listingTime)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch {
		case !view.Withholds(toolkit.Abs(start, filepath.FromSlash(name))):
		case exact:
			return fmt.Errorf("would show %q, which the policy keeps from models; list the files with --name-only, and give the paths that you need after --", name)
		default:
			return fmt.Errorf("might show %q, which the policy keeps from models; run git diff, show, log or grep alone, with its revisions written out", name)
		}
	}
	return nil
}

// shown lists the files that a view shows. If git cannot say, they are all that the repository has held or could add.
func (r repository) shown(ctx context.Context, lister []string) (names []string, exact bool) {
	if lister != nil && len(lister) == 0 {
		return nil, true
	}
	if lister != nil {
		out, err := r.git(ctx, lister...)
		switch {
		case err == nil && lister[0] == "grep":
			return grepNames(out), true
		case err == nil:
			return rawNames(out), true
		}
	}
	// Outside a repository these fail, and there is nothing to show.
	present, _ := r.git(ctx, "ls-files", "-z", "--full-name", "--cached", "--others", "--exclude-standard", ":/")
	inSubmodules, _ := r.git(ctx, "ls-files", "-z", "--full-name", "--recurse-submodules", ":/")
	past, _ := r.git(ctx, "log", "--all", "--reflog", "--root", "-m", "--raw", "-z", "--no-renames", "--no-relative", "--format=")
	return slices.Concat(fields(present), fields(inSubmodules), rawNames(past)), false
}

func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// grepNames also gives each name without the revision that may stand before it.
func grepNames(out string) []string {
	names := fields(out)
	for _, name := range slices.Clone(names) {
		if _, path, found := strings.Cut(name, ":"); found {
			names = append(names, path)
		}
	}
	return names
}

// rawRecord is a line of git's --raw format: modes, hashes and a status, and then two names for a rename or a copy, or else one.
var rawRecord = regexp.MustCompile(`:(?:\d{6} ){2,}(?:[0-9a-f.]+ ){2,}(?:[RC]\d+\x00([^\x00]+)|[A-Z]+\d*)\x00([^\x00]+)`)

// rawNames finds the records among whatever else the command prints, such as commits' messages.
func rawNames(out string) (names []string) {
	for _, record := range rawRecord.FindAllStringSubmatch(out, -1) {
		if record[1] != "" {
			names = append(names, record[1])
		}
		names = append(names, record[2])
	}
	return names
}
