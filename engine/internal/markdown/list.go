package markdown

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// maxListBytes bounds what skills add to every request.
const maxListBytes = 16 << 10

const (
	listOpening = "Skills hold the user's instructions for particular tasks. When a task fits one, first read its file with read_file, " +
		"and follow it. Paths in a skill start from its folder."
	abridgedOpening = listOpening + " They are too many to describe in full, so they are listed by folder, and the file of NAME is " +
		"FOLDER/NAME/" + skillFile + `. To find one for a task, call list_dir on a folder, ` +
		`or grep with the folder as path, a word as pattern and "` + skillFile + `" as glob.`
)

// A List tells a model what skills there are and how to load one.
type List struct {
	// Text is "" if there are none.
	Text string
	// Folders are those that a list too long to give in full tells the model to search.
	Folders []string
	// Warnings tell the person of that.
	Warnings schemas.Diagnostics
}

// List lists the skills that a model may pick by itself.
func (s Skills) List() List {
	offered := slices.DeleteFunc(slices.Clone(s), func(skill Skill) bool { return skill.Manual || skill.Command.Problem != nil })
	if len(offered) == 0 {
		return List{}
	}
	var lines strings.Builder
	for _, skill := range offered {
		fmt.Fprintf(&lines, "\n- %s (%s): %s", skill.Name, skill.Path, skill.Description)
		if lines.Len() > maxListBytes {
			return offered.abridged()
		}
	}
	return List{Text: listOpening + lines.String()}
}

// abridged lists every folder of skills, and says as much of each as there is room for.
// The smallest folders come first, since a person's own few skills matter more than a collection's many.
func (s Skills) abridged() List {
	const deepest, share = 4, maxListBytes / 4
	groups := s.grouped(deepest)
	for depth := deepest - 1; depth >= 0 && sizeOf(groups) > share; depth-- {
		groups = s.grouped(depth)
	}
	size := sizeOf(groups)
	for _, pass := range []struct{ description, limit int }{
		{maxDescription, size + share}, {0, maxListBytes}, {50, maxListBytes}, {100, maxListBytes}, {200, maxListBytes}, {maxDescription, maxListBytes},
	} {
		for _, g := range groups {
			text := g.describe(pass.description)
			if more := len(text) - len(g.text); more > 0 && size+more <= pass.limit {
				g.text, size = text, size+more
			}
		}
	}
	list := List{Text: abridgedOpening}
	for _, g := range groups {
		list.Text, list.Folders = list.Text+g.text, append(list.Folders, g.dir)
	}
	list.Warnings = append(list.Warnings, *warningAt(groups[len(groups)-1].skills[0].Root, "remove those that you do not need",
		"the list of %d skills is over %d KiB, so the model gets a shorter one, and searches for the rest", len(s), maxListBytes>>10))
	return list
}

// A group is the skills below one folder, and what the list says of them.
type group struct {
	dir    string
	skills Skills
	text   string
}

// grouped sorts the skills into folders that lie at most depth below their roots, the smallest first.
func (s Skills) grouped(depth int) (groups []*group) {
	const separator = string(filepath.Separator)
	byDir := map[string]*group{}
	for _, skill := range s {
		root := filepath.Clean(skill.Root)
		names := strings.Split(strings.TrimPrefix(filepath.Dir(skill.Path), root+separator), separator)
		dir := filepath.Join(root, filepath.Join(names[:min(depth, len(names)-1)]...))
		if byDir[dir] == nil {
			byDir[dir] = &group{dir: dir}
			groups = append(groups, byDir[dir])
		}
		byDir[dir].skills = append(byDir[dir].skills, skill)
	}
	for _, g := range groups {
		g.text = fmt.Sprintf("\n%s (%d)", g.dir, len(g.skills))
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Or(len(a.skills)-len(b.skills), cmp.Compare(a.dir, b.dir)) })
	return groups
}

func sizeOf(groups []*group) (size int) {
	for _, g := range groups {
		size += len(g.text)
	}
	return size
}

// describe names each skill, with at most so many characters of its description.
func (g *group) describe(description int) string {
	var b strings.Builder
	b.WriteString("\n" + g.dir + ":")
	for _, skill := range g.skills {
		name := strings.TrimPrefix(filepath.Dir(skill.Path), g.dir+string(filepath.Separator))
		if description == 0 {
			b.WriteString(" " + name + ",")
		} else {
			b.WriteString("\n- " + name + ": " + shorten(skill.Description, description))
		}
	}
	return strings.TrimSuffix(b.String(), ",")
}
