package policies

import "testing"

func TestWhatAlwaysWouldSaveIsSaidInPlainWords(t *testing.T) {
	policy := withRules(t, Approve, `{"match": "github.merge", "if": "args.base == 'main'", "action": "approve"}`)
	for want, call := range map[string]Call{
		"`git status`":                 run("git  status"),
		"`ls | wc`":                    run("ls | wc"),
		"edits to `a*.go`":             write("a*.go"),
		"every use of `search`":        {Toolset: "github", Tool: "search", Args: map[string]any{"q": "a"}},
		"`merge` with these arguments": {Toolset: "github", Tool: "merge", Args: map[string]any{"base": "main"}},
		"any POST request to this URL": {Toolset: "webtools", Tool: "web_post", Args: map[string]any{"url": "https://a.test/x"}},
	} {
		if rules := policy.Remember(call); len(rules) != 1 || rules[0].Covers() != want {
			t.Errorf("the rules are %v, want one that covers %s", rules, want)
		}
	}
}
