package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// extend reads the skills, and notes what is broken among them, the commands and the hooks.
func (s *setup) extend(home config.Home) {
	skillDirs, commandDirs := home.MarkdownDirs(s.opts.Dir)
	s.skills, s.broken = markdown.FindSkills(skillDirs)
	if s.opts.isConversation() {
		_, problems := markdown.FindCommands(commandDirs)
		s.broken = append(s.broken, problems...)
	}
	s.broken = append(s.broken, s.settings.Ignored()...)
	for _, hook := range s.settings.Hooks {
		if problem := s.problemOf(hook); problem != nil {
			s.broken = append(s.broken, *problem)
		}
	}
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
		hook := engine.Hook{On: engine.Moment(h.On), Match: h.Match, Command: h.Command, Chain: h.Chain, Timeout: timeout, Dir: s.opts.Dir}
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
	_, dirs := s.home.config.MarkdownDirs(s.opts.Dir)
	files, _ := markdown.FindCommands(dirs) // a turn reports the problems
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
