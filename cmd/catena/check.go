package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

func newCheckCommand() *cobra.Command {
	var policyNames []string
	cmd := &cobra.Command{
		Use:   "check [FILE|CHAIN]...",
		Short: "Report the mistakes in chain and policy files",
		Long: `Report all errors and warnings in each chain or policy, without running anything.
A file may be either. A name is a chain's, or with --policy a policy's. The exit
code is 2 if any has an error.`,
		Example: `  catena check review.json
  catena check .catena/*.json
  catena check repo-report --policy dev`,
		Args: func(cmd *cobra.Command, args []string) error {
			return cobra.MinimumNArgs(1)(cmd, slices.Concat(args, policyNames))
		},
		RunE: func(cmd *cobra.Command, names []string) error { return check(cmd, names, policyNames) },
	}
	cmd.Flags().StringArrayVar(&policyNames, "policy", nil, "a policy to check: a `name` or a file")
	return cmd
}

func check(cmd *cobra.Command, names, policyNames []string) (result error) {
	home, dir, err := cli.Here()
	if err != nil {
		return err
	}
	all := slices.Concat(names, policyNames)
	cli.NoteSkipped(cmd, home, dir, all...)
	for i, name := range all {
		var file config.File
		asPolicy := i >= len(names)
		if asPolicy {
			file, err = home.FindPolicy(name, dir)
		} else {
			file, err = home.FindChain(name, config.ForRun, dir)
		}
		if err != nil {
			cli.Report(cmd.Root().Name(), err)
		}
		if file.Name = relativeTo(dir, file.Name); err != nil || !checkFile(cmd, file, asPolicy || isPolicy(file)) {
			result = cli.Reported(cli.ExitUsage)
		}
	}
	return result
}

func checkFile(cmd *cobra.Command, file config.File, asPolicy bool) (sound bool) {
	var found schemas.Diagnostics
	if asPolicy {
		_, found = policies.Parse(file.Name, file.Data)
	} else {
		_, found = cli.Compile(file)
	}
	for _, diagnostic := range found {
		cmd.PrintErrln(chat.Printable(diagnostic.String()))
	}
	if found.Err() != nil {
		return false
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s: ok\n", chat.PrintableLine(file.Name))
	return true
}

// isPolicy goes by a file's keys, and by its name if they do not tell.
func isPolicy(file config.File) bool {
	var keys map[string]json.RawMessage
	if doc, _ := schemas.Parse(file.Name, file.Data); doc != nil && doc.Decode(&keys) == nil {
		switch {
		case keys["tasks"] != nil:
			return false
		case keys["rules"] != nil, keys["default_action"] != nil:
			return true
		}
	}
	return strings.HasPrefix(filepath.Base(file.Name), "hitl-policy-")
}

// relativeTo shortens a path that is inside dir.
func relativeTo(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
