package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/starter"
	"github.com/catena/catena/frontends/chat"
)

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write an example chain, its test and a policy in this project",
		Long: `Write an example chain, its test and a policy in this project's .catena folder,
with the schemas that let an editor complete and check them. No file is ever
overwritten or hidden, and your default chain and policy stay as they are.`,
		Example: "  catena init",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return initProject(cmd) },
	}
}

func initProject(cmd *cobra.Command) error {
	home, dir, err := cli.Here()
	if err != nil {
		return err
	}
	example, err := starter.WriteExample(home, dir)
	if err != nil {
		return err
	}
	for _, file := range example.Files {
		fate := "kept "
		if slices.Contains(example.Written, file) {
			fate = "wrote"
		}
		fmt.Fprintln(cmd.OutOrStdout(), fate, chat.PrintableLine(config.ShortPath(dir, file.Path)))
	}
	var next [][]string
	if config.ProjectDir(dir) != "" && !home.Trusted(dir) {
		next = append(next, []string{"  catena trust", "# lets this project's files be found by name; read them first"})
	}
	cmd.PrintErrln("\nNext:")
	return cli.PrintTable(cmd.ErrOrStderr(), append(next,
		[]string{"  catena test " + example.Name, "# needs no model"},
		[]string{"  catena run --chain " + example.Name + " --policy " + example.Name, "# needs one: `catena setup` picks it"}))
}
