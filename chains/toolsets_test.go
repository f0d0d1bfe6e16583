package chains

import "testing"

func TestToolsetsAreFoundInNamedBodies(t *testing.T) {
	type facts struct{ grants, uses, delegates bool }
	const chat = `"handler": "chat_completion", "execute_config": `
	for task, want := range map[string]facts{
		`"handler": "noop"`:                              {},
		`"handler": "tools", "tools": {"name": "docs"}`:  {uses: true},
		`"handler": "tools", "tools": {"name": "agent"}`: {delegates: true},
		chat + `{"tools": ["docs"]}`:                     {grants: true, uses: true},
		chat + `{"tools": ["agent"]}`:                    {delegates: true},
		chat + `{"tools": ["*"]}`:                        {true, true, true},
		chat + `{"tools": ["*", "!docs"]}`:               {},
	} {
		g := linkedChain(t, `{"id": "a", "handler": "chain", "run": "inner"}`, map[string]string{"inner": `{"id": "b", ` + task + `}`})
		if got := (facts{g.GrantsToolset("docs"), g.UsesToolset("docs"), g.MayDelegateToolset("docs")}); got != want {
			t.Errorf("%s: %+v, want %+v", task, got, want)
		}
	}
}
