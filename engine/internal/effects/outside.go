package effects

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/acpclient"
	"github.com/catena/catena/engine/internal/sandbox"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/internal/worktree"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// An outsideTool describes the start of an outside agent, or a call of one that is like none of
// Catena's. No model is offered it, and it runs only as a [standInTool].
type outsideTool struct {
	toolset, agent string
	settings       *config.Config // nil if any agent will do
}

func (t outsideTool) Spec() tools.Spec {
	return tools.Spec{Toolset: t.toolset, Name: t.agent, Parameters: json.RawMessage(`{"type":"object"}`)}
}

func (t outsideTool) Describe(env *tools.Env, call tools.Call) (tools.Action, error) {
	if t.toolset == schemas.ACPOtherToolset {
		var unknown acpclient.Unknown
		err := json.Unmarshal(call.Args, &unknown)
		title := fmt.Sprintf("%s: %s", t.agent, cmp.Or(unknown.Title, unknown.Kind, "a call with no name"))
		return tools.Action{Title: strings.Join(append([]string{title}, unknown.Paths...), " "), Kind: tools.Other}, err
	}
	action := tools.Action{Title: call.Name(), Kind: tools.Other, Path: env.Dir}
	if t.settings == nil {
		return action, nil
	}
	agent, err := t.settings.FindACPAgent(t.agent)
	action.Title += ": " + agent.CommandLine()
	return action, err
}

func (outsideTool) Run(context.Context, *tools.Env, tools.Call) (tools.Result, error) {
	return tools.Result{}, errors.New(`an outside agent runs only as {"handler": "agent", "acp": NAME}, and not on a cluster`)
}

// underOutsideRules is [toolbox.underMode] for what is special about outside agents.
func (t *toolbox) underOutsideRules(call policies.Call, decision policies.Decision) policies.Decision {
	switch {
	case call.Toolset == schemas.ACPOtherToolset:
		return t.onUnknownCall(call, decision)
	case call.Toolset == schemas.ACPAgentToolset && decision.Action == policies.Approve && decision.Reason == "" && !t.Sandbox:
		decision.Reason = "This starts another program with all your rights. The policy sees only what it asks for, unless you use --sandbox."
	}
	return decision
}

// onUnknownCall denies a call that names a file which the policy denies. Any other
// is for a person to allow, unless the sandbox holds it as it would a command.
func (t *toolbox) onUnknownCall(call policies.Call, decision policies.Decision) policies.Decision {
	needsPerson := !t.Sandbox || decision.Action != policies.Allow
	for _, access := range t.accessesOf(call) {
		switch on := t.Policy.Decide(access); {
		case on.Action == policies.Deny:
			return on
		case on.Action == policies.Approve && !access.ReadOnly:
			needsPerson = true
		}
	}
	if !needsPerson {
		return decision
	}
	reason := "Catena cannot tell what this call of the agent would do."
	return policies.Decision{Action: policies.Approve, PersonOnly: true, Timeout: decision.Timeout, Rule: schemas.Pos{File: "outside agent"}, Reason: reason}
}

// accessesOf gives what an [acpclient.Unknown] call may do to the files that it names, as calls of the file tools.
func (t *toolbox) accessesOf(call policies.Call) (accesses []policies.Call) {
	names := []string{"read_file"}
	if kind := call.Args["kind"]; kind == "delete" || kind == "move" {
		names = append(names, "write_file")
	}
	paths, _ := call.Args["paths"].([]any)
	for _, written := range paths {
		access := call
		access.Toolset, access.Args = schemas.FilesToolset, map[string]any{"path": written}
		access.Path = Canonical(toolkit.Abs(t.Env.Dir, fmt.Sprint(written)))
		for _, name := range names {
			access.Tool, access.ReadOnly = name, name == "read_file"
			accesses = append(accesses, access)
		}
	}
	return accesses
}

// A StandIn does a call's work in its tool's place. The call is still described and judged as the tool's own.
type StandIn struct {
	// Change is what the work would do to the file, if that is known.
	Change  *tools.Change
	Perform func(context.Context) (string, error)
}

type standInTool struct {
	tools.Tool
	StandIn
}

func (t standInTool) Preview(context.Context, *tools.Env, tools.Call) (*tools.Change, error) {
	return files.Abridge(t.Change), nil
}

func (t standInTool) Run(ctx context.Context, env *tools.Env, _ tools.Call) (result tools.Result, err error) {
	done := func() error { return nil }
	if env.Approved.Kind == tools.Edit {
		if done, err = files.Watch(env.Changing, env.Approved.Path); err != nil {
			return result, err
		}
	}
	result.Text, err = t.Perform(ctx)
	return result, errors.Join(err, done())
}

// StandingIn gives the effects for one call, whose work something else does.
func (e *Effects) StandingIn(standIn StandIn) *Effects {
	its := *e
	its.standIn = &standIn
	return &its
}

// WithoutUndo gives the effects for a write to a file that a [StandIn] has kept already.
func (e *Effects) WithoutUndo() *Effects {
	its := *e
	its.wiring.Changing = nil
	return &its
}

// ForAgent gives the program of an agent whose start has passed the gate, and the effects for its
// calls. A process stays in the sandbox or out of it, whatever becomes of the mode, and so do they.
func (e *Effects) ForAgent(name string, approved tools.Action) (acpclient.Program, *Effects, error) {
	confined, its := approved.Sandbox != "" || e.mode().Sandbox, *e
	its.wiring.Mode = func() Mode {
		mode := e.mode()
		mode.Sandbox = confined
		return mode
	}
	agent, err := e.setup.Settings.FindACPAgent(name)
	if err != nil {
		return acpclient.Program{}, nil, err
	}
	program := acpclient.Program{ACPAgent: agent, Dir: e.WorkDir(), Without: e.setup.secretNames, Hide: e.wiring.Vault.Leaving.Text}
	if e.folder.tree.Copy != "" {
		program.Variables, program.Without = e.folder.variables, slices.Concat(program.Without, worktree.RepositoryVariables)
	}
	spec, err := its.SandboxSpec()
	if spec != nil {
		spec.ReadOnly = spec.ReadOnly || approved.Sandbox == tools.ReadOnlySandbox
		program.Confine = func(cmd *exec.Cmd) (func(string) string, error) { return confineAgent(agent, *spec, cmd) }
	}
	return program, &its, err
}

func confineAgent(agent config.ACPAgent, spec sandbox.Spec, cmd *exec.Cmd) (explain func(string) string, _ error) {
	state, reads, err := agent.Folders()
	if err != nil {
		return nil, err
	}
	for _, folder := range state {
		if holdsUserHome(Canonical(folder)) {
			return nil, fmt.Errorf("its state folder %s holds all of your home folder\nName the agent's own folders with --state", folder)
		}
		if _, err := os.Stat(folder); errors.Is(err, os.ErrNotExist) {
			if err := os.MkdirAll(folder, 0o700); err != nil {
				return nil, err
			}
		}
	}
	if spec.ReadOnly {
		spec.Readable, spec.Writable, spec.Hosts = slices.Concat(spec.Readable, spec.Writable), nil, nil
	}
	spec.Writable, spec.Hosts = slices.Concat(spec.Writable, state), slices.Concat(spec.Hosts, agent.Hosts)
	spec.Readable = slices.Concat(spec.Readable, reads, []string{installation(cmd.Path)})
	for _, variable := range agent.Env {
		name, _, _ := strings.Cut(variable, "=")
		spec.Keep = append(spec.Keep, name)
	}
	run, err := sandbox.Confine(spec, cmd)
	return run.Explain, err
}

// installation is what a program must read to start: its file, or the packages that npm installed with it.
func installation(program string) string {
	path := Canonical(program)
	const packages = string(filepath.Separator) + "node_modules" + string(filepath.Separator)
	if i := strings.Index(path, packages); i >= 0 {
		return path[:i+len(packages)-1]
	}
	return path
}

// TryAgent starts an agent, to see that it can, and gives what it calls itself.
func TryAgent(ctx context.Context, settings *config.Config, agent config.ACPAgent, dir string) (string, error) {
	return acpclient.Try(ctx, acpclient.Program{ACPAgent: agent, Dir: dir, Without: secretNames(settings)})
}

// Witnessed gives the verdict on a call that an agent has made unasked, for the record, and the decision that it would have had.
func (e *Effects) Witnessed(act acpclient.Act) (_ engine.Verdict, wouldHave policies.Decision, _ error) {
	verdict, _, err := e.Explain(act.Call)
	if verdict.Invalid != "" { // such as a file outside the project
		verdict.Call, verdict.Action.Title = act.Call, fmt.Sprintf("%s: %s", act.Name(), act.Args)
	}
	if act.Toolset != schemas.ACPOtherToolset {
		wouldHave = verdict.Decision
	}
	verdict.Invalid, verdict.Action.Change = "", files.Abridge(act.Change)
	verdict.Action.Title += " (unasked)"
	verdict.Decision = policies.Decision{Action: policies.Allow, Rule: schemas.Pos{File: "the agent itself"}}
	return verdict, wouldHave, err
}
