package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func newGraphCommand() *cobra.Command {
	var format, path string
	cmd := &cobra.Command{
		Use:   "graph FILE|CHAIN",
		Short: "Draw a chain as Mermaid, DOT or SVG",
		Example: `  catena graph review
  catena graph my-chain.json -o my-chain.svg`,
		Args: cobra.ExactArgs(1),
		RunE: cli.WithHome(func(cmd *cobra.Command, args []string, home *session.Home) error {
			format, err := pictureFormat(format, path)
			if err != nil {
				return err
			}
			picture, err := drawChain(cmd, home, args[0], format)
			if err != nil {
				return err
			}
			if path != "" {
				return os.WriteFile(path, []byte(picture), 0o666)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), picture)
			return err
		}),
	}
	cmd.Flags().StringVar(&format, "format", "", "the `format`: mermaid, dot or svg (default: by the file's extension, or mermaid)")
	cmd.Flags().StringVarP(&path, "output", "o", "", "write to this `file` in place of stdout: .mmd, .dot or .svg")
	return cmd
}

// pictureFormat settles the format from the flag and the name of the file, of which either may be empty.
func pictureFormat(flag, path string) (string, error) {
	formats := map[string]string{".mmd": "mermaid", ".mermaid": "mermaid", ".dot": "dot", ".gv": "dot", ".svg": "svg"}
	byName := formats[strings.ToLower(filepath.Ext(path))]
	switch {
	case flag == "" && byName == "" && path != "":
		return "", cli.Usagef("-o %s: the name does not tell the format: end it with .mmd, .dot or .svg, or give --format", path)
	case flag != "" && byName != "" && flag != byName:
		return "", cli.Usagef("-o %s is named as %s, and --format is %s: leave out --format, or rename the file", path, byName, flag)
	}
	return cmp.Or(flag, byName, "mermaid"), nil
}

func drawChain(cmd *cobra.Command, home *session.Home, name, format string) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	cli.NoteSkipped(cmd, home.Config(), dir, name)
	graph, _, err := home.LoadChain(name, config.ForRun, dir)
	if err != nil {
		return "", err
	}
	picture, err := chains.Draw(graph, format)
	if err != nil {
		return "", cli.Usagef("--format: %w", err)
	}
	return chainRedactor(home, graph).Text(picture), nil
}
