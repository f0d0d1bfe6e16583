package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/schemas"
)

func newSchemaCommand() *cobra.Command {
	kinds := []string{string(schemas.Chain), string(schemas.Policy), string(schemas.Test), string(schemas.Eval), string(schemas.Config)}
	return &cobra.Command{
		Use:   "schema " + strings.Join(kinds, "|"),
		Short: "Print the JSON Schema of a kind of file",
		Long: `Print the JSON Schema of a kind of file. Save it and point the file's "$schema"
at it, and an editor completes keys and shows what they mean.`,
		Example:   `  catena schema chain > chain.schema.json`,
		ValidArgs: kinds,
		RunE: func(cmd *cobra.Command, args []string) error {
			choice := "name one of " + strings.Join(kinds, ", ")
			if len(args) != 1 {
				return cli.Usagef("%s", choice)
			}
			if !slices.Contains(kinds, args[0]) {
				return cli.Usagef("there is no schema for %q: %s", args[0], cmp.Or(schemas.Suggest(args[0], kinds), choice))
			}
			_, err := cmd.OutOrStdout().Write(schemas.Text(schemas.Kind(args[0])))
			return err
		},
	}
}
