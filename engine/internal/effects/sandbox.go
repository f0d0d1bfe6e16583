package effects

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/sandbox"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// CheckSandbox says why commands cannot be confined to a folder, and what to do about it.
func CheckSandbox(dir string) error {
	if holdsUserHome(dir) {
		return fmt.Errorf("the sandbox cannot be used in %s: a command could change all of your home folder\nStart Catena in a project's folder", dir)
	}
	return sandbox.Check()
}

func holdsUserHome(dir string) bool {
	home := userHome()
	return home != "" && toolkit.Within(dir, home)
}

// SandboxSpec gives the limits that a process must be started within, as things stand, or nil if the run is not sandboxed.
func (e *Effects) SandboxSpec() (*sandbox.Spec, error) {
	box, err := e.toolbox()
	if err != nil || !box.Sandbox {
		return nil, err
	}
	spec, err := box.sandboxSpec()
	spec.ReadOnly = box.PlanFile != ""
	return &spec, err
}

// sandboxSpec turns the project and its policy into the sandbox's terms.
func (t *toolbox) sandboxSpec() (sandbox.Spec, error) {
	project := t.sandboxProject()
	for _, folder := range append([]string{project}, t.Context.Folders...) {
		if err := CheckSandbox(folder); err != nil {
			return sandbox.Spec{}, err
		}
	}
	fences := t.Policy.Fences(t.Env.Root)
	spec := sandbox.Spec{
		Project: project, Writable: t.Context.Folders, Readable: slices.Clip(t.Readable), Home: t.Context.Home, Temp: t.SandboxTemp,
		Hidden: fences.Hidden, Protected: fences.Protected, Revealed: fences.Revealed, Hosts: t.Policy.SandboxHosts(),
	}
	if t.Context.File != "" {
		spec.Protected = append(spec.Protected, policies.FenceGlob(t.Context.File))
	}
	for _, tree := range t.Worktrees {
		history, err := tree.SourceGitDir(context.Background()) // it takes a moment
		if err != nil {
			return sandbox.Spec{}, err
		}
		spec.Readable = append(spec.Readable, history)
	}
	if fences.Partial {
		for _, folder := range append([]string{project}, t.Context.Folders...) {
			t.fenceEachFile(folder, &spec)
		}
	}
	return spec, nil
}

// sandboxProject is the project's root, so that git works from a subfolder too.
func (t *toolbox) sandboxProject() string {
	if root := (folder{tree: t.Context.Worktree}).inCopy(t.Context.Root); root != "" && toolkit.Within(root, t.Env.Root) && !holdsUserHome(root) {
		return root
	}
	return t.Env.Root
}

// fenceEachFile asks the policy about every file in a folder, for the rules that are more than a glob.
func (t *toolbox) fenceEachFile(folder string, spec *sandbox.Spec) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be listed cannot be judged
			spec.Hidden = append(spec.Hidden, policies.FenceGlob(path))
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
		default:
			if hidden, protected := t.Policy.Fence(t.Env.Root, path); hidden {
				spec.Hidden = append(spec.Hidden, policies.FenceGlob(path))
			} else if protected {
				spec.Protected = append(spec.Protected, policies.FenceGlob(path))
			}
		}
		return nil
	})
}

// confinement says how a call with this decision is to run. Only a command or an outside agent is confined.
func (t *toolbox) confinement(call tools.Call, action tools.Action, decision policies.Decision) tools.Confinement {
	onlyReads := !call.Configured && (t.PlanFile != "" || decision.Rule.File == "builtin:readonly")
	switch {
	case schemas.CanonicalToolset(call.Toolset) != schemas.ShellToolset && (call.Toolset != schemas.ACPAgentToolset || !t.Sandbox):
		return ""
	case action.Sandbox == tools.OutsideSandbox:
		return tools.OutsideSandbox
	case onlyReads && (t.Sandbox || decision.Action != policies.Deny && t.mayConfine(action.Path)):
		return tools.ReadOnlySandbox
	case t.Sandbox:
		return tools.InSandbox
	}
	return ""
}

// mayConfine reports whether the sandbox is there for a command that nobody asked to have confined.
func (t *toolbox) mayConfine(dir string) bool {
	return !t.Env.NoDisk && t.inSandboxedProject(dir) && !slices.ContainsFunc(t.Context.Folders, holdsUserHome) && CheckSandbox(t.sandboxProject()) == nil
}

func (t *toolbox) inSandboxedProject(dir string) bool {
	return toolkit.Within(t.sandboxProject(), dir) || slices.ContainsFunc(t.Context.Folders, func(folder string) bool { return toolkit.Within(folder, dir) })
}

// leavingSandbox puts a command to the person, whatever allows it.
func leavingSandbox(decision policies.Decision) policies.Decision {
	reason := "This command would run OUTSIDE the sandbox, with all your rights."
	if decision.Action == policies.Approve {
		reason = strings.TrimSpace(reason + " " + decision.Reason)
	}
	return policies.Decision{Action: policies.Approve, PersonOnly: true, Timeout: decision.Timeout, Rule: schemas.Pos{File: "sandbox"}, Reason: reason}
}

// strictestConfinement joins how a command was allowed to run and how it would be now, since the mode may have changed meanwhile.
func strictestConfinement(approved, now tools.Confinement) tools.Confinement {
	switch {
	case approved == tools.ReadOnlySandbox || now == tools.ReadOnlySandbox:
		return tools.ReadOnlySandbox
	case approved == tools.InSandbox || now == tools.InSandbox || now == tools.OutsideSandbox && approved != now:
		return tools.InSandbox
	}
	return ""
}

// confiner gives a call's [tools.Env.Confine], or nil for one that runs as it is.
func (t *toolbox) confiner(call tools.Call, action tools.Action, how tools.Confinement) func(words, env []string) (tools.Confined, error) {
	if how == "" {
		return nil
	}
	return func(words, env []string) (tools.Confined, error) {
		spec, err := t.sandboxSpec()
		if err != nil {
			return tools.Confined{}, err
		}
		if spec.ReadOnly = how == tools.ReadOnlySandbox; spec.ReadOnly {
			spec.Readable, spec.Writable, spec.Hosts = slices.Concat(spec.Readable, spec.Writable), nil, nil
		}
		if call.Configured {
			spec.Readable = slices.Concat(spec.Readable, hookFiles(action.Command))
		}
		run, err := sandbox.Wrap(spec, words, env)
		if err != nil {
			return tools.Confined{}, err
		}
		return tools.Confined{Words: run.Argv, Explain: func(output string) string {
			limit := run.Explain(output)
			if limit != "" && t.Sandbox && !toolkit.FromTask(call) {
				limit += " If it must get past that, call it again with outside_sandbox: true, which asks the user."
			}
			return limit
		}}, nil
	}
}

// hookFiles lists the scripts that a hook's command names by their whole path. The user may keep them anywhere.
func hookFiles(command string) (files []string) {
	home := userHome()
	expand := strings.NewReplacer("~/", home+"/", "$HOME/", home+"/", "${HOME}/", home+"/", `"`, "", "'", "")
	for word := range strings.FieldsSeq(expand.Replace(command)) {
		if info, err := os.Stat(word); err == nil && filepath.IsAbs(word) && info.Mode().IsRegular() && !policies.NamedLikeSecret(word) {
			files = append(files, word)
		}
	}
	return files
}
