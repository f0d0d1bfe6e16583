// Package policies reads policy files and decides tool calls by them. A
// decision is a pure function of the policy and the call, and names its rule.
package policies

import (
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
	// Command is a shell tool's whole command as a shell line.
	Command string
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
}
