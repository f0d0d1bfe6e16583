// Package worker is a home's effects, for an [engine.Host] that lives outside the
// engine and keeps its runs elsewhere, as a cluster's does. A worker trusts no run:
// what a run sends along can restrict a call, but never widen the worker's policy.
package worker

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/internal/sandbox"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// Options say where a worker works, and with what.
type Options struct {
	// Dir is the project's folder. Empty means the current one.
	Dir string
	// Policy is a name or a path.
	Policy string
	// Model is for the runs that choose none.
	Model ModelChoice
	// Auto approves the tool calls that the policy would ask about.
	Auto bool
	// Edits allows edits in the project, and leaves the rest to the policy.
	Edits bool
	// Sandbox confines every command. Commands and edits in the project then run unasked.
	Sandbox bool
	// Keys are hidden in tools' results, as those of models are.
	Keys []string
	// Secrets are the environment variables that runs may use as secret variables.
	Secrets []string
}

// A ModelChoice is a provider, a model and its window in tokens. Empty fields are left to the worker.
type ModelChoice struct {
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	Context  int    `json:"context,omitempty"`
}

// A Worker carries out single effects. Models, tools, hooks and the policy are
// the home's, as they were when the worker was made. It is safe for concurrent use.
type Worker struct {
	resources   *effects.Resources
	setup       *effects.Setup
	effects     *effects.Effects
	store       *journal.Journal // for its saved rules
	servers     *mcpclient.Group
	calls       sync.WaitGroup
	stop        context.CancelFunc
	sandboxTemp string
}

// New reads the settings and the policy, and starts the MCP servers. It returns the warnings about them.
func New(home config.Folder, opts Options) (*Worker, schemas.Diagnostics, error) {
	place := effects.Options{
		Dir: effects.Canonical(opts.Dir), Purpose: config.ForRun, Policy: opts.Policy,
		Provider: opts.Model.Provider, Model: opts.Model.Model, Context: opts.Model.Context,
	}
	if opts.Sandbox {
		if err := effects.CheckSandbox(place.Dir); err != nil {
			return nil, nil, err
		}
	}
	w := &Worker{sandboxTemp: filepath.Join(home.Dir, "sandbox", "worker-"+journal.NewID())}
	w.resources = effects.NewResources(home, sync.OnceValues(func() (_ *journal.Journal, err error) {
		w.store, err = journal.Open(home.Dir)
		return w.store, err
	}))
	w.servers = w.resources.MCPGroup(place, nil)
	if err := w.setUp(place, opts); err != nil {
		w.Close()
		return nil, nil, err
	}
	return w, slices.Concat(w.setup.Warnings, w.setup.Broken), nil
}

func (w *Worker) setUp(place effects.Options, opts Options) (err error) {
	if w.setup, err = w.resources.SetUpForAny(place); err != nil {
		return err
	}
	secrets := w.setup.Secrets()
	for _, key := range opts.Keys {
		secrets = append(secrets, redact.Credential("api_key", key)...)
	}
	keyring, err := w.setup.KeyringOf(opts.Secrets)
	if err != nil {
		return err
	}
	vault := effects.NewVault(secrets, nil, effects.Earlier{})
	vault.Keep(keyring)
	stopping, stop := context.WithCancel(context.Background())
	w.stop = stop
	w.effects = w.setup.Effects(effects.Wiring{
		Vault: vault, Mode: func() effects.Mode { return effects.Mode{Auto: opts.Auto, Edits: opts.Edits, Sandbox: opts.Sandbox} },
		Hooks: w.setup.Hooks(), Foreign: true, Stopping: stopping.Done(), SandboxTemp: w.sandboxTemp,
	})
	if err := w.effects.ReadRules(); err != nil {
		return err
	}
	w.setup.StartServers(w.servers)
	return nil
}

// Stopping says that the process has been told to stop. The calls under way go
// on, but one whose command is killed too ends as cancelled, not as finished.
func (w *Worker) Stopping() { w.stop() }

// Close stops the MCP servers. It first waits for the calls under way, so that
// a command that was cancelled has time to clean up.
func (w *Worker) Close() {
	w.calls.Wait()
	w.servers.Close()
	_ = sandbox.RemoveTemp(w.sandboxTemp) // nobody is left to tell
	w.resources.Close()
	if w.store != nil {
		_ = w.store.Close() // it was only read
	}
}

// Features gives what a run has around its chain.
func (w *Worker) Features() engine.Features {
	return engine.Features{FirstTurn: true, Compaction: true, PlacesErrors: true, Hooks: w.setup.Hooks(), Budget: w.setup.Budget()}
}

func (w *Worker) choosing(choice ModelChoice) *effects.Effects {
	return w.effects.For(effects.Remote{Provider: choice.Provider, Model: choice.Model, Context: choice.Context})
}

// Model returns what answers a run's requests.
func (w *Worker) Model(choice ModelChoice) llm.Model { return w.choosing(choice) }

// Setting is [engine.Host.Begin] without the time and the seed. The notices are for the person.
func (w *Worker) Setting(ctx context.Context, choice ModelChoice, need chains.Needs) (setting engine.Setting, notices []string, err error) {
	setting, err = w.choosing(choice).Setting(ctx, need, func(text string) error {
		notices = append(notices, text)
		return nil
	})
	return setting, notices, err
}

// Load is [engine.Host.Load].
func (w *Worker) Load(name string) (*chains.Graph, error) { return w.effects.Load(name) }

// A Ruling is a worker's verdict on a call, and what follows from it.
type Ruling struct {
	engine.Verdict
	// Granted says that the worker approves the call in a person's place.
	Granted bool `json:"granted,omitempty"`
	// Repeatable marks a built-in read, which may run again if its result is lost.
	Repeatable bool `json:"repeatable,omitempty"`
}

// Decide is [engine.Host.Decide]. seen holds, by path, the digests of the files that the run has read.
// marks are those that the run has put in place of its own secrets, which a call must not use.
func (w *Worker) Decide(ctx context.Context, call tools.Call, seen map[string]string, marks ...string) Ruling {
	call.Configured = w.isOwnHook(call)
	verdict, _ := w.effects.For(effects.Remote{Seen: seen, Marks: marks}).Decide(ctx, "", call) // New has read the rules
	verdict.Always = nil                                                                        // nobody who submits a run may add to the worker's rules
	granted := verdict.Decision.Action == policies.Approve && w.effects.Grants(verdict)
	return Ruling{verdict, granted, w.effects.IsReadOnly(call)}
}

// Call is [engine.Host.Call]. The verdict may be another worker's, so a call
// that no person has approved must pass this worker's policy unasked.
func (w *Worker) Call(ctx context.Context, call engine.Invocation, approvedByPerson bool, seen map[string]string) engine.CallResult {
	w.calls.Add(1)
	defer w.calls.Done()
	call.Configured = w.isOwnHook(call.Call)
	forRun := w.effects.For(effects.Remote{Seen: seen, Unapproved: !approvedByPerson})
	result, _ := forRun.Call(ctx, "", call, func(string) {}) // New has read the rules
	return result
}

// isOwnHook keeps a command from passing the policy by on a run's word alone.
func (w *Worker) isOwnHook(call tools.Call) bool {
	var args struct {
		Command string `json:"command"`
	}
	return call.Configured && call.Toolset == schemas.ShellToolset && json.Unmarshal(call.Args, &args) == nil && args.Command != "" &&
		slices.ContainsFunc(w.setup.Settings.Hooks, func(h config.Hook) bool { return h.Command == args.Command })
}
