package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
)

func newAgentCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "agent",
		Short: "Name other agents, for chains to run as steps",
		Example: `  catena agent add qwen -- qwen --acp
  catena agent list`,
	}, newAgentAddCommand(), newAgentListCommand(), newAgentRemoveCommand())
}

func newAgentAddCommand() *cobra.Command {
	var agent config.ACPAgent
	cmd := &cobra.Command{
		Use:   "add NAME -- COMMAND [ARG...]",
		Short: "Add an agent that speaks ACP",
		Long:  `Add a program that speaks the Agent Client Protocol. A task runs it with {"handler": "agent", "acp": "NAME"}.`,
		Example: `  catena agent add opencode -- opencode acp
  catena agent add qwen --env OPENAI_API_KEY --host api.openai.com --state ~/.qwen -- qwen --acp`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return cli.Usagef("give a name, then --, then the command, as in `catena agent add qwen -- qwen --acp`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			home, _, err := cli.LoadConfig()
			if err != nil {
				return err
			}
			agent.Name, agent.Command, agent.Args = args[0], args[1], args[2:]
			if err := anchorPaths(&agent); err != nil {
				return err
			}
			if err := usageUnlessDisk(home.AddACPAgent(agent)); err != nil {
				return err
			}
			cmd.PrintErrf("Added %s. `catena doctor` tries it.\n", agent.Name)
			if _, err := exec.LookPath(agent.Command); err != nil {
				cmd.PrintErrf("It cannot be started yet: %v\n", err)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&agent.Env, "env", nil, "a secret variable to pass on, as `NAME`, or another to set, as NAME=VALUE; repeatable")
	flags.StringArrayVar(&agent.Hosts, "host", nil, "a `HOST` that it may call in the sandbox; repeatable")
	flags.StringArrayVar(&agent.State, "state", nil, "a `FOLDER` of its own that it may write to in the sandbox; repeatable")
	flags.StringArrayVar(&agent.Reads, "read", nil, "a further `FOLDER` that it may read in the sandbox; repeatable")
	flags.StringVar(&agent.Timeout, "timeout", "", "how long it may stay silent, as a `DURATION` (default 10m)")
	return cmd
}

// anchorPaths makes the paths mean in every project what they mean here.
func anchorPaths(agent *config.ACPAgent) error {
	here, err := os.Getwd()
	anchor := func(path *string) {
		if !filepath.IsAbs(*path) && !strings.HasPrefix(*path, "~") {
			*path = filepath.Join(here, *path)
		}
	}
	if agent.Command != "" && filepath.Base(agent.Command) != agent.Command {
		anchor(&agent.Command)
	}
	for _, paths := range [][]string{agent.State, agent.Reads} {
		for i := range paths {
			anchor(&paths[i])
		}
	}
	return err
}

// usageUnlessDisk takes any error but the disk's for a mistake in the command line.
func usageUnlessDisk(err error) error {
	if _, disk := errors.AsType[*fs.PathError](err); err == nil || disk {
		return err
	}
	return cli.Usagef("%w", err)
}

func newAgentListCommand() *cobra.Command {
	listing := cli.Listing[config.ACPAgent]{
		Columns: []string{"NAME", "COMMAND", "HOSTS", "STATE"},
		Row: func(a config.ACPAgent) []string {
			return []string{a.Name, a.CommandLine(), strings.Join(a.Hosts, " "), strings.Join(a.State, " ")}
		},
		Empty: "No outside agents. `catena agent add --help` shows how to add one.",
	}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the agents that you have added",
		Example: "  catena agent list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, cfg, err := cli.LoadConfig()
			if err != nil {
				return err
			}
			return listing.Print(cmd, cfg.ACPAgents)
		},
	}
	listing.Register(cmd)
	return cmd
}

func newAgentRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Aliases: []string{"rm"},
		Short:   "Remove an agent, and leave its own files",
		Example: "  catena agent remove qwen",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, _, err := cli.LoadConfig()
			if err == nil {
				err = usageUnlessDisk(home.RemoveACPAgent(args[0]))
			}
			if err == nil {
				cmd.PrintErrf("Removed %s.\n", args[0])
			}
			return err
		},
	}
}
