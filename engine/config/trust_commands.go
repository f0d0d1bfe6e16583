package config

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/catena/catena/engine/internal/markdown"
)

// commandPart is a file of .claude/commands. It was written for another agent, so trust in the project says nothing of it until it has been shown.
const commandPart = "command"

func (p part) isCommand() bool { return p.Kind == commandPart }

// surveyCommands keeps no text unless a person is to see it, which spares each turn the masking.
func (s *standing) surveyCommands() {
	trusted := map[string]part{}
	for _, p := range s.was {
		if p.isCommand() {
			trusted[p.Name] = p
		}
	}
	s.unaccepted = map[string]bool{}
	folder := markdown.Folder{Path: filepath.Join(s.realRoot, sharedCommandDir), Boundary: LinkBoundary(s.realRoot)}
	for _, path := range folder.CommandFiles() {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue // reading it as a command says what is wrong
		}
		files := fileSurvey{root: s.realRoot}
		p := part{Kind: commandPart, Name: relativeTo(s.realRoot, path)}
		p.Digest, _, _ = files.read(path, info) // without one, the file is no command either
		if known, ok := trusted[p.Name]; ok && known.Digest == p.Digest {
			s.now = append(s.now, known)
			continue
		}
		if s.inReview {
			file := files.describe(path, info)
			p.Text = cmp.Or(file.Text, file.Note)
		}
		s.now, s.unaccepted[p.Name] = append(s.now, p), true
	}
}

func (s *standing) awaitsTrust(path string) bool { return s.unaccepted[relativeTo(s.root, path)] }
