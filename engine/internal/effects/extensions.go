package effects

import (
	"path/filepath"
	"slices"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

// extend reads the skills, and notes what is broken among them, the commands and the hooks.
func (s *Setup) extend() {
	skillFolders, commandFolders := s.MarkdownFolders()
	s.skills, s.Broken = markdown.FindSkills(skillFolders)
	s.readable = skillPlaces(s.files, s.opts.Dir, s.skills)
	if s.opts.Purpose != config.ForRun {
		_, problems := markdown.FindCommands(commandFolders)
		s.Broken = append(s.Broken, problems...)
	}
	s.Broken = append(s.Broken, s.Settings.Ignored()...)
	for _, hook := range s.Settings.Hooks {
		if problem := s.ProblemOf(hook); problem != nil {
			s.Broken = append(s.Broken, *problem)
		}
	}
}

// MarkdownFolders lists where skills and slash commands are looked for.
func (s *Setup) MarkdownFolders() (skills, commands []markdown.Folder) {
	return markdownFolders(s.files, s.screen)
}

// MarkdownCommands lists a folder's slash commands. It leaves their problems for a turn to report.
func (r *Resources) MarkdownCommands(policy, dir string) []markdown.Command {
	files := r.home.At(dir)
	findGuard := func() (guard, error) {
		g, _, err := r.findPolicy(files, policy, dir)
		return g, err
	}
	_, folders := markdownFolders(files, newScreen(dir, findGuard, guard.withAnswers))
	commands, _ := markdown.FindCommands(folders)
	return commands
}

// markdownFolders lists the project's folders, and then the user's.
func markdownFolders(home config.Folder, s screen) (skills, commands []markdown.Folder) {
	add := func(dirs config.MarkdownDirs, screen func(string) error) {
		for _, dir := range dirs.Skills {
			skills = append(skills, markdown.Folder{Path: dir, Screen: screen})
		}
		for _, dir := range dirs.Commands {
			commands = append(commands, markdown.Folder{Path: dir, Screen: screen})
		}
	}
	project, users := home.MarkdownDirs(s.dir)
	add(project, s.ofProject)
	add(users, s.ofUser)
	return skills, commands
}

// skillPlaces lists what a model must be able to read to use the skills, with
// links resolved. A project's link opens no folder but another of its skills,
// and the user's none that holds their home folder or Catena's.
func skillPlaces(home config.Folder, dir string, skills markdown.Skills) (places []string) {
	if len(skills) == 0 {
		return nil
	}
	project, _ := home.MarkdownDirs(dir)
	isProjects := func(folder string) bool { return slices.Contains(project.Skills, filepath.Dir(folder)) }
	isNarrow := func(folder string) bool {
		return !toolkit.Within(folder, userHome()) && !toolkit.Within(folder, Canonical(home.Dir))
	}
	for _, skill := range skills {
		mayOpen := isNarrow
		if isProjects(filepath.Dir(skill.Path)) {
			mayOpen = isProjects
		}
		file := Canonical(skill.Path)
		folders := []string{Canonical(filepath.Dir(skill.Path))}
		if filepath.Base(file) == filepath.Base(skill.Path) { // dotfile managers link a folder's files one by one
			folders = append(folders, filepath.Dir(file))
		}
		for _, folder := range slices.Compact(folders) {
			if mayOpen(folder) {
				places = append(places, folder)
			}
		}
		places = append(places, file)
	}
	return places
}
