package config

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/catena/catena/schemas"
)

func TestATrustedProjectsConfigLiesOverTheUsers(t *testing.T) {
	home := homeWith(t, `{"settings": {"default-model": "a", "default-think": "low"}, "contexts": {"a": 1, "b": 1}}`)
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".catena", "config.json"), `{"settings": {"default-model": "b", "default-chain": "theirs", "hitl-policy-name": "./p.json"},
		"contexts": {"b": 2}, "backends": [{"name": "x", "type": "openai"}]}`)
	write(t, filepath.Join(dir, ".catena", "p.json"), "{}")
	set(t, home, DefaultChain, "mine", dir)
	config, err := home.LoadFor(dir)
	if must(t, err); config.Get(DefaultModel, dir) != "a" {
		t.Errorf("an untrusted project gave %+v", config)
	}
	_, err = home.Trust(dir)
	must(t, err)
	config, err = home.LoadFor(dir)
	must(t, err)
	got := []string{config.Get(DefaultModel, dir), config.Get(DefaultThink, dir), config.Get(DefaultChain, dir)}
	if !slices.Equal(got, []string{"b", "low", "mine"}) || !maps.Equal(config.Contexts, map[string]int{"a": 1, "b": 2}) ||
		len(config.Backends) > 0 || len(config.Ignored()) != 1 {
		t.Errorf("got %+v", config)
	}
	if file, err := home.FindPolicy("", dir); err != nil || file.Builtin {
		t.Errorf("the policy is %s: %v", file.Name, err)
	}
}

func TestAHomeInsideAProjectGivesItsHooksOnce(t *testing.T) {
	dir := t.TempDir()
	home := Folder{Dir: filepath.Join(dir, ".catena")}
	write(t, home.Path(), `{"hooks": [{"on": "prompt", "command": "a"}]}`)
	_, err := home.Trust(dir)
	must(t, err)
	if config, err := home.LoadFor(dir); err != nil || len(config.Hooks) != 1 {
		t.Errorf("got %+v, %v", config, err)
	}
}

func TestSkillsAtARepositorysRootReachItsSubfolders(t *testing.T) {
	home, root := Folder{Dir: t.TempDir()}, t.TempDir()
	for _, name := range []string{".git/HEAD", ".claude/skills/a/SKILL.md", "sub/file"} {
		write(t, filepath.Join(root, name), "")
	}
	_, err := home.Trust(root)
	must(t, err)
	if dirs, _ := home.MarkdownDirs(filepath.Join(root, "sub")); !slices.Contains(dirs.Skills, filepath.Join(root, ".claude", "skills")) {
		t.Errorf("got %v", dirs)
	}
}

func TestABrokenHookLeavesTheFileUsable(t *testing.T) {
	for hooks, broken := range map[string]bool{
		`[{"on": "prompt", "chain": "c", "//": 1, "timeout": "1.5s", "match": null}]`: false,
		`[{"on": "after_tool", "match": "a.*|b", "command": "c"}]`:                    false,
		`{"PreToolUse": []}`: true, `[null]`: true, `[1]`: true, `[{"On": "prompt", "command": "c"}]`: true,
		`[{"on": "prompt", "command": ["c"]}]`:                true,
		`[{"on": "prompt", "command": "c", "chain": "c"}]`:    true,
		`[{"on": "prompt", "command": "c", "match": "a"}]`:    true,
		`[{"on": "prompt", "command": "c", "timeout": "0s"}]`: true,
	} {
		text := `{"hooks": ` + hooks + `}`
		doc, _ := schemas.Parse("c.json", []byte(text))
		if found := doc.Validate(schemas.Config); !broken && len(found) > 0 {
			t.Errorf("%s: the schema says %v", text, found)
		}
		home := homeWith(t, text)
		set(t, home, DefaultModel, "m", "")
		if got := load(t, home).Hooks; len(got) != 1 || (got[0].Problem != nil) != broken {
			t.Errorf("%s gave %+v", hooks, got)
		}
	}
}
