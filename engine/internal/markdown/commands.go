package markdown

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/catena/catena/schemas"
)

const (
	argumentsMark = "$ARGUMENTS"
	maxCommands   = 500
	maxSummary    = 100
	// maxPromptBytes bounds a long argument times many marks.
	maxPromptBytes = 16 << 20
)

// A Command is a prompt that is sent by its name.
type Command struct {
	Name, Description, Hint string
	// Problem is set if the file is broken. It keeps its name, so that nothing else runs in its place.
	Problem *schemas.Diagnostic
	body    string
}

// IsCommandName reports whether a word can follow a slash.
func IsCommandName(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_.:", r)
	})
}

// Prompt puts the arguments in the command's text, or after it if it has no
// place for them. It is not ok if that would be too long to send.
func (c Command) Prompt(args string) (prompt string, ok bool) {
	marks := strings.Count(c.body, argumentsMark)
	switch {
	case marks == 0:
		return strings.TrimSpace(c.body + "\n\n" + args), true
	case len(args) > maxPromptBytes/marks:
		return "", false
	}
	return strings.ReplaceAll(c.body, argumentsMark, args), true
}

// FindCommands reads the commands in folders and their direct subfolders, in
// which git/sync.md is git:sync. A name may come more than once.
func FindCommands(folders []Folder) ([]Command, schemas.Diagnostics) {
	var search commandSearch
	for _, folder := range folders {
		search.scan(folder, folder.Path, "")
	}
	return search.commands, search.problems
}

type commandSearch struct {
	commands []Command
	problems schemas.Diagnostics
	full     bool
}

func (s *commandSearch) report(problem *schemas.Diagnostic) {
	if problem != nil {
		s.problems = append(s.problems, *problem)
	}
}

func (s *commandSearch) scan(folder Folder, dir, prefix string) {
	entries, problem := visibleEntries(dir)
	s.report(problem)
	for _, entry := range entries {
		path, extension := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
		if s.full {
			return
		} else if strings.EqualFold(extension, ".md") {
			s.add(folder, path, prefix+strings.TrimSuffix(entry.Name(), extension))
		} else if info, err := os.Stat(path); err == nil && info.IsDir() && prefix == "" {
			s.scan(folder, path, entry.Name()+":")
		}
	}
}

func (s *commandSearch) add(folder Folder, path, name string) {
	// macOS may store an accent apart from its letter, which is not how it is typed.
	name = norm.NFC.String(strings.Join(strings.Fields(name), "-"))
	switch {
	case !IsCommandName(name):
		s.report(problemAt(path, 0, 0, "rename the file, using letters, digits, - and _", "%q cannot name a command", name))
	case len(s.commands) == maxCommands:
		s.full = true
		s.report(problemAt(path, 0, 0, "", "there are over %d commands, so this one and those after it are left out", maxCommands))
	default:
		command := folder.readCommand(path, name)
		s.report(command.Problem)
		s.commands = append(s.commands, command)
	}
}

func (f Folder) readCommand(path, name string) Command {
	page, problem := f.readPage(path, "description", "argument-hint")
	if problem == nil && page.body == "" {
		problem = problemAt(path, 1, 1, "write the prompt below any front matter", "the command has no text")
	}
	if problem != nil {
		return Command{Name: name, Description: "Broken: " + problem.Message, Problem: problem}
	}
	heading, _, _ := strings.Cut(page.body, "\n")
	summary := shorten(oneLine(strings.TrimLeft(heading, "#")), maxSummary)
	return Command{
		Name: name, body: page.body,
		Description: cmp.Or(shorten(page.fields["description"], maxDescription), summary, "Send "+filepath.Base(path)),
		Hint:        cmp.Or(shorten(page.fields["argument-hint"], maxSummary), "[arguments]"),
	}
}
