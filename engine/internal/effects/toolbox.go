package effects

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/internal/toolargs"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/internal/worktree"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A toolbox judges and runs calls. It is where the gate meets the policy.
type toolbox struct {
	*catalog
	Policy  *policies.Policy
	Context policies.Context // that the policy is in
	Mode
	// OffersEdits says that an answer can turn on [Mode.Edits].
	OffersEdits bool
	// Unapproved makes [toolbox.Run] refuse a call that it would have asked about.
	Unapproved bool
	// Env is what all calls share of their setting.
	Env tools.Env
	// Redactor hides secrets in all that a call gives. With none, no mark is refused either.
	Redactor *redact.Redactor
	// TrueToTasks leaves the secrets in a task's result, for a Host that keeps them out of its record.
	TrueToTasks bool
	// Marks knows the marks that the run can have made. With none, any mark is refused.
	Marks *redact.Redactor
	// Keyring has the values of the secret variables.
	Keyring *Keyring
	// Readable lists the places beyond the root that only tools that read may reach.
	Readable []string
	// CheckHook, unless it is nil, says why a hook's command may not run in a folder after all.
	CheckHook func(command, dir string) error
	// SandboxTemp holds the temporary folder of the confined commands.
	SandboxTemp string
	// Worktrees are the one that calls are made in, if any, and those around it.
	Worktrees []worktree.Tree
	// Servers are the toolsets that are not in the catalog.
	Servers []*mcpclient.Server
	// Settings name the outside agents. With none, any name will do.
	Settings *config.Config
	// StandIn, unless it is nil, does the work of the call.
	StandIn *StandIn
}

func (t *toolbox) env(card string) *tools.Env {
	env := t.Env
	env.Card, env.MayRead, env.Output = card, t.mayRead, func(string) {}
	env.Unkept, env.Folders, env.Sandboxed = t.unkept, t.Context.Folders, t.Sandbox
	return &env
}

func (t *toolbox) mayRead(path string) bool { return t.Policy.MayReveal(t.Env.Root, path) }

// reach judges each URL that a web call comes to. A private one that has passed
// the gate was named by a rule or approved by a person, which holds for that
// server alone. A composed URL that runs unasked does so for its host's sake,
// and an open redirect there must not hand its data to another.
func (t *toolbox) reach(call policies.Call, approved tools.Action) func(string) (follow, private bool) {
	if _, hasSecret := redact.FindMark(approved.URL); hasSecret {
		approved.URL, _ = call.Args["url"].(string)
	}
	forItsHost := call.Composed && t.Policy.Decide(call).Action == policies.Allow
	return func(address string) (follow, private bool) {
		next := call
		next.Args, next.Private = maps.Clone(call.Args), false
		next.Args["url"] = address
		next.Composed = forItsHost && !sameSite(approved.URL, address)
		private = approved.Private && sameServer(approved.URL, address) || t.Policy.NamesHost(next)
		action := t.Policy.Decide(next).Action
		return action == policies.Allow || action == policies.Approve && (!next.Composed || t.Auto), private
	}
}

// sameSite takes "www.example.com" for "example.com".
func sameSite(first, second string) bool {
	a, errA := url.Parse(first)
	b, errB := url.Parse(second)
	site := func(u *url.URL) string { return strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.") }
	return errA == nil && errB == nil && site(a) == site(b)
}

func sameServer(first, second string) bool {
	a, errA := url.Parse(first)
	b, errB := url.Parse(second)
	return errA == nil && errB == nil && a.Scheme == b.Scheme && a.Host == b.Host
}

// Verdict gives a call's verdict, with the change that it would make.
func (t *toolbox) Verdict(ctx context.Context, card string, call tools.Call) engine.Verdict {
	t = t.reaching(ctx, call)
	env := t.env(card)
	var always []policies.Rule
	var judgeable bool
	verdict, tool := t.judge(env, call, func(judged policies.Call) policies.Decision {
		decision := t.Policy.Decide(judged)
		if decision.Action == policies.Approve {
			always, judgeable = t.Policy.Remember(judged), t.judgeable(judged, decision)
		}
		return decision
	})
	// A saved rule would hold the secret, or let any chain send it; and the judge would not know what is sent.
	// No rule stands for a workflow, since each is new.
	if verdict.Decision.Action == policies.Approve && len(call.Secrets) == 0 && call.Bounds == nil && verdict.Action.Sandbox != tools.OutsideSandbox {
		verdict.Always, verdict.Judgeable = always, judgeable
	}
	if verdict.Invalid != "" || verdict.Decision.Action == policies.Deny {
		return verdict
	}
	change, err := t.preview(ctx, env, tool, verdict.Call)
	if verdict.Action.Change = change; err != nil {
		verdict.Invalid, verdict.Decision, verdict.Always, verdict.Judgeable = t.Redactor.Text(err.Error()), policies.Decision{}, nil, false
	}
	askIfUnkept(&verdict)
	verdict.Edits = !verdict.Decision.PersonOnly && t.wouldSpareEdit(card, call, verdict)
	return verdict
}

// Explain gives a call's verdict and the decision on each of its parts. A call
// that could not run as it is gets a decision too, if the policy can judge it.
func (t *toolbox) Explain(call tools.Call) (verdict engine.Verdict, parts []policies.Part) {
	explain := func(judged policies.Call) (decision policies.Decision) {
		decision, parts = t.Policy.Explain(judged)
		return decision
	}
	if verdict, _ = t.judge(t.env(""), call, explain); verdict.Invalid == "" {
		return verdict, parts
	}
	if judged, err := t.forPolicy(call); err == nil && t.canJudgeAlone(call, verdict, &judged) {
		verdict.Decision = explain(judged)
	}
	return verdict, parts
}

// canJudgeAlone holds where a rule can be tried without the tool's help: for a
// toolset that is not installed, and for a file of the project whatever else
// the arguments lack.
func (t *toolbox) canJudgeAlone(call tools.Call, failed engine.Verdict, judged *policies.Call) bool {
	toolset, name := schemas.CanonicalTool(call.Toolset, call.Tool)
	tool := t.tools[[2]string{toolset, name}]
	if tool == nil {
		return !slices.ContainsFunc(t.Specs, func(spec tools.Spec) bool { return spec.Toolset == toolset })
	}
	path, _ := judged.Args["path"].(string)
	if toolset != schemas.FilesToolset || path == "" || failed.Call.Args != nil {
		return false
	}
	resolved, err := toolkit.Locate(&t.Env, t.Env.Dir, path)
	judged.Path, judged.ReadOnly = resolved, tool.Spec().ReadOnly
	return err == nil && toolkit.Within(t.Env.Root, resolved)
}

// forPolicy gives what a policy can know of a call before its tool has described it.
func (t *toolbox) forPolicy(call tools.Call) (policies.Call, error) {
	judged := policies.Call{Toolset: call.Toolset, Tool: call.Tool, Root: t.Env.Root, Dir: t.Env.Dir, Disk: disk{}, Binaries: binaries{t.Env.Variables}}
	judged.Sandboxed, judged.Edits = t.Sandbox, t.Edits
	judged.UserHome, _ = os.UserHomeDir() // without one, ~ is unclear
	if t.Env.NoDisk {
		judged.Disk, judged.Binaries, judged.UserHome = nil, nil, "/home/user"
	}
	decoder := json.NewDecoder(bytes.NewReader(call.Args))
	decoder.UseNumber()
	err := decoder.Decode(&judged.Args)
	return judged, err
}

func (t *toolbox) judge(env *tools.Env, call tools.Call, decide func(policies.Call) policies.Decision) (engine.Verdict, tools.Tool) {
	verdict := engine.Verdict{Call: call, Action: call.Undescribed()}
	verdict.Call.Args = nil
	invalid := func(err error) (engine.Verdict, tools.Tool) {
		verdict.Invalid = err.Error()
		return verdict, nil
	}
	tool, err := t.toolFor(call)
	if err != nil {
		return invalid(err)
	}
	spec := tool.Spec()
	if spec.ReadOnly && len(t.Readable) > 0 {
		env.Outside = slices.Concat(env.Outside, t.Readable)
	}
	if verdict.Call.Args, err = toolargs.Normalize(spec, call.Args); err != nil {
		return invalid(err)
	}
	action, err := tool.Describe(env, verdict.Call)
	if err != nil {
		return invalid(err)
	}
	verdict.Action = action

	located := verdict.Call
	if keyed, ok := tool.(keyedTool); ok {
		if located, err = keyed.located(located); err != nil {
			return invalid(err)
		}
	}
	judged, err := t.forPolicy(located)
	if err != nil {
		return invalid(err)
	}
	judged.ReadOnly, judged.Path, judged.Command, judged.Private = spec.ReadOnly, action.Path, action.Command, action.Private
	judged.Files = action.Files
	judged.Composed = spec.Toolset == schemas.WebToolset && spec.ReadOnly && !call.Given
	leavesSandbox := action.Sandbox == tools.OutsideSandbox
	judged.Sandboxed = judged.Sandboxed && !leavesSandbox
	if verdict.Decision.Action = policies.Allow; !call.Configured {
		verdict.Decision = t.underMode(judged, t.besideWorktree(call, confirmed(call, judged, decide(judged))), leavesSandbox)
	}
	verdict.Action.Sandbox = t.confinement(call, action, verdict.Decision)
	if judged.Sandboxed && action.Command != "" && verdict.Action.Sandbox != "" && !call.Configured && !t.inSandboxedProject(action.Path) {
		return invalid(fmt.Errorf("cwd %s is outside the project, where a sandboxed command cannot start", action.Path))
	}
	t.vetSecrets(&verdict)
	return verdict, tool
}

// Run makes a call that has passed the gate. Time may have gone by since then,
// so it looks again for a denial, and for a path that now leads elsewhere.
func (t *toolbox) Run(ctx context.Context, card string, call tools.Call, approved tools.Action, output func(string)) engine.CallResult {
	t = t.reaching(ctx, call)
	env := t.env(card)
	env.Approved = approved
	env.Output = output
	ended := func(outcome engine.Outcome, text string) engine.CallResult {
		return engine.CallResult{Result: tools.Result{Text: tools.Truncate(t.Redactor.Text(text), call.MaxBytes)}, Outcome: outcome}
	}
	var decided policies.Call
	verdict, tool := t.judge(env, call, func(judged policies.Call) policies.Decision {
		decided = judged
		env.Reach = t.reach(judged, approved)
		return t.Policy.Decide(judged)
	})
	switch {
	case verdict.Invalid != "":
		return ended(engine.Failed, verdict.Invalid)
	case verdict.Decision.Action == policies.Deny:
		return ended(engine.Denied, engine.Denial(verdict.Decision))
	case verdict.Decision.Action == policies.Approve && t.Unapproved && (!t.Auto || verdict.Decision.PersonOnly):
		verdict.Decision.Reason = "The worker that was to make the call needs an approval, and the one that judged it did not. Give all workers the same policy."
		return ended(engine.Denied, engine.Denial(verdict.Decision))
	case !slices.Equal(verdict.Action.Files, approved.Files):
		return ended(engine.Failed, "a name in the diff no longer leads to the file that the call was allowed for, so nothing was changed")
	case verdict.Action.Path != approved.Path:
		return ended(engine.Failed, fmt.Sprintf("the call was allowed for %s, but its path now leads to %s", approved.Path, verdict.Action.Path))
	}
	if call.Configured && t.CheckHook != nil {
		if err := t.CheckHook(verdict.Action.Command, verdict.Action.Path); err != nil {
			return ended(engine.Failed, err.Error())
		}
	}
	env.Confine = t.confiner(call, verdict.Action, strictestConfinement(approved.Sandbox, verdict.Action.Sandbox))
	if decided.Command != "" && !toolkit.FromUsersTask(call) && !t.Env.NoDisk {
		if err := t.checkGitViews(ctx, env, decided); err != nil {
			return ended(engine.Failed, err.Error())
		}
	}
	result, err := tool.Run(ctx, env, verdict.Call)
	if !t.TrueToTasks || !toolkit.FromUsersTask(call) || call.Configured {
		result = t.hideIn(result)
	}
	switch {
	case err == nil:
		return engine.CallResult{Result: result, Outcome: engine.Done}
	case ctx.Err() == nil && !errors.Is(err, tools.ErrKilled):
		return ended(engine.Failed, err.Error())
	case result.Text == "":
		return ended(engine.Cancelled, string(engine.NotFinished))
	}
	return engine.CallResult{Result: result, Outcome: engine.Cancelled}
}
