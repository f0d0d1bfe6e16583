package session

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A Worker carries out single effects for runs that another [engine.Host]
// drives and records. Models, tools, hooks and the policy are this home's, as
// they were when the worker was made. It is safe for concurrent use.
type Worker struct {
	setup   *setup
	servers *mcpclient.Group
	toolbox host.Toolbox
	sent    *redact.Redactor // for model requests
	calls   sync.WaitGroup
	stop    context.CancelFunc
}

// everyToolset stands for the chains that a worker cannot know ahead.
var everyToolset = &chains.Graph{Tasks: []*chains.Task{{Grants: chains.Grants{Toolsets: []string{"*"}}}}}

// NewWorker reads the settings and the policy, and starts the MCP servers. It
// returns the warnings about them. Of the options, those of the chain are not used.
// The keys are hidden in tools' results, as those of models are.
func (h *Home) NewWorker(opts Options, keys ...string) (*Worker, schemas.Diagnostics, error) {
	opts.Dir, opts.Purpose = canonical(opts.Dir), config.ForRun
	s, err := h.setUpAround(opts, func(*setup, config.Folder) (*chains.Graph, schemas.Diagnostics, error) { return everyToolset, nil, nil })
	if err != nil {
		return nil, nil, err
	}
	secrets := h.secretsUnder(s.settings)
	for _, key := range keys {
		secrets = append(secrets, redact.Credential("api_key", key)...)
	}
	w := &Worker{setup: s, sent: redact.New(secrets...), servers: h.mcpGroup(opts), toolbox: host.Toolbox{
		Catalog: s.catalog, Mode: host.Mode{Auto: opts.Auto}, Redactor: redact.Only(secrets...), Readable: s.readable, Served: s.served,
		CheckHook: s.hookChecker(s.hooks()),
		Env:       tools.Env{Root: opts.Dir, Dir: opts.workDir(), SecretNames: secretNames(s.settings), ForeignChain: true},
	}}
	if err := s.guard.arm(&w.toolbox); err != nil {
		return nil, nil, err
	}
	stopping, stop := context.WithCancel(context.Background())
	w.toolbox.Env.Stopping, w.stop = stopping.Done(), stop
	s.startServers(w.servers)
	return w, slices.Concat(s.warnings, s.broken), nil
}

// Stopping says that the process has been told to stop. The calls under way go
// on, but one whose command is killed too ends as cancelled, not as finished.
func (w *Worker) Stopping() { w.stop() }

// Close stops the MCP servers. It first waits for the calls under way, so that
// a command that was cancelled has time to clean up.
func (w *Worker) Close() {
	w.calls.Wait()
	w.servers.Close()
}

// Features gives what a run has around its chain.
func (w *Worker) Features() engine.Features {
	return engine.Features{FirstTurn: true, Compaction: true, Hooks: w.setup.hooks(), Budget: w.setup.budget()}
}

// A ModelChoice is what [Options] say about the model. Empty fields leave it to the worker.
type ModelChoice struct {
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	Context  int    `json:"context,omitempty"`
}

func (w *Worker) choosing(choice ModelChoice) *setup {
	if choice == (ModelChoice{}) {
		return w.setup
	}
	s := *w.setup
	if choice.Provider != "" || choice.Model != "" {
		s.opts.Provider, s.opts.Model = choice.Provider, choice.Model
	}
	s.opts.Context = cmp.Or(choice.Context, s.opts.Context)
	s.route()
	return &s
}

// Model returns what answers a run's requests.
func (w *Worker) Model(choice ModelChoice) llm.Model {
	return host.RedactedModel{Model: w.choosing(choice).router, Sent: w.sent, Stored: w.toolbox.Redactor}
}

// Setting is [engine.Host.Begin] without the time and the seed. The notices are for the person.
func (w *Worker) Setting(ctx context.Context, choice ModelChoice, need chains.Needs) (setting engine.Setting, notices []string, err error) {
	notice := func(text string) error {
		notices = append(notices, text)
		return nil
	}
	if setting, err = w.choosing(choice).setting(ctx, need, notice); err == nil && need&chains.NeedTools != 0 {
		setting.Tools, err = w.setup.specs(ctx, notice)
	}
	return redact.Value(w.toolbox.Redactor, setting), notices, err
}

// Load is [engine.Host.Load].
func (w *Worker) Load(name string) (*chains.Graph, error) {
	return w.setup.loadService(name)
}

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
	toolbox := w.toolboxFor(seen)
	toolbox.Marks = redact.New()
	toolbox.Marks.AddMarks(slices.Concat(marks, w.sent.OwnMarks())...)
	verdict := toolbox.Verdict(ctx, "", call)
	verdict.Always = nil // nobody who submits a run may add to the worker's rules
	granted := w.toolbox.Auto && verdict.Decision.Action == policies.Approve && !verdict.Decision.PersonOnly
	return Ruling{verdict, granted, w.toolbox.IsReadOnly(call)}
}

// Call is [engine.Host.Call]. The verdict may be another worker's, so a call
// that no person has approved must pass this worker's policy unasked.
func (w *Worker) Call(ctx context.Context, call engine.Invocation, approvedByPerson bool, seen map[string]string) engine.CallResult {
	w.calls.Add(1)
	defer w.calls.Done()
	call.Configured = w.isOwnHook(call.Call)
	toolbox := w.toolboxFor(seen)
	toolbox.Unapproved = !approvedByPerson
	return toolbox.Run(ctx, "", call.Call, call.Action, func(string) {})
}

func (w *Worker) toolboxFor(seen map[string]string) *host.Toolbox {
	toolbox := w.toolbox
	toolbox.Env.LastSeen = func(path string) string { return seen[path] }
	return &toolbox
}

// isOwnHook keeps a command from passing the policy by on a run's word alone.
func (w *Worker) isOwnHook(call tools.Call) bool {
	var args struct {
		Command string `json:"command"`
	}
	return call.Configured && call.Toolset == schemas.ShellToolset && json.Unmarshal(call.Args, &args) == nil && args.Command != "" &&
		slices.ContainsFunc(w.setup.settings.Hooks, func(h config.Hook) bool { return h.Command == args.Command })
}
