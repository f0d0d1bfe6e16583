package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/frontends/report"
)

type chatCommand struct {
	flags       cli.RunFlags
	input       cli.InputFlags
	console     chat.Options
	resume      string
	fresh, plan bool
}

func newChatCommand() *cobra.Command {
	var c chatCommand
	cmd := &cobra.Command{
		Use:   "chat [WORDS...]",
		Short: "Talk to the agent in this folder's conversation",
		Long: `Talk to the agent. Each folder has one active conversation, which goes on from
one command to the next. --resume takes any other, an editor's thread included.

With words or --input, chat runs one turn and adds piped stdin to the message.
Without, it prompts until Ctrl-D; Esc interrupts a turn. Through a pipe, each
line is a message, or the answer to an approval when one is asked. /help lists
the commands, and @FILE attaches a file.`,
		Example: `  catena chat
  catena chat "Why does the build fail?"
  catena chat --new --plan "Split @server.go in two"
  catena chat --resume ID
  go test ./... 2>&1 | catena chat "Fix these"
  printf 'Add a licence file\ny\n' | catena chat`,
		RunE: func(cmd *cobra.Command, words []string) error { return c.run(cmd.Context(), words) },
	}
	c.flags.Register(cmd)
	c.flags.RegisterTimeout(cmd)
	c.input.Register(cmd)
	cli.RegisterConsole(cmd, &c.console)
	cmd.Flags().StringVar(&c.resume, "resume", "", "go on with the conversation that has this `id`, in its own folder")
	cmd.Flags().BoolVar(&c.fresh, "new", false, "start a new conversation in this folder")
	cmd.Flags().BoolVar(&c.plan, "plan", false, "switch to plan mode: only read, and write a plan to approve")
	cmd.MarkFlagsMutuallyExclusive("resume", "new")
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

	var message cli.Message
	if c.input.Given(words) {
		c.console.Mode = chat.OneTurn
		message, err = c.readMessage(words)
	} else {
		c.console.Mode = chat.Prompts
		if c.resume == "" {
			err = cli.CheckFiles(home, opts) // before anyone types a message
		}
	}
	if err != nil {
		return err
	}

	c.console.Home, c.console.Resumed = home.Config().Dir, c.resume != ""
	c.console.NewSession = func(ctx context.Context) (*session.Session, error) { return home.NewActiveSession(ctx, opts) }
	opts.Commands = append(opts.Commands, report.ShareCommand())
	console := chat.New(c.console, &opts)
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	s, err := c.open(ctx, home, opts)
	if err != nil {
		return err
	}
	opts.Dir = s.Info().Dir // where /new starts, after --resume
	if c.plan {
		if err := s.Select(session.SelectMode, "plan"); err != nil {
			return err
		}
	}
	if c.console.Mode == chat.OneTurn {
		return oneTurn(ctx, console, s, words, message)
	}
	return console.Loop(ctx, s)
}

func oneTurn(ctx context.Context, console *chat.Console, s *session.Session, words []string, message cli.Message) error {
	// Only the person's own words may name files: piped text could come from anyone.
	data, _ := strings.CutPrefix(message.Text, strings.Join(words, " "))
	err := console.Turn(ctx, s, strings.TrimSuffix(message.Text, data), data, message.Images...)
	if errors.Is(err, session.ErrBadCommand) || errors.Is(err, session.ErrBadChoice) {
		return cli.Usagef("%w", err)
	}
	return err
}

func (c *chatCommand) open(ctx context.Context, home *session.Home, opts session.Options) (*session.Session, error) {
	switch {
	case c.fresh:
		return home.NewActiveSession(ctx, opts)
	case c.resume != "":
		return c.reopen(ctx, home, opts)
	}
	s, err := home.ActiveSession(ctx, opts)
	if !errors.Is(err, session.ErrLocked) {
		return s, err
	}
	if s, err = home.NewSession(opts); err == nil {
		fmt.Fprintf(os.Stderr, "This folder's conversation is open in another process, so this is a new one.\nTo come back to it: catena chat --resume %s%s\n", s.ID(), c.console.HomeFlags)
	}
	return s, err
}

func (c *chatCommand) reopen(ctx context.Context, home *session.Home, opts session.Options) (*session.Session, error) {
	info, err := home.Archive().FindSession(c.resume, opts.Dir)
	if err != nil {
		return nil, cli.Usagef("%w\nTo see the conversations: catena sessions list%s", err, c.console.HomeFlags)
	}
	opts.Dir = info.Dir
	s, err := home.OpenSession(ctx, info.ID, opts)
	if errors.Is(err, session.ErrLocked) {
		return nil, fmt.Errorf("%w\nOr make a copy to go on in: catena sessions fork %s%s", err, info.ID, c.console.HomeFlags)
	}
	return s, err
}

func (c *chatCommand) readMessage(words []string) (cli.Message, error) {
	message, err := c.input.Message(words, func() (bool, error) { return true, nil })
	if err == nil && message.IsEmpty() {
		return message, cli.Usagef("the message is empty: give some words, or none at all for a prompt")
	}
	return message, err
}
