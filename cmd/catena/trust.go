package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/chat"
)

func newTrustCommand() *cobra.Command {
	var revoke, dryRun bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project supply chains, policies, hooks and more",
		Long: `Let this project supply chains, policies, settings, hooks, MCP servers, commands
and skills. Read its .catena and .contenox folders first: they can replace your
default chain and policy, and hooks, MCP servers and Lua run unasked.

A hook, an MCP server or a policy that changes afterwards, or whose script does,
is skipped, and so is changed Lua and a new or changed file in .claude/commands.
Run this again to see the change and accept it.
A file given by its path needs no trust.`,
		Example: `  catena trust --dry-run
  catena trust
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
			return trust(cmd, home, dir, dryRun)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting this project")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be trusted, and accept nothing")
	cmd.MarkFlagsMutuallyExclusive("revoke", "dry-run")
	return cmd
}

func trust(cmd *cobra.Command, home config.Folder, dir string, dryRun bool) error {
	files := home.Skipped(dir)
	review, err := home.Review(dir)
	if err != nil {
		return err
	}
	// What could not be shown is not accepted.
	if _, err := io.WriteString(cmd.OutOrStdout(), describeChanges(review.Changes)); err != nil {
		return err
	}
	if review.Unread != nil {
		cmd.PrintErrf("%s\nRun `catena trust` again once that is mended: the file's hooks and MCP servers could not be read.\n", chat.Printable(review.Unread.Error()))
	}
	outcome, label := "Trusted %s.\n", "  now in use by name:"
	if dryRun {
		outcome, label = "Nothing was accepted for %s.\n", "  would be in use by name:"
	} else if err := review.Accept(); err != nil {
		return err
	}
	cmd.PrintErrf(outcome, chat.PrintableLine(review.Project))
	for _, file := range files {
		cmd.PrintErrln(label, chat.PrintableLine(file))
	}
	return nil
}

func describeChanges(changes []config.Change) string {
	var text strings.Builder
	line := func(format string, args ...any) {
		// An indent of its own keeps a line of the project's from passing for a heading.
		text.WriteString(chat.Exact(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", `\n`)) + "\n")
	}
	for _, change := range changes {
		line("%s%s %s:", strings.ToUpper(change.Part[:1]), change.Part[1:], change.How)
		for _, edit := range change.Edits {
			if edit.File != "" || edit.Note != "" {
				line("  %s", strings.TrimSuffix(cmp.Or(edit.File, "its definition")+": "+edit.Note, " "))
			}
			for diffLine := range strings.Lines(diffOf(edit)) {
				line("    %s", strings.TrimSuffix(diffLine, "\n"))
			}
		}
		line("")
	}
	return text.String()
}

// diffOf gives the hunks of a unified diff, without the names above them.
func diffOf(edit config.Edit) string {
	asLines := func(text string) string {
		if text == "" {
			return ""
		}
		return strings.TrimSuffix(text, "\n") + "\n"
	}
	return strings.TrimPrefix(udiff.Unified("old", "new", asLines(edit.Old), asLines(edit.New)), "--- old\n+++ new\n")
}

func revokeTrust(cmd *cobra.Command, home config.Folder, dir string) error {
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
