package markdown

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/catena/catena/schemas"
)

const (
	maxCommands = 2000
	maxSummary  = 100
)

// A Command is a prompt that is sent by its name.
type Command struct {
	Name, Description, Hint string
	Path                    string
	// Problem is set if the file is broken. It keeps its name, so that nothing else runs in its place.
	Problem *schemas.Diagnostic

	body    string
	hinted  bool // the file has an argument-hint
	isSkill bool
}

// IsCommandName reports whether a word can follow a slash.
func IsCommandName(word string) bool {
	return word != "" && !strings.ContainsFunc(word, isOutsideNames)
}

func isOutsideNames(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_.:", r)
}

// asTyped gives a file's name as a person types it. macOS may store an accent apart from its letter.
func asTyped(name string) string { return norm.NFC.String(strings.Join(strings.Fields(name), "-")) }

// CommandFiles lists the files in the folder that would be read as commands.
func (f Folder) CommandFiles() []string { return f.commandFiles(&report{}) }

func (f Folder) commandFiles(r *report) (paths []string) {
	f.walk(r, func(at place, entries []fs.DirEntry) (others []fs.DirEntry) {
		for _, entry := range slices.DeleteFunc(entries, isHidden) {
			if isMarkdown(entry.Name()) {
				paths = append(paths, filepath.Join(at.path, entry.Name()))
			} else {
				others = append(others, entry)
			}
		}
		return others
	})
	return paths
}

// FindCommands reads the commands in folders, in which git/sync.md is git:sync. The first to have a name keeps it.
func FindCommands(folders []Folder) (commands []Command, _ schemas.Diagnostics) {
	var r report
	holders := map[string]string{}
	for _, folder := range folders {
		for _, path := range folder.commandFiles(&r) {
			name := asTyped(folder.qualified(strings.TrimSuffix(path, filepath.Ext(path))))
			switch {
			case folder.Skips != nil && folder.Skips(path):
			case !IsCommandName(name):
				r.add(problemAt(path, 0, 0, "rename the file, using letters, digits, - and _", "%q cannot name a command", name))
			case holders[name] != "":
				r.add(nameTaken(path, name, holders[name]))
			case len(commands) == maxCommands:
				r.add(problemAt(path, 0, 0, "", "there are over %d commands, so this one and those after it are left out", maxCommands))
				return commands, r.problems
			default:
				command := folder.readCommand(path, name)
				r.add(command.Problem)
				holders[name], commands = path, append(commands, command)
			}
		}
	}
	return commands, r.problems
}

// qualified names a path below the folder by the way to it, as in git:sync.
func (f Folder) qualified(path string) string {
	const separator = string(filepath.Separator)
	return strings.ReplaceAll(strings.TrimPrefix(path, filepath.Clean(f.Path)+separator), separator, ":")
}

func (f Folder) readCommand(path, name string) Command {
	page, problem := f.readPage(path, "description", "argument-hint")
	if problem == nil && page.body == "" {
		problem = problemAt(path, 1, 1, "write the prompt below any front matter", "the command has no text")
	}
	if problem != nil {
		return brokenCommand(path, name, problem)
	}
	return page.command(path, name)
}

func brokenCommand(path, name string, problem *schemas.Diagnostic) Command {
	return Command{Name: name, Path: path, Description: "Broken: " + problem.Message, Problem: problem}
}

func (p page) command(path, name string) Command {
	heading, _, _ := strings.Cut(p.body, "\n")
	summary := shorten(oneLine(strings.TrimLeft(heading, "#")), maxSummary)
	hint := p.fields["argument-hint"]
	return Command{
		Name: name, Path: path, body: p.body, hinted: hint != "",
		Description: cmp.Or(shorten(p.fields["description"], maxDescription), summary, "Send "+filepath.Base(path)),
		Hint:        cmp.Or(shorten(hint, maxSummary), "[arguments]"),
	}
}
