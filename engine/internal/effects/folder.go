package effects

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/internal/worktree"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// A folder is where a body works. The settings, the policy, trust and the notes stay those of the checkout.
type folder struct {
	// dir starts from the project's folder. It is "" outside any body that has one of its own.
	dir string
	// tree is zero in the checkout itself. In a worktree of a worktree, its Checkout is still the user's.
	tree policies.Worktree
	// lenders are the worktree and those around it, each of which has its history from its source.
	lenders []worktree.Tree
	// variables are those that name the checkout, as they name the worktree.
	variables []string
}

func (f folder) inCopy(path string) string { return worktree.Move(path, f.tree.Checkout, f.tree.Copy) }

func (f folder) inCheckout(path string) string {
	return worktree.Move(path, f.tree.Copy, f.tree.Checkout)
}

// Root is the project's folder, or what stands for it in a worktree.
func (e *Effects) Root() string { return e.folder.inCopy(e.setup.opts.root()) }

// WorkDir is where relative paths start and commands run.
func (e *Effects) WorkDir() string {
	if e.folder.dir == "" {
		return e.setup.opts.workDir()
	}
	return filepath.Join(e.Root(), e.folder.dir)
}

// FindFolder gives the path from the project's folder to the one that a task's "dir" names.
func (e *Effects) FindFolder(dir string) (string, error) {
	env := &tools.Env{NoDisk: e.setup.noDisk}
	path, err := toolkit.Locate(env, e.WorkDir(), dir)
	if err != nil {
		return "", fmt.Errorf("dir %w", err)
	}
	if !toolkit.Within(e.Root(), path) {
		return "", fmt.Errorf("dir %q leads to %s, outside the project %s: name a folder within it, or run the chain in a folder that holds both", dir, path, e.Root())
	}
	if info, err := os.Stat(path); !env.NoDisk && (err != nil || !info.IsDir()) {
		return "", fmt.Errorf("dir %q is not a folder in %s: correct the name, or make the folder in an earlier task", dir, e.WorkDir())
	}
	name, err := filepath.Rel(e.Root(), path)
	return filepath.ToSlash(name), err
}

// In gives the effects of a body in a folder that [Effects.FindFolder] gave.
func (e *Effects) In(dir string) *Effects {
	its := *e
	its.folder.dir = dir
	return &its
}

// MakeWorktree copies the project's repository as these effects see it, for work in a folder that [Effects.FindFolder] gave.
func (e *Effects) MakeWorktree(ctx context.Context, tree worktree.Tree, dir string) error {
	return tree.Make(ctx, filepath.Join(e.Root(), dir), Canonical(e.setup.resources.home.Dir))
}

// InWorktree gives the effects of an isolated body, and what ends its background commands.
// Its files are nothing to the editor or to /undo.
func (e *Effects) InWorktree(tree worktree.Tree) (_ *Effects, stopJobs func()) {
	its, jobs := *e, new(shell.Jobs)
	its.folder.tree = policies.Worktree{Copy: tree.Copy(), Checkout: e.folder.inCheckout(tree.Source)}
	its.folder.lenders = append(slices.Clip(e.folder.lenders), tree)
	its.folder.variables = worktree.MoveVariables(os.Environ(), its.folder.tree.Checkout, tree.Copy())
	jobs.Variables = its.folder.variables
	its.wiring.Workspace, its.wiring.Changing, its.wiring.Jobs = tools.Workspace{}, nil, jobs
	return &its, jobs.Close
}

// moveToolbox makes a toolbox of the project's one of the body's folder.
func (e *Effects) moveToolbox(box *toolbox) {
	box.Env.Root, box.Env.Dir = e.Root(), e.WorkDir()
	if e.folder.tree.Copy == "" {
		return
	}
	box.Policy, box.Context.Worktree = box.Policy.InWorktree(e.folder.tree), e.folder.tree
	// The project's other folders have no copy, so they can only be read.
	box.Readable, box.Context.Folders = slices.Concat(box.Readable, box.Context.Folders), nil
	box.Borrowed, box.Worktrees = false, e.folder.lenders
	box.Env.Variables, box.Env.SecretNames = e.folder.variables, slices.Concat(box.Env.SecretNames, worktree.RepositoryVariables)
	checkOriginal := box.CheckHook
	box.CheckHook = func(command, dir string) error {
		dir = e.folder.inCheckout(dir)
		return cmp.Or(checkOriginal(command, dir), e.setup.resources.home.CheckHookCopy(e.setup.opts.Dir, command, dir, e.folder.inCopy))
	}
}

// besideWorktree leaves to a person a question about a local MCP server's tool, since that server works in the checkout.
func (t *toolbox) besideWorktree(call tools.Call, decision policies.Decision) policies.Decision {
	serves := func(s *mcpclient.Server) bool { return s.Toolset == call.Toolset && s.IsLocal() }
	if t.Context.Worktree.Copy != "" && decision.Action == policies.Approve && slices.ContainsFunc(t.Servers, serves) {
		decision.PersonOnly = true
		decision.Reason = strings.TrimSpace("This server works in the checkout, not in the worktree, and may change it. " + decision.Reason)
	}
	return decision
}

// moveHook has a hook's command run in the worktree, whose files are the ones that it is to check or format.
func (e *Effects) moveHook(call tools.Call) tools.Call {
	var args map[string]string
	if !call.Configured || e.folder.tree.Copy == "" || json.Unmarshal(call.Args, &args) != nil {
		return call
	}
	args["cwd"] = e.folder.inCopy(args["cwd"])
	call.Args, _ = plainjson.Marshal(args) // they are texts
	return call
}

// notesSetup is a setup whose notes are those of the body's folder. They are read in the
// checkout, which also has those that git ignores and those above the repository.
func (e *Effects) notesSetup() *Setup {
	if e.folder.dir == "" {
		return e.setup
	}
	its := *e.setup
	its.opts.CaseDir, its.opts.WorkDir = e.folder.inCheckout(e.WorkDir()), ""
	return &its
}

// Diff tells what has changed in a worktree that these effects have made.
func (e *Effects) Diff(ctx context.Context, tree worktree.Tree) (changes engine.Changes, err error) {
	changes.Diff, changes.Files, err = tree.Diff(ctx, e.Root())
	return changes, err
}
