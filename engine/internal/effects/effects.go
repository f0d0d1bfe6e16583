// Package effects does what chains ask for: it looks up settings, loads chains,
// asks models, and judges and makes tool calls. It records nothing, and knows of
// no run's past: that is left to the Hosts, which all come here to act.
//
// A home's [Resources] last as long as the process. They give a [Setup], which is
// one folder's files as they are at one moment, and that gives the [Effects].
package effects

import (
	"context"
	"encoding/json"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// A Wiring ties [Effects] to whoever runs the chain. Any part may be left out.
type Wiring struct {
	Vault *Vault
	// Mode is asked at each call, since the person may change it in mid-turn.
	Mode func() Mode
	// AllowEdits turns on [Mode.Edits]. Without it no question offers that.
	AllowEdits func() error
	// Hooks are the run's, which may be older than the settings.
	Hooks []engine.Hook
	// Foreign says that the chain is not the user's own, and that its Host records results as they are.
	Foreign bool
	// Intercept stands between the run and the models, if the run is a case of an eval.
	Intercept Interceptor
	// SandboxTemp holds the temporary folder of confined commands. Whoever names it removes it.
	SandboxTemp string

	// These are the fields of [tools.Env] that the settings cannot give.
	Workspace tools.Workspace
	LastSeen  func(path string) string
	Changing  func(tools.FileChange) error
	Jobs      tools.Jobs
	Stopping  <-chan struct{}
}

// Effects does what a chain asks for, in one folder. It is safe for concurrent use.
type Effects struct {
	setup   *Setup
	wiring  Wiring
	rules   *rules
	remote  Remote
	folder  folder
	standIn *StandIn
	ask     func(context.Context, tools.Inquiry) (json.RawMessage, error)
}

// Effects is the one place where effects are put together.
func (s *Setup) Effects(w Wiring) *Effects {
	if w.Vault == nil {
		w.Vault = &Vault{}
	}
	return &Effects{setup: s, wiring: w, rules: &rules{guard: s.guard, skills: s.readable}}
}

// Dry gives effects that can only list the built-in tools and explain calls.
// They read no settings and no disk, so they say the same on every machine.
func Dry(root string, policy *policies.Policy) *Effects {
	s := &Setup{opts: Options{Dir: root}, catalog: builtinTools(), guard: guard{policy: policy}, noDisk: true}
	return s.Effects(Wiring{})
}

// A Remote is what a run that is kept elsewhere sends along with an effect.
type Remote struct {
	// Provider, Model and Context replace those of the [Options], unless they are empty.
	Provider, Model string
	Context         int
	// Seen holds, by path, the digests of the files that the run has read.
	Seen map[string]string
	// Marks stand for the run's own secrets, and a call must not use them.
	Marks []string
	// Unapproved refuses a call that the policy here would have asked about.
	Unapproved bool
}

// For gives the effects of one remote run.
func (e *Effects) For(run Remote) *Effects {
	its := *e
	its.remote, its.setup = run, e.setup.choosing(run.Provider, run.Model, run.Context)
	its.wiring.LastSeen = func(path string) string { return run.Seen[path] }
	return &its
}

// Asking gives the effects for one call, whose tool may put questions to the person.
func (e *Effects) Asking(ask func(context.Context, tools.Inquiry) (json.RawMessage, error)) *Effects {
	its := *e
	its.ask = ask
	return &its
}

// Setting looks up what a step needs, the time and the seed aside. tell gets the remarks for the person.
func (e *Effects) Setting(ctx context.Context, need chains.Needs, tell func(string) error) (engine.Setting, error) {
	setting, err := e.notesSetup().setting(ctx, need, tell)
	if setting.ProjectDir != "" {
		setting.ProjectDir = e.WorkDir()
	}
	if e.mode().Sandbox {
		setting.Tools = shell.InSandbox(setting.Tools)
	}
	return redact.Value(e.wiring.Vault.Entering, setting), err
}

// Load compiles a chain that a run asks for by name: a hook's, a sub-agent's, or one of the engine's own.
func (e *Effects) Load(name string) (*chains.Graph, error) { return e.setup.load(name) }

// Generate asks a model. Every request of every Host comes through here, so
// whatever is to apply to them all is a wrapper of [llm.Model] that is added here.
func (e *Effects) Generate(ctx context.Context, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	var model llm.Model = e.setup.Router
	if e.wiring.Intercept != nil {
		model = e.wiring.Intercept(Upstream{e.setup.Router, e.wiring.Vault.Leaving})
	}
	model = redactedModel{model, e.wiring.Vault}
	return model.Generate(ctx, req, stream)
}

// Decide gives a call's verdict, with the change that it would make. The card names the call to the frontend.
// The error, here and below, is that the saved rules cannot be read.
func (e *Effects) Decide(ctx context.Context, card string, call tools.Call) (engine.Verdict, error) {
	box, err := e.toolbox()
	if err != nil {
		return engine.Verdict{}, err
	}
	return box.Verdict(ctx, card, e.moveHook(call)), nil
}

// Call makes a call that has passed the gate. output gets a command's output while it runs.
func (e *Effects) Call(ctx context.Context, card string, call engine.Invocation, output func(string)) (engine.CallResult, error) {
	box, err := e.toolbox()
	if err != nil {
		return engine.CallResult{}, err
	}
	e.hideRenewedTokens()
	result := box.Run(ctx, card, call.Call, call.Action, output)
	if call.Briefing != nil && result.Outcome == engine.Done {
		result.Notes = redact.Value(e.wiring.Vault.Entering, e.notesSetup().innerNotes(e.folder.inCheckout(call.Action.Path), call.Call))
	}
	return result, nil
}

// Explain is [Effects.Decide] with the decision on each part of the call, and with no file's content read.
func (e *Effects) Explain(call tools.Call) (engine.Verdict, []policies.Part, error) {
	box, err := e.toolbox()
	if err != nil {
		return engine.Verdict{}, nil, err
	}
	verdict, parts := box.Explain(call)
	return verdict, parts, nil
}

// Grants reports whether the mode gives, in the person's place, the approval that a verdict asks for.
func (e *Effects) Grants(verdict engine.Verdict) bool {
	mode := e.mode()
	return mode.Auto && !verdict.Decision.PersonOnly || mode.Edits && verdict.Edits
}

// Heed carries out what an answer says about later calls, as far as the verdict offered it.
func (e *Effects) Heed(verdict engine.Verdict, answer engine.Answer) error {
	if answer.Always && len(verdict.Always) > 0 {
		return e.remember(verdict.Always, answer.Approved)
	}
	if answer.Edits && answer.Approved && verdict.Edits && e.wiring.AllowEdits != nil {
		return e.wiring.AllowEdits()
	}
	return nil
}

// IsReadOnly reports whether a call is to an installed tool that changes nothing. A server's tool never counts.
func (e *Effects) IsReadOnly(call tools.Call) bool {
	tool, err := e.setup.catalog.find(call)
	return err == nil && tool.Spec().ReadOnly
}

// Installed lists the tools that need no server.
func (e *Effects) Installed() []tools.Spec { return e.setup.catalog.Specs }

func (e *Effects) mode() Mode {
	if e.wiring.Mode == nil {
		return Mode{}
	}
	return e.wiring.Mode()
}

// toolbox gathers what one call is judged and run with, as things stand.
func (e *Effects) toolbox() (*toolbox, error) {
	s, w := e.setup, e.wiring
	policy, place, err := e.rules.inForce()
	if err != nil {
		return nil, err
	}
	box := &toolbox{
		catalog: s.catalog, Servers: s.servers, Readable: s.readable, CheckHook: s.hookChecker(w.Hooks), Settings: s.Settings, StandIn: e.standIn,
		Policy: policy, Context: place, Mode: e.mode(), OffersEdits: w.AllowEdits != nil, Unapproved: e.remote.Unapproved, SandboxTemp: w.SandboxTemp,
		Redactor: w.Vault.Entering, Marks: w.Vault.marksWith(e.remote.Marks), TrueToTasks: !w.Foreign, Keyring: w.Vault.keyring,
		Env: tools.Env{
			Root: s.opts.root(), Dir: s.opts.workDir(), NoDisk: s.noDisk, SecretNames: s.secretNames, ForeignChain: w.Foreign,
			Workspace: w.Workspace, LastSeen: w.LastSeen, Changing: w.Changing, Jobs: w.Jobs, Stopping: w.Stopping, Ask: e.ask,
		},
	}
	e.moveToolbox(box)
	if box.PlanFile != "" {
		box.Env.Outside = []string{box.PlanFile}
	}
	return box, nil
}
