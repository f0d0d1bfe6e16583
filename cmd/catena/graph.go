package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func newGraphCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "graph FILE|CHAIN",
		Short: "Draw a chain as Mermaid, DOT or SVG",
		Example: `  catena graph review
  catena graph my-chain.json --format svg > my-chain.svg`,
		Args: cobra.ExactArgs(1),
		RunE: cli.WithHome(func(cmd *cobra.Command, args []string, home *session.Home) error {
			return drawChain(cmd, home, args[0], format)
		}),
	}
	cmd.Flags().StringVar(&format, "format", "mermaid", "the `format`: mermaid, dot or svg")
	return cmd
}

func drawChain(cmd *cobra.Command, home *session.Home, name, format string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	cli.NoteSkipped(cmd, home.Config(), dir, name)
	graph, _, err := home.LoadChain(name, config.ForRun, dir)
	if err != nil {
		return err
	}
	picture, err := chains.Draw(graph, format)
	if err != nil {
		return cli.Usagef("--format: %w", err)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), chainRedactor(home, graph).Text(picture))
	return err
}
