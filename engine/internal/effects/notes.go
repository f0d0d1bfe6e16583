package effects

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

const (
	maxNotesBytes = 64 << 10
	cutMark       = "\n[truncated: the file goes on]"
)

// notesNames are the files that hold a folder's notes. The first that is not empty counts.
var notesNames = []string{"AGENTS.override.md", "AGENTS.md", "CLAUDE.md"}

// othersFolders hold code that is not the project's, whose notes are no orders to its agent.
var othersFolders = []string{".git", "node_modules", "vendor", "site-packages"}

// Notes returns the notes of the setup's folder and of those above it, from the
// top of its repository down. If these have none, the nearest further up count.
// The remarks tell the person what the model does not get.
func (s *Setup) Notes() (notes string, remarks []string) {
	root, _ := config.RootDir(s.opts.root())
	root = config.LinkBoundary(root)
	var found []tools.Note
	anyRead := false // an empty file counts, and so keeps out those further up
	for dir, below := s.opts.root(), ""; dir != below; dir, below = filepath.Dir(dir), dir {
		if anyRead && !toolkit.Within(root, dir) {
			break
		}
		note, exists := s.noteOf(dir, maxNotesBytes)
		if !exists && toolkit.Within(root, dir) {
			note.Remark = misnamedNotes(dir)
		}
		anyRead = anyRead || exists && (note.Text != "" || note.Remark == "")
		if note.Remark != "" {
			remarks = append(remarks, note.Remark)
		}
		if note.Text != "" {
			found = slices.Insert(found, 0, note)
		}
	}
	return joinNotes(found), remarks
}

func joinNotes(notes []tools.Note) string {
	if len(notes) == 1 {
		return notes[0].Text
	}
	texts := make([]string, len(notes))
	for i, note := range notes {
		heading := "From " + note.Path
		if i > 0 {
			heading += ", which outranks the above"
		}
		texts[i] = heading + ":\n\n" + note.Text
	}
	return strings.Join(texts, "\n\n")
}

// innerNotes returns the notes of the folders between the setup's and the
// place of a call, outermost first, but for those that the model has.
func (s *Setup) innerNotes(place string, call tools.Call) (notes []tools.Note) {
	below, err := filepath.Rel(s.opts.root(), place)
	if err != nil || below == "." || !filepath.IsLocal(below) {
		return nil
	}
	room := min(cmp.Or(call.MaxBytes, maxNotesBytes), maxNotesBytes)
	dir := s.opts.root()
	for name := range strings.SplitSeq(below, string(filepath.Separator)) {
		if slices.Contains(othersFolders, name) {
			break
		}
		dir = filepath.Join(dir, name)
		path := notesFile(dir)
		if path != "" && !slices.Contains(call.Briefing.Has, s.shownPath(path)) {
			note, _ := s.noteOf(dir, room)
			notes = append(notes, note)
		}
	}
	return notes
}

// InnerRemarks says what a model would not get of the notes below the setup's folder.
// Outside a repository it looks for none, since that folder may be a whole disk.
func (s *Setup) InnerRemarks() (remarks []string) {
	if _, marked := config.RootDir(s.opts.root()); !marked {
		return nil
	}
	_ = filepath.WalkDir(s.opts.root(), func(dir string, entry fs.DirEntry, _ error) error { // what cannot be listed has no notes to give
		switch {
		case dir == s.opts.root() || !entry.IsDir():
		case slices.Contains(othersFolders, entry.Name()):
			return fs.SkipDir
		default:
			if note, _ := s.noteOf(dir, maxNotesBytes); note.Remark != "" {
				remarks = append(remarks, note.Remark)
			}
		}
		return nil
	})
	return remarks
}

// notesFile returns "" if the folder has no notes. An empty file counts only if no other is there.
func notesFile(dir string) (empty string) {
	for _, name := range notesNames {
		path := filepath.Join(dir, name)
		switch info, err := os.Lstat(path); {
		case err != nil:
		case info.Mode().IsRegular() && info.Size() == 0:
			empty = cmp.Or(empty, path)
		default:
			return path
		}
	}
	return empty
}

func misnamedNotes(dir string) (remark string) {
	for _, name := range []string{"agents.md", "Agents.md", "AGENTS.MD", "AGENT.md"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Sprintf("%s is not given to the model: a project's notes are named AGENTS.md.", filepath.Join(dir, name))
		}
	}
	return ""
}

func (s *Setup) shownPath(path string) string {
	if relative, err := filepath.Rel(s.opts.workDir(), path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func (s *Setup) noteOf(dir string, maxBytes int) (note tools.Note, exists bool) {
	path := notesFile(dir)
	if path == "" {
		return note, false
	}
	text, err := readNotes(s.screen, path, maxBytes)
	note.Path, note.Text = s.shownPath(path), strings.TrimSpace(text)
	switch {
	case err != nil:
		note.Remark = fmt.Sprintf("%s is not given to the model: %v.", path, err)
	case strings.HasSuffix(text, cutMark):
		note.Remark = fmt.Sprintf("The model is given only the first %d KiB of %s. Move the details to other files, and name them there.", max(maxBytes>>10, 1), path)
	}
	return note, true
}

func readNotes(s screen, path string, maxBytes int) (text string, err error) {
	switch dir, project := filepath.Dir(path), config.ProjectDir(s.dir); {
	case dir == userHome():
		err = s.ofUser(path)
	case toolkit.Within(project, dir):
		err = s.ofProject(path)
	default:
		err = s.within(config.LinkBoundary(dir), path)
	}
	if err != nil {
		return "", err
	}
	return ReadText(path, int64(maxBytes))
}

// ReadText returns the start of a regular text file, and says if there is more.
func ReadText(path string, maxBytes int64) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err == nil {
		data, err = schemas.DecodeText(data)
	}
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is not text")
	}
	text := strings.ToValidUTF8(string(data), "\uFFFD")
	if info.Size() > maxBytes {
		text += cutMark
	}
	return text, nil
}
