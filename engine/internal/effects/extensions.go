package effects

import (
	"path/filepath"
	"slices"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

// extend reads the skills and the agents, and notes what is broken among them, the commands and the hooks.
func (s *Setup) extend() {
	skillFolders, commandFolders := s.MarkdownFolders()
	skills, problems := markdown.FindSkills(skillFolders)
	s.skills = skills.List()
	s.Broken = append(problems, s.skills.Warnings...)
	s.readable = skillPlaces(s.files, s.opts.Dir, skills, s.skills.Folders)
	if s.opts.Purpose != config.ForRun {
		s.Commands, problems = markdown.FindCommands(commandFolders)
		s.Broken = append(s.Broken, problems...)
	}
	s.agents, problems, _ = s.files.Agents(s.opts.Dir)
	s.Broken = slices.Concat(s.Broken, problems, s.Settings.Ignored())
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

// MarkdownFolders is [Setup.MarkdownFolders] for a folder in which nothing runs yet.
func (r *Resources) MarkdownFolders(policy, dir string) (skills, commands []markdown.Folder) {
	files := r.home.At(dir)
	findGuard := func() (guard, error) {
		g, _, err := r.findPolicy(files, policy, dir)
		return g, err
	}
	return markdownFolders(files, newScreen(dir, findGuard, guard.withAnswers))
}

// markdownFolders lists the project's folders, and then the user's.
func markdownFolders(home config.Folder, s screen) (skills, commands []markdown.Folder) {
	add := func(dirs config.MarkdownDirs, screen func(string) error) {
		for _, dir := range dirs.Skills {
			skills = append(skills, markdown.Folder{Path: dir, Boundary: dirs.Boundary, Screen: screen})
		}
		for _, dir := range dirs.Commands {
			commands = append(commands, markdown.Folder{Path: dir, Boundary: dirs.Boundary, Screen: screen, Skips: dirs.AwaitsTrust})
		}
	}
	project, users := home.MarkdownDirs(s.dir)
	add(project, func(path string) error { return s.within(project.Boundary, path) })
	add(users, s.ofUser)
	return skills, commands
}

// skillPlaces lists what a model must be able to read to use the skills and to search
// the given folders of them, with links resolved. A project's link opens no folder but
// another of its skills, and the user's none that holds their home folder or Catena's.
func skillPlaces(home config.Folder, dir string, skills markdown.Skills, searched []string) (places []string) {
	if len(skills) == 0 {
		return nil
	}
	project, _ := home.MarkdownDirs(dir)
	user, own := userHome(), Canonical(home.Dir)
	isProjects := func(path string) bool {
		return slices.ContainsFunc(project.Skills, func(root string) bool { return toolkit.Within(root, path) })
	}
	open := func(written, target string) {
		mayOpen := !toolkit.Within(target, user) && !toolkit.Within(target, own)
		if isProjects(written) {
			mayOpen = isProjects(target)
		}
		if mayOpen {
			places = append(places, target)
		}
	}
	for _, folder := range searched {
		open(folder, Canonical(folder))
	}
	for _, skill := range skills {
		if skill.Command.Problem != nil {
			continue
		}
		open(skill.Path, skill.RealDir)
		beside := filepath.Dir(skill.RealPath)
		if beside != skill.RealDir && filepath.Base(skill.RealPath) == filepath.Base(skill.Path) { // dotfile managers link a folder's files one by one
			open(skill.Path, beside)
		}
		places = append(places, skill.RealPath)
	}
	return places
}
