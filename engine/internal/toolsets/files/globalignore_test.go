package files

import (
	"os/exec"
	"testing"
)

func TestSearchHonoursTheUsersIgnoreFile(t *testing.T) {
	for name, files := range map[string][]string{
		"the usual file": {".config/git/ignore", "tags\n*.swp\n"},
		"a named file":   {".gitconfig", "[core]\nexcludesFile = ~/my ignore\n", "my ignore", bom + "tags\r\n*.swp\r\n", ".config/git/ignore", "*.c\n"},
		"an include":     {".gitconfig", "[include]\npath = more\n", "more", "[core]\nexcludesfile = ~/list\n", "list", "tags\n*.swp\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", newProject(t, files...).env.Root)
			t.Setenv("XDG_CONFIG_HOME", "")
			p := newProject(t, "a.c", "x", "tags", "x", "sub/tags", "x", "sub/b.swp", "x", "sub/kept.swp", "x", "sub/.gitignore", "!kept.swp\n")
			p.gives("grep", `{"pattern":"x"}`, "a.c:1: x\nsub/b.swp:1: x\nsub/kept.swp:1: x\nsub/tags:1: x\ntags:1: x")
			if exec.Command("git", "init", "-q", p.env.Root).Run() != nil {
				t.Skip("this needs git")
			}
			p.gives("grep", `{"pattern":"x"}`, "a.c:1: x\nsub/kept.swp:1: x")
			p.gives("grep", `{"pattern":"x","path":"sub"}`, "sub/kept.swp:1: x")
		})
	}
}
