package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/starter"
	"github.com/catena/catena/frontends/chat"
)

func newChainNewCommand() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a chain and its test, to edit and then run by name",
		Long: `Write a chain and its test: a small starter, or a copy of a built-in chain with
its prompt files. They go in the project's .catena/chains if the project is
trusted, and else in your home's chains folder. No file is ever overwritten.`,
		Example: `  catena chain new summary
  catena chain new my-review --from review`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return newChain(cmd, args[0], from) },
	}
	cmd.Flags().StringVar(&from, "from", "", "the built-in `chain` to copy")
	return cmd
}

func newChain(cmd *cobra.Command, name, from string) error {
	home, dir, err := cli.Here()
	if err != nil {
		return err
	}
	files, replacesBuiltin, err := starter.WriteChain(home, dir, name, from)
	if err != nil {
		return err
	}
	for _, file := range files {
		fmt.Fprintln(cmd.OutOrStdout(), chat.PrintableLine(file.Path))
	}
	cmd.PrintErrf("\nEdit the chain, then:\n  catena check %s\n", name)
	if len(files) > 1 {
		cmd.PrintErrf("  catena test %s\n", chat.PrintableLine(cli.ShellWord(files[1].Path)))
	}
	cmd.PrintErrf("  catena run --chain %s\n", name)
	if replacesBuiltin {
		cmd.PrintErrf("It takes the place of the built-in chain, which is still builtin:%s.\n", name)
	}
	if !home.Trusted(dir) {
		cmd.PrintErrln("It is found from every folder. After `catena trust`, new chains go in the project.")
	}
	return nil
}
