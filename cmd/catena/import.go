package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
)

func newImportCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:     "import",
		Short:   "Copy your settings from another program",
		Example: "  catena import contenox",
	}, newImportContenoxCommand())
}

func newImportContenoxCommand() *cobra.Command {
	var path string
	listing := cli.Listing[doctor.Imported]{
		Columns: []string{"RESULT", "KIND", "NAME", "WHY"},
		Empty:   "The database holds nothing to copy.",
		Row: func(item doctor.Imported) []string {
			return []string{map[bool]string{true: "copied", false: "left"}[item.Copied], item.Kind, item.Name, item.Reason}
		},
	}
	cmd := &cobra.Command{
		Use:   "contenox",
		Short: "Copy settings, backends and MCP servers from Contenox",
		Long: `Copy settings, backends and MCP servers from Contenox's database, and list what
was left. The database is not changed, and nothing of Catena's is overwritten.
Chains and policies need no import: they are found in the .contenox folders.`,
		Example: `  catena import contenox
  catena import contenox --db backup/local.db --json`,
		Args: cobra.NoArgs,
		RunE: cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) error {
			items, err := importContenox(home, path)
			if err != nil && items == nil {
				return err
			}
			if err = errors.Join(err, listing.Print(cmd, items)); err == nil && len(items) > 0 {
				cmd.PrintErrln("\n`catena doctor` checks that these settings work here.")
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&path, "db", "", "Contenox's database `file` (default ~/.contenox/local.db)")
	listing.Register(cmd)
	return cmd
}

func importContenox(home *session.Home, path string) ([]doctor.Imported, error) {
	if _, err := home.Config().Load(); err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if path == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return nil, cli.Usagef("%w: give the database with --db FILE", err)
		}
		path = filepath.Join(user, ".contenox", "local.db")
	}
	items, err := doctor.ImportContenox(home, path, dir)
	if err != nil && items == nil {
		return nil, cli.Usagef("%w\nGive Contenox's local.db with --db FILE", err)
	}
	return items, err
}
