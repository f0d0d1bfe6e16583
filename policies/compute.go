package policies

import (
	"slices"

	"github.com/catena/catena/schemas"
)

// Compute is what a policy lets one run spend, and where it may send its requests.
type Compute struct {
	// MaxTokens and MaxToolCalls are 0 where there is no limit.
	MaxTokens, MaxToolCalls int
	Models, Backends        Allowlists
}

// An Allowlist is one policy file's list of models or of backends. It is never empty.
type Allowlist struct {
	Names []string
	// Rule is where the list stands.
	Rule schemas.Pos
}

// Allowlists must all hold a name for it to be allowed. Without any, every name is.
type Allowlists []Allowlist

// Compute returns the limits of the policy, and of those that restrict it.
func (p *Policy) Compute() Compute { return p.compute }

func (c Compute) narrowedBy(other Compute) Compute {
	return Compute{
		MaxTokens:    lowerLimit(c.MaxTokens, other.MaxTokens),
		MaxToolCalls: lowerLimit(c.MaxToolCalls, other.MaxToolCalls),
		Models:       slices.Concat(c.Models, other.Models),
		Backends:     slices.Concat(c.Backends, other.Backends),
	}
}

func lowerLimit(a, b int) int {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

type computeFile struct {
	// The schema's integers may be written as 2e6, or be too large for an int.
	MaxToolCalls     float64  `json:"maxToolCalls"`
	MaxTokens        float64  `json:"maxTokens"`
	MaxTurns         float64  `json:"maxTurns"`
	ModelAllowlist   []string `json:"modelAllowlist"`
	BackendAllowlist []string `json:"backendAllowlist"`
	OnExhausted      string   `json:"onExhausted"`
}

func (c *compiler) compute(file computeFile) Compute {
	// Contenox's turn is one prompt and all the work on it, which is what a run is.
	if file.MaxTurns > 1 {
		c.warn("/compute/maxTurns", `limit a run with "maxToolCalls" or "maxTokens"`, `"maxTurns" limits nothing: a run is one turn`)
	}
	if file.OnExhausted != "" && file.OnExhausted != "finish_stuck" {
		c.warn("/compute/onExhausted", `write "finish_stuck", or remove the key`, `"onExhausted" changes nothing: a run that reaches a limit fails`)
	}
	const largest = 1 << 53
	return Compute{
		MaxTokens:    int(min(file.MaxTokens, largest)),
		MaxToolCalls: int(min(file.MaxToolCalls, largest)),
		Models:       c.allowlist("/compute/modelAllowlist", file.ModelAllowlist),
		Backends:     c.allowlist("/compute/backendAllowlist", file.BackendAllowlist),
	}
}

func (c *compiler) allowlist(pointer string, names []string) Allowlists {
	if len(names) == 0 {
		return nil
	}
	return Allowlists{{Names: names, Rule: c.doc.Pos(pointer)}}
}
