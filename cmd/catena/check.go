package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/chat"
)

func newCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check CHAIN...",
		Short: "Report the mistakes in chain files",
		Long: `Report all errors and warnings in each chain, given as a file or by name,
without running anything. The exit code is 2 if any has an error.`,
		Example: `  catena check review.json
  catena check .catena/chains/*.json
  catena check repo-report`,
		Args: cobra.MinimumNArgs(1),
		RunE: checkChains,
	}
}

func checkChains(cmd *cobra.Command, names []string) error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	var result error
	for _, name := range names {
		if !checkChain(cmd, home, name, dir) {
			result = cli.Reported(cli.ExitUsage)
		}
	}
	return result
}

func checkChain(cmd *cobra.Command, home config.Home, name, dir string) (sound bool) {
	file, err := home.FindChain(name, config.ForRun, dir)
	if err != nil {
		cli.Report(cmd.Root().Name(), err)
		return false
	}
	if relative, err := filepath.Rel(dir, file.Name); err == nil && filepath.IsLocal(relative) {
		file.Name = relative
	}
	_, found := cli.Compile(file)
	for _, diagnostic := range found {
		cmd.PrintErrln(diagnostic)
	}
	if found.Err() != nil {
		return false
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s: ok\n", chat.PrintableLine(file.Name))
	return true
}
