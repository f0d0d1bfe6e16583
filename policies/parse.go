package policies

import (
	"fmt"
	"strings"

	"github.com/catena/catena/schemas"
)

type policyFile struct {
	DefaultAction   Action          `json:"default_action"`
	Rules           []ruleFile      `json:"rules"`
	Compute         computeFile     `json:"compute"`
	TrustedBinaries trustedBinaries `json:"trusted_binaries"`
	Sandbox         sandboxFile     `json:"sandbox"`
}

type ruleFile struct {
	Rule
	Tools          string          `json:"tools"`
	Tool           string          `json:"tool"`
	When           []conditionFile `json:"when"`
	ReadOnly       bool            `json:"read_only"`
	Composed       bool            `json:"composed"`
	Reason         string          `json:"reason"`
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
	policy.binaries = c.trustedBinaries(file.TrustedBinaries)
	for i, r := range file.Rules {
		c.addRule(policy, fmt.Sprintf("/rules/%d", i), r)
	}
	policy.compute = c.compute(file.Compute)
	policy.sandboxHosts = c.sandboxHosts(file.Sandbox)
	c.found.Sort()
	if c.found.Err() != nil {
		return nil, c.found
	}
	return policy, c.found
}

func (c *compiler) addRule(policy *Policy, pointer string, file ruleFile) {
	r, faults := newRule(file)
	r.decision.Rule = c.doc.Pos(pointer)
	for _, f := range faults {
		c.found = append(c.found, c.doc.Errorf(pointer+f.pointer, f.hint, "%s", f.message))
	}
	c.checkName(pointer+"/tools", file.Tools)
	c.checkName(pointer+"/tool", file.Tool)
	switch {
	case len(faults) > 0:
		return
	case file.ReadOnly && r.restricts():
		c.found = append(c.found, c.doc.Errorf(pointer+"/read_only", `allow the read-only commands, and restrict the rest in a later rule`, `"read_only" is only for a rule that allows`))
	case (len(file.Host) > 0 || file.Composed) && (r.canonical == schemas.FilesToolset || r.canonical == schemas.ShellToolset):
		c.found = append(c.found, c.doc.Errorf(pointer, `match "webtools.*"`, `"host" and "composed" never match a call of %s`, r.toolset))
	case len(file.Path) > 0 && r.canonical == schemas.ShellToolset:
		c.found = append(c.found, c.doc.Errorf(pointer+"/path", `match "local_fs.*": rules for files also judge a line's redirections`, `"path" never matches a command`))
	case len(file.Command) > 0 && (r.canonical == schemas.FilesToolset || r.canonical == schemas.WebToolset):
		c.found = append(c.found, c.doc.Errorf(pointer+"/command", `match "local_shell.*"`, `"command" never matches a call of %s`, r.toolset))
	}
	if wider := hiddenBy(policy.rules, &r); wider != nil && !r.repeats(wider) && (wider.restricts() || !r.mayLift(file)) {
		c.warn(pointer, "the first rule that matches decides, so put the narrower rule first", fmt.Sprintf("this rule is hidden by the earlier one on line %d", wider.decision.Rule.Line))
	}
	policy.rules = append(policy.rules, r)
}

func (c *compiler) warn(pointer, hint, message string) {
	c.found = append(c.found, c.doc.Warnf(pointer, hint, "%s", message))
}

func (c *compiler) checkName(pointer, name string) {
	if name != "*" && strings.Contains(name, "*") {
		c.warn(pointer, `use "match" for a glob, such as "webtools.web_*"`, fmt.Sprintf("%q is not a pattern, so this rule never matches", name))
	}
}
