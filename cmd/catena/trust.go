package main

import (
	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/chat"
)

func newTrustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project supply chains, policies, hooks and more",
		Long: `Let this project supply chains, policies, settings, hooks, MCP servers, commands
and skills. Read its .catena and .contenox folders first: they can replace your
default chain and policy, hooks and MCP servers run unasked, and the trust holds
when they change. A file given by its path needs no trust.`,
		Example: `  catena trust
  catena trust --revoke`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, dir, err := cli.Here()
			if err != nil {
				return err
			}
			if revoke {
				return revokeTrust(cmd, home, dir)
			}
			return trust(cmd, home, dir)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting this project")
	return cmd
}

func trust(cmd *cobra.Command, home config.Home, dir string) error {
	files := home.Skipped(dir)
	project, err := home.Trust(dir)
	if err != nil {
		return err
	}
	cmd.PrintErrf("Trusted %s.\n", chat.PrintableLine(project))
	for _, file := range files {
		cmd.PrintErrln("  now in use by name:", chat.PrintableLine(file))
	}
	return nil
}

func revokeTrust(cmd *cobra.Command, home config.Home, dir string) error {
	state := "was not trusted"
	if home.Trusted(dir) {
		state = "is no longer trusted"
	}
	project, err := home.Revoke(dir)
	if err == nil {
		cmd.PrintErrf("%s %s.\n", chat.PrintableLine(project), state)
	}
	return err
}
