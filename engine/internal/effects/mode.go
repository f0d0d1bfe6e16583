package effects

import (
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A Mode is what the person has chosen about approvals. It may change in mid-turn.
type Mode struct {
	// Auto approves tool calls in the person's place.
	Auto bool
	// Edits spares edits in the project their approvals.
	Edits bool
	// Sandbox confines every command, and so spares commands and edits in the project their approvals.
	Sandbox bool
	// Judge lets a chain approve harmless commands.
	Judge bool
	// PlanFile is set in plan mode, and is then the only file that may change.
	PlanFile string
	// Borrowed says that the run is one of an eval's many in the user's own folder, so only a person can let it
	// edit a file. With Wary, whatever else may change something asks too, though the policy allows it.
	// Wary alone is for a case with its own folder, and keeps to a person the changes that no folder holds.
	Borrowed, Wary bool
}

// underMode applies the mode to the policy's decision. It never lifts a denial,
// except that the plan is always there to be written.
func (t *toolbox) underMode(call policies.Call, decision policies.Decision, leavesSandbox bool) policies.Decision {
	toolset := schemas.CanonicalToolset(call.Toolset)
	planning := schemas.Pos{File: "plan mode"}
	switch {
	case t.PlanFile != "" && toolset == schemas.FilesToolset && call.Path == t.PlanFile:
		return policies.Decision{Action: policies.Allow, Rule: planning}
	case decision.Action == policies.Deny:
		return decision
	case toolset == schemas.ACPAgentToolset && t.PlanFile != "" && t.Sandbox: // which keeps it from changing the project
	case toolset == schemas.ACPAgentToolset && t.PlanFile != "":
		return policies.Decision{Action: policies.Deny, Rule: planning, Reason: "Only the sandbox can keep an outside agent from changing the project, so plan mode needs it."}
	case engine.IsWorkflow(toolset, call.Tool):
		decision = askAboutWorkflow(decision)
	case toolset == schemas.AgentToolset && call.Tool != engine.DispatchTool:
		decision.Action = policies.Allow // these touch only the session itself
	case t.PlanFile != "" && call.Composed && decision.Action == policies.Approve:
		return policies.Decision{Action: policies.Deny, Rule: planning, Reason: "Plan mode fetches only a URL that was given whole, or whose host a rule allows: one that a model composed may carry data out."}
	case t.PlanFile != "" && !call.ReadOnly && !t.onlyReads(call):
		return policies.Decision{Action: policies.Deny, Rule: planning, Reason: "Plan mode allows only reading, plainly read-only commands, and writing the plan to " + t.PlanFile}
	case t.Borrowed && !call.ReadOnly && toolset == schemas.FilesToolset:
		return policies.Decision{Action: policies.Approve, Rule: schemas.Pos{File: "eval"}, PersonOnly: true, Reason: "The case has no folder of its own."}
	case t.Borrowed && t.Wary && !call.ReadOnly && !t.onlyReads(call):
		decision.Action = policies.Approve
	case t.Wary && !call.ReadOnly && toolset != schemas.FilesToolset && toolset != schemas.ShellToolset:
		return policies.Decision{Action: policies.Approve, Rule: schemas.Pos{File: "tune"}, PersonOnly: true, Reason: "It would act outside the case's folder."}
	}
	if leavesSandbox {
		return leavingSandbox(decision)
	}
	decision = t.underOutsideRules(call, decision)
	if t.Auto {
		return decision.Unattended()
	}
	return decision
}

// wouldSpareEdit reports whether a call that asks would run unasked if edits were allowed, and the person can allow them.
func (t *toolbox) wouldSpareEdit(card string, call tools.Call, verdict engine.Verdict) bool {
	if !t.OffersEdits || t.Edits || t.Auto || t.Sandbox || verdict.Action.Kind != tools.Edit || verdict.Decision.Action != policies.Approve {
		return false
	}
	trial := *t
	trial.Edits = true
	verdict, _ = trial.judge(trial.env(card), call, t.Policy.Decide)
	return verdict.Decision.Action == policies.Allow
}

// confirmed asks about an allowed call that may change something, if its task says so.
func confirmed(call tools.Call, judged policies.Call, decision policies.Decision) policies.Decision {
	if !call.Confirm || judged.ReadOnly || decision.Action != policies.Allow {
		return decision
	}
	return policies.Decision{Action: policies.Approve, Rule: schemas.Pos{File: "confirm_tools"}, Reason: "This agent asks before such a call."}
}

func (t *toolbox) onlyReads(call policies.Call) bool {
	readonly, _ := policies.Preset("readonly")
	return call.Command != "" && readonly.In(t.Context).Decide(call).Action == policies.Allow
}

// judgeable reports a command that asks only because the policy does not know
// it: one that is clear, and that the floor has nothing against.
func (t *toolbox) judgeable(call policies.Call, decision policies.Decision) bool {
	call.Sandboxed = false
	return t.Judge && !t.Auto && call.Command != "" && !decision.PersonOnly &&
		t.Policy.TrustsBinariesOf(call) && policies.FloorAlone().In(t.Context).Decide(call).Action == policies.Allow
}
