package markdown

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/chains"
)

func agentsIn(t *testing.T, files map[string]string) Folder {
	t.Helper()
	folder := Folder{Path: t.TempDir(), Screen: func(string) error { return nil }}
	for name, text := range files {
		path := filepath.Join(folder.Path, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func agentWith(front string) string { return "---\ndescription: Helps\n" + front + "\n---\nHelp.\n" }

func TestFrontMatterThatCannotBeHonouredIsNamed(t *testing.T) {
	for front, c := range map[string]struct {
		used bool
		says string
	}{
		"hooks:\n  PreToolUse: x":           {false, `a.md:3:1: error: "hooks" may restrict`},
		"isolation: worktree":               {false, `"isolation" may restrict`},
		"disallowedTools: Wrte":             {false, `no tool "Wrte"`},
		"disallowedTools: mcp__git__push_*": {false, "no tool"},
		"disalowedTools: Write":             {false, "may be meant to restrict"},
		"tools:\n  write: false":            {false, "must be a list"},
		"tools: Read\nallowed-tools: Bash":  {false, "twice"},
		"posture: careful":                  {false, "is unknown"},
		"  tools: Read":                     {false, `"tools" is indented`},
		"excludeTools: Bash":                {false, "may be meant to restrict"},
		"disallowedTools: Bash(rm, Write":   {false, "has no partner"},
		"tools:":                            {true, "has no tools"},
		"maxTurns: 0":                       {false, "whole number"},
		"tools: Read, Bash(git diff:*)":     {true, "Bash(git diff:*) is left out"},
		"disallowedTools: Bash(rm *)":       {true, "all of Bash is withheld"},
		"tools: Read, WebSearch":            {true, "without WebSearch"},
		"permissionMode: bypassPermissions": {true, "cannot allow more"},
		"mcpServers:\n  - x: {command: y}":  {true, "is not started"},
		"memory: user":                      {true, "has no effect"},
	} {
		agent, found := agentsIn(t, map[string]string{"a.md": agentWith(front)}).AgentFiles()[0].Read()
		if (agent != nil) != c.used || len(found) != 1 || !strings.Contains(found[0].String(), c.says) {
			t.Errorf("%q: used is %v, with the findings %v", front, agent != nil, found)
		}
	}
}

func TestAFolderOfAgentsIsARouter(t *testing.T) {
	files := agentsIn(t, map[string]string{
		"README.md":               "No agent.",
		"triage/agent.md":         agentWith("default: docs"),
		"triage/docs/agent.md":    agentWith("posture: read_only"),
		"triage/code/agent.md":    agentWith("maxTurns: 7\neffort: max\nmodel: sonnet"),
		"triage/code/recovery.md": agentWith(""),
	}).AgentFiles()
	if len(files) != 1 || files[0].Name != "triage" {
		t.Fatalf("found %+v", files)
	}
	agent, found := files[0].Read()
	if len(found) != 1 || !strings.Contains(found[0].String(), "recovery.md: warning: it is not used") {
		t.Fatalf("the findings are %v", found)
	}
	graph, found := chains.Compile(chains.Source{Name: "triage", Text: string(agent.Chain())}, chains.Options{})
	if len(found) > 0 {
		t.Fatal(found)
	}
	var leads []string
	for _, branch := range graph.Tasks[0].Branches {
		leads = append(leads, branch.When+">"+branch.Goto.ID)
	}
	if !slices.Equal(leads, []string{"code>triage.code", "docs>triage.docs", ">triage.docs"}) {
		t.Errorf("the router leads %v", leads)
	}
	if code := graph.Tasks[1]; code.Rounds() != 7 || code.Model.Think.String() != "xhigh" || code.Model.Model != nil {
		t.Errorf("the branch is %+v", code)
	}
}

func TestAListOfToolsIsReadHoweverItIsLaidOut(t *testing.T) {
	for front, want := range map[string]string{
		"tools:":                       "",
		"tools: # Bash":                "",
		"tools: [\n  Read,\n  Bash\n]": "local_fs local_shell agent",
		"tools:\n  - Read\n#  - WebFetch\n  - Bash": "local_fs local_shell agent",
		"tools: Read\n# no shell\nmodel: inherit":   "local_fs",
	} {
		agent, found := agentsIn(t, map[string]string{"a.md": agentWith(front)}).AgentFiles()[0].Read()
		if agent == nil || strings.Join(agent.grants.Toolsets, " ") != want {
			t.Errorf("%q gives %+v, with the findings %v", front, agent, found)
		}
	}
}
