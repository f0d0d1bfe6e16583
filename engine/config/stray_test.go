package config

import (
	"path/filepath"
	"testing"
)

func TestWhatOnlyLooksLikeAProjectsFileIsNamed(t *testing.T) {
	for file, named := range map[string]string{
		"mcp.json": "mcp.json", ".claude/skills/a/SKILL.md": ".claude/skills", ".claude/commands/a.md": ".claude/commands",
	} {
		m := newWaryMachine(t)
		m.file(".git/HEAD", "")
		m.configure(Config{})
		m.file("sub/"+file, "{}")
		config, err := m.LoadFor(filepath.Join(m.project, "sub"))
		must(t, err)
		if got := config.Ignored(); len(got) != 1 || got[0].File != filepath.Join(m.project, "sub", named) {
			t.Errorf("for %s the warnings are %v", file, got)
		}
	}
}
