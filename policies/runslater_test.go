package policies

import "testing"

func TestOtherAgentsFilesThatRunLaterAreNotWrittenUnasked(t *testing.T) {
	later := append(lines("echo x > .mcp.json", "cp a .claude/commands/a.md"),
		write(".mcp.json"), write("pkg/.MCP.json"), write(".claude/commands/git/sync.md"), write(".claude/skills/a/SKILL.md"), write(".agents/skills/group/a/SKILL.md"))
	expect(t, withRules(t, Allow), Approve, later...)
	expect(t, withRules(t, Allow), Allow, read(".mcp.json"), read(".claude/skills/a/SKILL.md"), write("a.mcp.json"), write("docs/SKILL.md"),
		write(".claude/worktrees/a/main.go"), run("python3 .claude/skills/a/fill.py"))
	named := paths(Allow, "*", "**/.mcp.json", "**/.MCP.json", ".claude/commands/**", ".claude/skills/**", ".agents/skills/**")
	expect(t, withRules(t, Allow, named), Allow, later[2:]...)
}
