package policies

import (
	"fmt"
	"strings"
	"time"

	"github.com/catena/catena/schemas"
)

type policyFile struct {
	DefaultAction Action     `json:"default_action"`
	Rules         []ruleFile `json:"rules"`
	Compute       struct {
		MaxToolCalls     float64  `json:"maxToolCalls"`
		MaxTokens        float64  `json:"maxTokens"`
		ModelAllowlist   []string `json:"modelAllowlist"`
		BackendAllowlist []string `json:"backendAllowlist"`
	} `json:"compute"`
}

type ruleFile struct {
	Tools          string          `json:"tools"`
	Tool           string          `json:"tool"`
	When           []conditionFile `json:"when"`
	Action         Action          `json:"action"`
	TimeoutSeconds int64           `json:"timeout_s"`
}

type conditionFile struct {
	Key   string `json:"key"`
	Op    string `json:"op"`
	Value string `json:"value"`
}

// Parse reads a policy file. The Policy is nil if any finding is an error.
func Parse(name string, data []byte) (*Policy, schemas.Diagnostics) {
	doc, found := schemas.Parse(name, data)
	if doc != nil {
		found = append(found, doc.Validate(schemas.Policy)...)
	}
	return compile(doc, found)
}

type compiler struct {
	doc   *schemas.Document
	found schemas.Diagnostics
}

func compile(doc *schemas.Document, found schemas.Diagnostics) (*Policy, schemas.Diagnostics) {
	if doc == nil {
		return nil, found
	}
	c := compiler{doc: doc, found: found}
	var file policyFile
	if err := doc.Decode(&file); err != nil && found.Err() == nil {
		c.found = append(c.found, doc.Errorf("", "", "%v", err))
	}
	policy := &Policy{fallback: Decision{Action: file.DefaultAction, Rule: doc.Pos("/default_action")}}
	for i, r := range file.Rules {
		policy.rules = append(policy.rules, c.rule(fmt.Sprintf("/rules/%d", i), r))
	}
	if limits := file.Compute; limits.MaxToolCalls+limits.MaxTokens > 0 || len(limits.ModelAllowlist)+len(limits.BackendAllowlist) > 0 {
		c.found = append(c.found, doc.Warnf("/compute", "Contenox applies them to missions, which Catena does not run", `the limits in "compute" are not enforced`))
	}
	c.found.Sort()
	if c.found.Err() != nil {
		return nil, c.found
	}
	return policy, c.found
}

func (c *compiler) rule(pointer string, file ruleFile) rule {
	r := rule{
		toolset: c.name(pointer+"/tools", file.Tools),
		tool:    c.name(pointer+"/tool", file.Tool),
		decision: Decision{
			Action:  file.Action,
			Rule:    c.doc.Pos(pointer),
			Timeout: time.Duration(max(file.TimeoutSeconds, 0)) * time.Second,
		},
	}
	_, r.tool = schemas.CanonicalTool(r.toolset, r.tool)
	for i, when := range file.When {
		cond, err := newCondition(when, file.Action)
		if err != nil {
			hint := `close each [ and {, or write \\[ and \\{ for the characters themselves`
			c.found = append(c.found, c.doc.Errorf(fmt.Sprintf("%s/when/%d/value", pointer, i), hint, "%v", err))
		}
		r.conditions = append(r.conditions, cond)
	}
	return r
}

// name reads a toolset's or a tool's name. "" stands for any.
func (c *compiler) name(pointer, name string) string {
	if name == "*" {
		return ""
	}
	if strings.Contains(name, "*") {
		c.found = append(c.found, c.doc.Warnf(pointer, `write one rule for each name, or "*" alone for all`, "%q is not a pattern, so this rule never matches", name))
	}
	return name
}
