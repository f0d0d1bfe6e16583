package markdown

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const described = "---\ndescription: d\n---\nSteps"

func link(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skip(err)
	}
}

func commandNames(skills Skills) (names []string) {
	for _, skill := range skills {
		names = append(names, skill.Command.Name)
	}
	slices.Sort(names)
	return names
}

func TestSkillsAreFoundInCollections(t *testing.T) {
	folders := folderWith(t, map[string]string{
		"pdf/SKILL.md": described, "a/skills/pdf/SKILL.md": described, "a/skills/games/SKILL.md": described, "a/skills/games/2d/SKILL.md": described,
		"a/.curated/kept/SKILL.md": described, "a/.git/no/SKILL.md": described, "a/node_modules/no/SKILL.md": described,
		"a/mail-bot/SKILL.md": "---\nname: Mail & more\ndescription: d\n---", "a/README.md": described,
	})
	root := folders[0].Path
	link(t, folderWith(t, map[string]string{"far/SKILL.md": described})[0].Path, filepath.Join(root, "linked"))
	link(t, root, filepath.Join(root, "a", "loop"))
	link(t, filepath.Join(root, "pdf"), filepath.Join(root, "same"))
	skills, problems := FindSkills(folders)
	if names := commandNames(skills); len(problems) > 0 || !slices.Equal(names, []string{"2d", "a:skills:pdf", "far", "games", "kept", "mail-bot", "pdf"}) {
		t.Errorf("got %v, %v", names, problems)
	}

	folders[0].Boundary, _ = filepath.EvalSymlinks(root)
	skills, problems = FindSkills(folders)
	if slices.Contains(commandNames(skills), "far") || len(problems) != 1 || !strings.Contains(problems.Error(), "outside the project") {
		t.Errorf("within a boundary: %v, %v", commandNames(skills), problems)
	}
}

func TestWhatIsNotUsedIsNamedOnce(t *testing.T) {
	first := folderWith(t, map[string]string{"a/SKILL.md": described})[0]
	second := folderWith(t, map[string]string{
		"a/SKILL.md": described, "g/b/Skill.md": described, "loose.md": described, "README.md": "# Mine",
		".off/SKILL.md": described, ".curated/c/SKILL.md": described, ".git/HEAD": "", "d.skill": "PK",
	})[0]
	misnamed := folderWith(t, map[string]string{"skill/c/SKILL.md": described})[0]
	misnamed.Path = filepath.Join(misnamed.Path, "skills")
	link(t, "gone", filepath.Join(second.Path, "dangling"))
	skills, problems := FindSkills([]Folder{first, second, misnamed})
	wants := []string{`has the name "a"`, "must be named SKILL.md", "needs a folder of its own", "must be named skills", "dangling", ".off", ".curated", "packed skill"}
	if len(skills) != 1 || skills[0].Root != first.Path || len(problems) != len(wants) {
		t.Fatalf("got %v, %v", skills, problems)
	}
	for _, want := range wants {
		if !strings.Contains(problems.Error(), want) {
			t.Errorf("%q is not in %v", want, problems)
		}
	}
	commands, problems := FindCommands(folderWith(t, map[string]string{"a b.md": "x", "a-b.md": "y"}))
	if len(commands) != 1 || len(problems) != 1 || !strings.Contains(problems.Error(), `has the name "a-b"`) {
		t.Errorf("got %v, %v", commands, problems)
	}
}

func TestALongListLeadsToEverySkill(t *testing.T) {
	for _, c := range []struct {
		skills, perFolder int
		named             bool
	}{{60, 60, true}, {300, 1, true}, {2000, 2000, false}} {
		skills := Skills{{Name: "own", Root: "/skills", Path: "/skills/own/SKILL.md", Description: strings.Repeat("mine ", 100)}}
		for i := range c.skills {
			name := fmt.Sprintf("skill-%04d", i)
			path := fmt.Sprintf("/skills/collection/plugin-%d/%s/SKILL.md", i/c.perFolder, name)
			skills = append(skills, Skill{Name: name, Root: "/skills", Path: path, Description: strings.Repeat("d", 400)})
		}
		list := skills.List()
		if len(list.Text) > len(abridgedOpening)+maxListBytes || !strings.Contains(list.Text, skills[0].Description) || len(list.Warnings) != 1 {
			t.Fatalf("%v gave %d bytes, %v", c, len(list.Text), list.Warnings)
		}
		for _, skill := range skills[1:] {
			holds := func(dir string) bool {
				return dir != "/skills" && isWithin(dir, skill.Path) && strings.Contains(list.Text, "\n"+dir)
			}
			if !slices.ContainsFunc(list.Folders, holds) || strings.Contains(list.Text, skill.Name) != c.named {
				t.Fatalf("%v: no way to %s in %s", c, skill.Path, list.Text)
			}
		}
	}
}
