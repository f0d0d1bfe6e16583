package markdown

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func folderWith(t testing.TB, files map[string]string) []Folder {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	open := func(string) error { return nil }
	return []Folder{{Path: dir, Screen: open}, {Path: filepath.Join(dir, "absent"), Screen: open}}
}

func TestFrontMatterReadsAsMeantHoweverItWasSaved(t *testing.T) {
	for front, want := range map[string]string{
		"description: Use when: café":                                    "Use when: café",
		"description: Fix #12 in C# # a comment":                         "Fix #12 in C#",
		"Description:tight":                                              "tight",
		`description: "a: \"b\" # c"`:                                    `a: "b" # c`,
		`description: 'it''s'`:                                           "it's",
		`description: "Ship it" or "release"`:                            `"Ship it" or "release"`,
		"description: >-\n  one:\n\n  two\nlicense: x":                   "one: two",
		"description: |\n  one\n  ---\n  two":                            "one --- two",
		"description:\n  one: 1\n\ttwo":                                  "one: 1 two",
		"  name: a\n  description: indented":                             "indented",
		"# note\nmetadata:\n  description: no\nx:\n- [\ndescription: on": "on",
	} {
		clean := "---\n" + front + "\n--- \nBody\n"
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, text := range []string{clean, "\uFEFF" + clean, "\n" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide} {
			skills, problems := FindSkills(folderWith(t, map[string]string{"a/SKILL.md": text}))
			if len(problems) > 0 || len(skills) != 1 || skills[0].Name != "a" || skills[0].Description != want {
				t.Errorf("%q gave %v, %v", text, skills, problems)
			}
		}
	}
}

func TestABrokenSkillIsReportedWhileTheRestWork(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "1:1: error: the skill has no description",
		"\n---\ndescription: a":              "2:1: error: the front matter is not closed",
		"---\ndescription: a\nand more\n---": "3:1: error: front matter is made of",
		"---\ndescription: a\ndescription: b\n---": "3:1: error: \"description\" is given twice",
		"---\ndescription: 'a\n---":                "2:14: error: the quote",
		"---\ndescription: caf\xe9\n---":           "2:17: error: the file is not UTF-8",
		strings.Repeat("x", maxFileBytes+1):        "over 256 KiB",
	} {
		skills, problems := FindSkills(folderWith(t, map[string]string{
			"bad/SKILL.md": text, "mon été/SKILL.md": "---\ndescription: d\n---", "README.md": "", "other/file": "",
			"manual/SKILL.md": "---\ndescription: d\ndisable-model-invocation: true\n---",
		}))
		list := skills.List().Text
		if strings.Count(list, "\n- ") != 1 || !strings.Contains(list, "- mon été (") || len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.50q gave %v, %v", text, skills, problems)
		}
	}
}

func manySkills(t testing.TB, n, description int) []Folder {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("s%02d/SKILL.md", i)] = "---\ndescription: " + strings.Repeat("d", description) + "\n---\n" + strings.Repeat("body\n", 1000)
	}
	return folderWith(t, files)
}

func TestCommandsAreNamedByTheirFiles(t *testing.T) {
	commands, problems := FindCommands(folderWith(t, map[string]string{
		"A.MD": "# Title\nmore", "cafe\u0301 noir.md": "x", "git/sync.md": "x", "git/a/deep.md": "x", ".hidden.md": "x", "notes.txt": "x", "a&b.md": "x",
	}))
	var names []string
	for _, command := range commands {
		names = append(names, command.Name)
	}
	if !slices.Equal(names, []string{"A", "café-noir", "git:sync", "git:a:deep"}) || commands[0].Description != "Title" || len(problems) != 1 {
		t.Errorf("got %v, %v", commands, problems)
	}
}

func BenchmarkFindSkills(b *testing.B) {
	for _, n := range []int{0, 30} {
		dirs := manySkills(b, n, 200)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if skills, problems := FindSkills(dirs); len(skills) != n {
					b.Fatal(problems)
				}
			}
		})
	}
}
