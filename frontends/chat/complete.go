package chat

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/session"
)

// A candidate is one way to finish a word.
type candidate struct {
	text, about string
	// takesWords marks a command that more may follow.
	takesWords bool
}

// A completer finishes words from what a session and its folder had when a message was begun.
type completer struct {
	session   *session.Session
	commands  []session.Command
	selectors []session.Selector
	// files are those of the project, once they have been listed.
	files   []string
	listing bool
}

// complete gives the last word of a line and the ways to finish it.
func (c *completer) complete(line string) (word string, found []candidate) {
	cut := strings.LastIndexAny(strings.ReplaceAll(line, `\ `, "__"), " \t\n") + 1
	word = line[cut:]
	switch before := strings.Join(strings.Fields(line[:cut]), " "); {
	case strings.HasPrefix(word, "@"):
		found = c.completeFile(strings.ReplaceAll(word[1:], `\ `, " "))
	case before == "" && strings.HasPrefix(word, "/"):
		found = matching(c.listCommands(), word[1:])
	case before == "/model" || strings.HasPrefix(before, "/set"):
		found = matching(c.listChoices(before), word)
	}
	return word, slices.DeleteFunc(found, func(c candidate) bool { return c.text != PrintableLine(c.text) })
}

func (c *completer) listCommands() (all []candidate) {
	if c.commands == nil {
		c.commands = c.session.Commands()
	}
	for _, command := range c.commands {
		all = append(all, candidate{"/" + command.Name, command.Description, command.Hint != ""})
	}
	return all
}

func (c *completer) listChoices(before string) (all []candidate) {
	if c.selectors == nil {
		c.selectors = c.session.Selectors()
	}
	for _, selector := range c.selectors {
		switch before {
		case "/set":
			all = append(all, candidate{selector.ID, selector.Value, true})
		case "/set " + selector.ID, "/" + selector.ID:
			for _, choice := range selector.Choices {
				all = append(all, candidate{text: choice.Value, about: choice.Description})
			}
		}
	}
	return all
}

// matching puts first the candidate that is what was typed, then those that start so, then those that hold it.
func matching(all []candidate, typed string) []candidate {
	var same, starting, holding []candidate
	typed = strings.ToLower(typed)
	for _, c := range all {
		switch name := strings.ToLower(strings.TrimPrefix(c.text, "/")); {
		case name == typed:
			same = append(same, c)
		case strings.HasPrefix(name, typed):
			starting = append(starting, c)
		case strings.Contains(name, typed):
			holding = append(holding, c)
		}
	}
	return slices.Concat(same, starting, holding)
}

// completeFile gives what continues a path, and then the project's files that hold it anywhere.
func (c *completer) completeFile(typed string) (found []candidate) {
	var names, others []string
	folder, start := filepath.Split(typed)
	entries, _ := os.ReadDir(resolve(folder, c.session.WorkDir())) // no folder, no candidates
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		names = append(names, folder+name)
	}
	if start != "" {
		direct, lower := len(names), strings.ToLower(typed)
		for _, file := range c.files {
			switch name := strings.ToLower(file); {
			case !strings.Contains(name, lower), slices.Contains(names[:direct], file):
			case strings.HasPrefix(path.Base(name), lower):
				names = append(names, file)
			default:
				others = append(others, file)
			}
		}
	}
	for _, name := range append(names, others...) {
		found = append(found, candidate{text: "@" + strings.ReplaceAll(name, " ", `\ `)})
	}
	return found
}

// listFiles gives the files nearest the top of a folder, but for hidden ones and installed packages.
func listFiles(dir string) (files []string) {
	const maxEntries = 50_000
	for folders := []string{""}; len(folders) > 0 && len(files)+len(folders) < maxEntries; folders = folders[1:] {
		entries, _ := os.ReadDir(filepath.Join(dir, folders[0])) // what cannot be read cannot be attached
		for _, entry := range entries {
			switch name := entry.Name(); {
			case name[0] == '.', name == "node_modules", name == "__pycache__":
			case entry.IsDir():
				folders = append(folders, path.Join(folders[0], name))
			default:
				files = append(files, path.Join(folders[0], name))
			}
		}
	}
	return files
}
