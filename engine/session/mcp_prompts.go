package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/internal/slash"
)

// promptCommands offers each prompt of a running server as /server:prompt.
func (s *Session) promptCommands() (commands []Command) {
	for _, server := range s.servers.Servers() {
		for _, prompt := range server.Prompts() {
			commands = append(commands, Command{
				Name:        server.Toolset + ":" + strings.Join(strings.Fields(strings.ReplaceAll(prompt.Name, "/", " ")), "-"),
				Description: cmp.Or(prompt.Description, "A prompt of "+server.Name()),
				Hint:        prompt.Hint(),
				turn: func(ctx context.Context, s *Session, c slash.Line) (Result, error) {
					return s.runPrompt(ctx, server, prompt, c)
				},
			})
		}
	}
	return commands
}

// awaitPrompts starts the server that a command names, which may be the first to need it.
func (s *Session) awaitPrompts(ctx context.Context, command string) error {
	toolset, _, qualified := strings.Cut(command, ":")
	if !qualified || slices.ContainsFunc(s.Commands(), func(c Command) bool { return c.Name == command }) {
		return nil
	}
	settings, err := s.home.config.LoadFor(s.opts.Dir)
	if err != nil {
		return err
	}
	settings.AddMCPServers(s.opts.MCPServers)
	_, err = effects.Served(ctx, s.servers.Configure(settings.MCPServers), toolset)
	return err
}

func (s *Session) runPrompt(ctx context.Context, server *mcpclient.Server, prompt mcpclient.Prompt, c slash.Line) (Result, error) {
	args, err := prompt.ReadArgs(c.Args)
	if err != nil {
		return notStarted(fmt.Errorf("%w: /%s %w: write /%[2]s %[4]s", ErrBadCommand, c.Name, err, prompt.Hint()))
	}
	text, images, err := server.Expand(ctx, prompt.Name, args)
	if ctx.Err() != nil {
		return Result{Outcome: engine.Cancelled}, ctx.Err()
	} else if err != nil {
		return notStarted(err)
	}
	if len(prompt.Arguments) == 0 && c.Args != "" {
		text += "\n\n" + c.Args
	}
	parts := c.Prompt(text)
	for _, image := range images {
		parts = append(parts, engine.Part{Image: &image})
	}
	return s.startCommand(ctx, s.current(), nil, c, engine.RunStarted{Prompt: parts})
}
