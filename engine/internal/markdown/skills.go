package markdown

import (
	"cmp"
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
)

// A Skill is a folder of instructions that a model reads when a task calls for them, or that a person calls.
type Skill struct {
	Name, Description string
	// Path is its SKILL.md, and Root the path of the [Folder] that it was found in.
	Path, Root string
	// RealDir is its folder, and RealPath its file, with links resolved.
	RealDir, RealPath string
	// Manual keeps it from the model until a person calls it.
	Manual bool
	// Command calls it. If that has a Problem, the skill is of no use but to say so.
	Command Command
}

// Skills are in order of name.
type Skills []Skill

// FindSkills reads the skills in folders. The first folder with a name keeps it. Within
// one folder the shallowest skill does, and another is named by its path, as in team:pdf.
func FindSkills(folders []Folder) (skills Skills, _ schemas.Diagnostics) {
	var r report
	var broken Skills
	holders, found := map[string]Skill{}, map[string]bool{}
	for _, folder := range folders {
		explain := func(path string, isTop bool) { r.add(folder.whyNoSkill(path, isTop)) }
		for _, at := range folder.skillPlaces(&r, explain) {
			skill := folder.readSkill(at)
			if found[skill.RealPath] { // by another link
				continue
			}
			found[skill.RealPath] = true
			if problem := skill.Command.Problem; problem != nil {
				r.add(problem)
				broken = append(broken, skill)
				continue
			}
			if holders[skill.Command.Name].Root == skill.Root {
				skill.Name = commandNameOf(strings.Join(at.names, ":"))
				skill.Command.Name = skill.Name
			}
			if holder, taken := holders[skill.Command.Name]; taken {
				r.add(nameTaken(skill.Path, skill.Name, holder.Path))
				continue
			}
			holders[skill.Command.Name], skills = skill, append(skills, skill)
		}
	}
	for _, skill := range broken {
		if _, taken := holders[skill.Command.Name]; !taken {
			skills = append(skills, skill)
		}
	}
	slices.SortFunc(skills, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return skills, r.problems
}

// SkillFiles lists the files in the folder that would be read as skills.
func (f Folder) SkillFiles() (paths []string) {
	for _, at := range f.skillPlaces(&report{}, func(string, bool) {}) {
		paths = append(paths, filepath.Join(at.path, skillFile))
	}
	return paths
}

// skillPlaces finds the folders that hold a skill's file. A skill may hold others. other gets what lies in the rest.
func (f Folder) skillPlaces(r *report, other func(path string, isTop bool)) (places []place) {
	f.walk(r, func(at place, entries []fs.DirEntry) []fs.DirEntry {
		isTop := len(at.names) == 0
		isSkill := !isTop && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == skillFile })
		if isSkill {
			places = append(places, at)
		} else {
			for _, entry := range entries {
				other(filepath.Join(at.path, entry.Name()), isTop)
			}
		}
		// A collection may keep its skills in a folder such as .claude or .curated.
		return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
			return isHidden(entry) && (isTop || isSkill || entry.Name() == ".git" || entry.Name() == ".venv") || entry.Name() == skillFile
		})
	})
	return places
}

// whyNoSkill explains a file that was plainly meant as a skill.
func (f Folder) whyNoSkill(path string, isTop bool) *schemas.Diagnostic {
	name := filepath.Base(path)
	isMisnamed := strings.EqualFold(name, skillFile)
	switch {
	case isMisnamed && !isTop:
		return problemAt(path, 0, 0, "", "a skill's file must be named %s", skillFile)
	case isTop && strings.HasPrefix(name, ".") && holdsSkills(path):
		return warningAt(path, "remove the dot from its name, or move it elsewhere", "the folder is hidden, so its skills are not read")
	case isTop && filepath.Ext(name) == ".skill":
		return warningAt(path, "unzip it there, and remove it", "a packed skill is not read")
	case !isTop || !isMarkdown(name):
		return nil
	}
	if page, _ := f.readPage(path, "description"); !isMisnamed && page.fields["description"] == "" {
		return nil // such as a README
	}
	return problemAt(path, 0, 0, "move it to "+filepath.Join(f.Path, "NAME", skillFile), "a skill needs a folder of its own")
}

// holdsSkills looks no deeper than a group of skills.
func holdsSkills(dir string) bool {
	return slices.ContainsFunc([]string{skillFile, "*/" + skillFile}, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
		return len(found) > 0
	})
}

func (f Folder) readSkill(at place) Skill {
	skill := Skill{Path: filepath.Join(at.path, skillFile), Root: f.Path, RealDir: at.real, RealPath: realFile(at.real, skillFile)}
	page, problem := f.readPage(skill.Path, "name", "description", "disable-model-invocation", "argument-hint")
	skill.Manual = strings.EqualFold(page.fields["disable-model-invocation"], "true")
	if problem == nil && page.fields["description"] == "" && !skill.Manual {
		problem = problemAt(skill.Path, 1, 1, `start the file with the lines "---", "description: when to use it" and "---"`, "the skill has no description")
	}
	folderName := filepath.Base(at.path)
	skill.Name = shorten(cmp.Or(page.fields["name"], oneLine(folderName)), maxSkillName)
	name := skill.Name
	if !IsCommandName(name) {
		name = folderName
	}
	skill.Command = page.command(skill.Path, commandNameOf(name))
	skill.Command.isSkill, skill.Command.body = true, cmp.Or(page.body, skill.Command.Description)
	skill.Description = skill.Command.Description
	if problem != nil {
		skill.Command = brokenCommand(skill.Path, skill.Command.Name, problem)
	}
	return skill
}

// commandNameOf makes any name one that can follow a slash.
func commandNameOf(name string) string {
	return cmp.Or(strings.Join(strings.FieldsFunc(asTyped(name), isOutsideNames), "-"), "skill")
}
