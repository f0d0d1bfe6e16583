package config

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/catena/catena/engine/internal/markdown"
)

// sharedCommandDir is where another agent keeps commands, in a project and in the user's home folder.
const sharedCommandDir = ".claude/commands"

// sharedSkillDirs are where other agents keep skills, in the same two places.
func sharedSkillDirs() []string { return []string{".agents/skills", ".claude/skills"} }

func hasSharedSkills(dir string) bool { return hasAny(dir, sharedSkillDirs()...) }

func hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// MarkdownDirs are the folders that may hold skills and Markdown commands. They need not exist.
type MarkdownDirs struct {
	Skills, Commands []string
	// Boundary is the folder that their links must stay within, or "".
	Boundary string
	// AwaitsTrust, if set, picks the commands that are new or have changed since the project was trusted.
	AwaitsTrust func(path string) bool
}

func (d *MarkdownDirs) addOwn(dir string) {
	d.Skills, d.Commands = append(d.Skills, filepath.Join(dir, "skills")), append(d.Commands, filepath.Join(dir, "commands"))
}

func (d *MarkdownDirs) addShared(dir string) {
	for _, name := range sharedSkillDirs() {
		d.Skills = append(d.Skills, filepath.Join(dir, name))
	}
	d.Commands = append(d.Commands, filepath.Join(dir, sharedCommandDir))
}

// MarkdownDirs lists a trusted project's folders, and the user's own, which come after them.
func (h Folder) MarkdownDirs(projectDir string) (project, users MarkdownDirs) {
	users.addOwn(h.Dir)
	if user, err := os.UserHomeDir(); err == nil {
		users.addShared(user)
	}
	if root, trusted := h.project(projectDir); trusted {
		project = h.markdownDirsOf(root)
		project.AwaitsTrust = h.standing(projectDir).awaitsTrust
	}
	return project, users
}

func (h Folder) markdownDirsOf(root string) MarkdownDirs {
	dirs := MarkdownDirs{Boundary: LinkBoundary(realPath(root))}
	if own := filepath.Join(root, ".catena"); realPath(own) != realPath(h.Dir) {
		dirs.addOwn(own)
	}
	dirs.addShared(root)
	return dirs
}

// markdownFilesOf lists a project's commands, skills and agents, relative to its folder. It reads none of them.
func (h Folder) markdownFilesOf(root string) (files []string) {
	dirs := h.markdownDirsOf(root)
	for _, dir := range dirs.Commands {
		files = append(files, markdown.Folder{Path: dir, Boundary: dirs.Boundary}.CommandFiles()...)
	}
	for _, dir := range dirs.Skills {
		files = append(files, markdown.Folder{Path: dir, Boundary: dirs.Boundary}.SkillFiles()...)
	}
	for _, agent := range h.agentFilesOf(root) {
		files = append(files, agent.Path)
	}
	for i, file := range files {
		files[i] = filepath.FromSlash(relativeTo(root, file))
	}
	return files
}

// LinkBoundary gives the folder that links in dir must stay within: its repository's, or else its own.
func LinkBoundary(dir string) string {
	user, _ := os.UserHomeDir() // without one, no folder is left out
	user = realPath(user)
	for above := dir; above != user && filepath.Dir(above) != above; above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return above
		}
	}
	return dir
}
