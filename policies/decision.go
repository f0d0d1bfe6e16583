// Package policies reads policy files and decides tool calls by them. A
// decision is a pure function of the policy and the call, and names its rule.
package policies

import (
	"io/fs"
	"time"

	"github.com/catena/catena/schemas"
)

// An Action is what a policy says about a call.
type Action string

// The actions. Approve means that a person is asked.
const (
	Allow   Action = "allow"
	Approve Action = "approve"
	Deny    Action = "deny"
)

// A Call is a tool call as a policy sees it.
type Call struct {
	// Toolset and Tool may be any of the tool's names.
	Toolset, Tool string
	// Args are the arguments as decoded JSON, with numbers as json.Number.
	Args map[string]any
	// ReadOnly marks a built-in tool that changes nothing.
	ReadOnly bool
	// Root is the project's folder. Path is the file or folder acted on, or a
	// command's working folder. Both are absolute, with links resolved.
	Root, Path string
	// Files is not nil for a call of apply_patch. Each is judged in place of Path.
	Files []File
	// Dir is where the call's relative paths start, if not in Root.
	Dir string
	// Command is a shell tool's whole command as a shell line.
	Command string
	// Private marks a web call whose URL names this machine or a private network.
	Private bool
	// Composed marks a web read whose URL nobody gave the model whole.
	Composed bool
	// Sandboxed says that commands run in the sandbox. They, and edits in the
	// project, then need an approval only if a rule or the floor singles them out.
	Sandboxed bool
	// Edits spares the file tools' edits in the project in the same way, and no command.
	Edits bool
	// UserHome is what ~ stands for in a shell line.
	UserHome string
	// Disk tells where the names in a shell line lead. Without it they are taken as written.
	Disk Disk
	// Binaries finds the programs that a line runs. Without it none is a trusted binary.
	Binaries Binaries

	folders  []string // those of the [Context]
	worktree Worktree
}

// A Disk is all that a decision learns about files. Its paths are absolute.
type Disk interface {
	// Resolve follows a path's links. The path need not exist.
	Resolve(path string) (string, error)
	ReadDir(path string) ([]fs.DirEntry, error)
}

// A Decision is a policy's answer, and the rule that gave it.
type Decision struct {
	Action Action `json:"action"`
	// Rule is where the deciding rule, or the default action, stands.
	Rule schemas.Pos `json:"rule,omitzero"`
	// Reason is for the person and the model.
	Reason string `json:"reason,omitempty"`
	// Timeout is how long an approval may wait before it is refused. 0 is forever.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// PersonOnly marks an approval that must not be granted automatically,
	// because the call may do what the policy denies.
	PersonOnly bool `json:"person_only,omitempty"`
}

// Unattended returns the decision for a run whose approvals are granted automatically.
func (d Decision) Unattended() Decision {
	if d.Action == Approve && d.PersonOnly {
		return Decision{Action: Deny, Rule: d.Rule, Reason: d.Reason + " Only a person can approve that."}
	}
	return d
}

// A Part is one thing that a call does, and the decision on it.
type Part struct {
	Text string `json:"text"`
	Decision
}

func strictness(action Action) int {
	switch action {
	case Deny:
		return 3
	case Approve:
		return 2
	case Allow:
		return 1
	}
	return 0
}

// stricter joins the decisions on two things that must both happen.
func stricter(a, b Decision) Decision {
	if strictness(b.Action) > strictness(a.Action) || a.Action == b.Action && b.PersonOnly && !a.PersonOnly {
		a, b = b, a
	}
	if a.Action == Approve && b.Action == Approve && b.Timeout > 0 && (a.Timeout == 0 || b.Timeout < a.Timeout) {
		a.Timeout = b.Timeout
	}
	return a
}
