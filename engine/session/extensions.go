package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// extend reads the skills, and notes what is broken among them, the commands and the hooks.
func (s *setup) extend(home config.Folder) {
	skillFolders, commandFolders := markdownFolders(home, s.screen)
	s.skills, s.broken = markdown.FindSkills(skillFolders)
	s.readable = skillPlaces(home, s.opts.Dir, s.skills)
	if s.opts.isConversation() {
		_, problems := markdown.FindCommands(commandFolders)
		s.broken = append(s.broken, problems...)
	}
	s.broken = append(s.broken, s.settings.Ignored()...)
	for _, hook := range s.settings.Hooks {
		if problem := s.problemOf(hook); problem != nil {
			s.broken = append(s.broken, *problem)
		}
	}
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
		return !toolkit.Within(folder, userHome()) && !toolkit.Within(folder, canonical(home.Dir))
	}
	for _, skill := range skills {
		mayOpen := isNarrow
		if isProjects(filepath.Dir(skill.Path)) {
			mayOpen = isProjects
		}
		file := canonical(skill.Path)
		folders := []string{canonical(filepath.Dir(skill.Path))}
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

func (s *setup) problemOf(hook config.Hook) *schemas.Diagnostic {
	if hook.Problem != nil {
		problem := *hook.Problem
		if engine.Moment(hook.On) == engine.BeforeTool {
			problem.Message += "; until it is mended, the tool calls that this hook may guard are refused"
		}
		return &problem
	}
	covers := func(spec tools.Spec) bool {
		return engine.Hook{Match: hook.Match}.Covers(spec.Toolset + "." + spec.Name)
	}
	if slices.ContainsFunc(s.catalog.Specs, covers) || s.mayMatchServed(hook.Match) {
		return nil
	}
	var names []string
	for _, spec := range s.catalog.Specs {
		names = append(names, spec.Name, spec.Toolset+"."+spec.Name)
	}
	return &schemas.Diagnostic{
		Pos: hook.Pos, Severity: schemas.Warning, Hint: schemas.Suggest(hook.Match, names),
		Message: fmt.Sprintf("this hook never runs: %q matches no tool", hook.Match),
	}
}

func (s *setup) hooks() (hooks []engine.Hook) {
	for _, h := range s.settings.Hooks {
		timeout, _ := time.ParseDuration(h.Timeout) // checked when the file was read
		hook := engine.Hook{On: engine.Moment(h.On), Match: h.Match, Command: h.Command, Chain: h.Chain, Timeout: timeout, Dir: cmp.Or(h.Dir, s.opts.Dir), Pin: h.Pin}
		if h.Problem != nil {
			hook.Broken = fmt.Sprintf("%s: %s", h.Problem.Pos, h.Problem.Message)
		}
		if hook.Broken == "" || hook.On == engine.BeforeTool {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

func (s *Session) markdownCommands() (commands []Command) {
	home := s.home.config.At(s.opts.Dir)
	_, folders := markdownFolders(home, newScreen(s.opts.Dir, func() (guard, error) {
		g, _, err := s.home.findPolicy(home, s.opts.Policy, s.opts.Dir)
		return g, err
	}, guard.withAnswers))
	files, _ := markdown.FindCommands(folders) // a turn reports the problems
	for _, file := range files {
		turn := func(ctx context.Context, s *Session, c typedCommand) (Result, error) {
			if file.Problem != nil {
				return notStarted(fmt.Errorf("%w: /%s cannot run:\n%s", ErrBadCommand, c.name, file.Problem))
			}
			text, ok := file.Prompt(c.args)
			if !ok {
				return notStarted(fmt.Errorf("%w: the text after /%s is too long; attach it as a file", ErrBadCommand, c.name))
			}
			return s.start(ctx, s.current(), nil, engine.RunStarted{Typed: c.String(), Prompt: c.prompt(text)})
		}
		commands = append(commands, Command{Name: file.Name, Description: file.Description, Hint: file.Hint, turn: turn})
	}
	return commands
}
