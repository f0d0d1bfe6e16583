package markdown

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

const (
	skillFile    = "SKILL.md"
	maxSkillName = 64
	// maxListBytes bounds what skills add to every request.
	maxListBytes = 16 << 10
)

// A Skill is a folder of instructions that a model reads when a task calls for them.
type Skill struct {
	Name, Description string
	// Path is its SKILL.md.
	Path string
}

// Skills are in order of name.
type Skills []Skill

// FindSkills reads the skills in folders. The first to have a name keeps it,
// and they are taken in that order for as long as their list has room.
func FindSkills(folders []Folder) (skills Skills, problems schemas.Diagnostics) {
	taken, room := map[string]bool{}, maxListBytes
	for _, folder := range folders {
		entries, problem := visibleEntries(folder.Path)
		if problem != nil {
			problems = append(problems, *problem)
		}
		for _, entry := range entries {
			skill, problem := folder.readSkill(entry)
			if problem != nil {
				problems = append(problems, *problem)
			}
			if skill.Name == "" || taken[skill.Name] {
				continue
			}
			if room -= len(skill.line()); room < 0 {
				return skills.sorted(), append(problems, *problemAt(skill.Path, 0, 0, "remove skills, or shorten their descriptions",
					"the list of skills is full at %d KiB, so this one and those after it are left out", maxListBytes>>10))
			}
			taken[skill.Name], skills = true, append(skills, skill)
		}
	}
	return skills.sorted(), problems
}

func (s Skills) sorted() Skills {
	slices.SortFunc(s, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// readSkill gives the zero Skill for an entry that is not to be listed.
func (f Folder) readSkill(entry fs.DirEntry) (Skill, *schemas.Diagnostic) {
	folder := filepath.Join(f.Path, entry.Name())
	path := filepath.Join(folder, skillFile)
	if _, err := os.Lstat(path); isAbsent(err) {
		return Skill{}, whyNoSkill(folder)
	}
	page, problem := f.readPage(path, "name", "description", "disable-model-invocation")
	switch {
	case problem != nil || strings.EqualFold(page.fields["disable-model-invocation"], "true"):
		return Skill{}, problem
	case page.fields["description"] == "":
		return Skill{}, problemAt(path, 1, 1, `start the file with the lines "---", "description: when to use it" and "---"`, "the skill has no description")
	}
	name := cmp.Or(page.fields["name"], oneLine(entry.Name()))
	return Skill{shorten(name, maxSkillName), shorten(page.fields["description"], maxDescription), path}, nil
}

// whyNoSkill explains a folder that was plainly meant as a skill.
func whyNoSkill(folder string) *schemas.Diagnostic {
	if _, err := os.Stat(folder); err != nil {
		return unreadable(folder, err)
	}
	entries, _ := visibleEntries(folder) // only for a hint
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), skillFile) {
			return problemAt(filepath.Join(folder, entry.Name()), 0, 0, "", "a skill's file must be named %s", skillFile)
		}
	}
	return nil
}

func (s Skill) line() string { return fmt.Sprintf("\n- %s (%s): %s", s.Name, s.Path, s.Description) }

// List tells a model what skills there are and how to load one. It is "" if there are none.
func (s Skills) List() string {
	if len(s) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("Skills hold the user's instructions for particular tasks. When a task fits one, first read its file with read_file, " +
		"and follow it. Paths in a skill start from its folder.")
	for _, skill := range s {
		b.WriteString(skill.line())
	}
	return b.String()
}
