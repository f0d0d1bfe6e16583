package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

type chatCommand struct {
	flags   cli.RunFlags
	input   cli.InputFlags
	console chat.Options
}

func newChatCommand() *cobra.Command {
	var c chatCommand
	cmd := &cobra.Command{
		Use:   "chat [WORDS...]",
		Short: "Talk to the agent in this folder's conversation",
		Long: `Talk to the agent. Each folder has one active conversation, which goes on from
one command to the next.

With words or --input, chat runs one turn and adds piped stdin to the message.
Without, it prompts until Ctrl-D; Ctrl-C cancels a turn. Through a pipe, each
line is a message, or the answer to an approval when one is asked.`,
		Example: `  catena chat
  catena chat "Why does the build fail?"
  go test ./... 2>&1 | catena chat "Fix these"
  printf 'Add a licence file\ny\n' | catena chat`,
		RunE: func(cmd *cobra.Command, words []string) error { return c.run(cmd.Context(), words) },
	}
	c.flags.Register(cmd)
	c.flags.RegisterTimeout(cmd)
	c.input.Register(cmd)
	cli.RegisterConsole(cmd, &c.console)
	return cmd
}

func (c *chatCommand) run(ctx context.Context, words []string) (err error) {
	opts, err := c.flags.Options(config.ForChat)
	if err != nil {
		return err
	}
	home, err := session.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, home.Close()) }()

	var message string
	if c.input.Given(words) {
		c.console.Mode = chat.OneTurn
		message, err = c.readMessage(words)
	} else {
		c.console.Mode = chat.Prompts
		err = cli.CheckFiles(home, opts) // before anyone types a message
	}
	if err != nil {
		return err
	}

	console := chat.New(c.console, &opts)
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	s, err := home.ActiveSession(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if c.console.Mode == chat.Prompts {
		return console.Loop(ctx, s)
	}
	return console.Turn(ctx, s, message)
}

func (c *chatCommand) readMessage(words []string) (string, error) {
	message, err := c.input.Text(words, func() (bool, error) { return true, nil })
	if err == nil && strings.TrimSpace(message) == "" {
		return "", cli.Usagef("the message is empty: give some words, or none at all for a prompt")
	}
	return message, err
}
