package effects

import (
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// askAboutWorkflow has a workflow approved although the policy allows the agent's own tools: no rule has read it.
func askAboutWorkflow(decision policies.Decision) policies.Decision {
	if decision.Action == policies.Allow {
		decision = policies.Decision{Action: policies.Approve, Rule: schemas.Pos{File: "the workflow option"}}
	}
	if decision.Reason == "" {
		decision.Reason = "The model wrote this workflow. Allowing it allows none of its calls: each still passes the policy."
	}
	return decision
}
