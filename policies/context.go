package policies

// A Context is what a policy needs to know of its surroundings.
type Context struct {
	// Home is Catena's home, and File the policy file in force, if there is one.
	// Both are absolute, with links resolved.
	Home, File string
	// Saved are the project's remembered answers.
	Saved []SavedRule
}

// A Rule is a glob rule, as a policy file would hold it.
type Rule struct {
	Match   string   `json:"match"`
	Command []string `json:"command,omitempty"`
	Path    []string `json:"path,omitempty"`
	If      string   `json:"if,omitempty"`
	Action  Action   `json:"action,omitempty"`
}

// A SavedRule is a rule that an answer of "always" left behind.
type SavedRule struct {
	ID string `json:"id"`
	Rule
}

// A Part is one thing that a call does, and the decision on it.
type Part struct {
	Text string `json:"text"`
	Decision
}

// String describes the rule to a person.
func (r Rule) String() string { return r.Match }

// In returns the policy as it applies in a context.
func (p *Policy) In(Context) *Policy { return p }

// Explain is Decide, with the decision on each part of the call.
func (p *Policy) Explain(call Call) (Decision, []Part) {
	d := p.Decide(call)
	return d, []Part{{call.Toolset + "." + call.Tool, d}}
}

// Remember returns the narrow rules that an answer of "always" would save.
func (p *Policy) Remember(Call) []Rule { return nil }

// MayReveal reports whether search and listing may show a file.
func (p *Policy) MayReveal(root, path string) bool {
	return p.Decide(Call{Toolset: "local_fs", Tool: "read_file", ReadOnly: true, Root: root, Path: path}).Action != Deny
}
