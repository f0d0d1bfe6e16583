package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/report"
)

func readTranscript(home *session.Home, args []string) (*report.Transcript, error) {
	info, err := findSession(home, args)
	if err != nil {
		return nil, err
	}
	return report.ReadTranscript(home, info)
}

func newSessionsShowCommand() *cobra.Command {
	var head, tail uint
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show [SESSION]",
		Example: "  catena sessions show --tail 5",
		Short:   "Print a session's prompts and answers, and a line for each call",
		Args:    cobra.MaximumNArgs(1),
		RunE: cli.WithHome(func(cmd *cobra.Command, args []string, home *session.Home) error {
			t, err := readTranscript(home, args)
			if err != nil {
				return err
			}
			if !asJSON { // thinking is not printed, so it must not count
				t.Entries = slices.DeleteFunc(t.Entries, func(e *report.Entry) bool { return e.Kind == report.Thinking })
			}
			switch n := uint(len(t.Entries)); {
			case head > 0:
				t.Entries = t.Entries[:min(head, n)]
			case tail > 0:
				t.Entries = t.Entries[n-min(tail, n):]
			}
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), t)
			}
			return t.WriteText(cmd.OutOrStdout())
		}),
	}
	cmd.Flags().UintVar(&head, "head", 0, "show only this `number` of entries from the start")
	cmd.Flags().UintVar(&tail, "tail", 0, "show only this `number` of entries from the end")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the entries whole, as JSON")
	cmd.MarkFlagsMutuallyExclusive("head", "tail")
	return cmd
}

type sessionsExportCommand struct {
	markdown, json, html bool
	path                 string
}

func newSessionsExportCommand() *cobra.Command {
	var c sessionsExportCommand
	cmd := &cobra.Command{
		Use:   "export [SESSION]",
		Short: "Write a whole session as Markdown, JSON or one web page",
		Example: `  catena sessions export > thread.md
  catena sessions export k3f -o thread.html
  catena sessions export --json | jq -r '.entries[] | select(.kind == "answer") | .text'`,
		Args: cobra.MaximumNArgs(1),
		RunE: cli.WithHome(c.export),
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.markdown, "markdown", false, "write Markdown (the default)")
	flags.BoolVar(&c.json, "json", false, "write JSON")
	flags.BoolVar(&c.html, "html", false, "write one self-contained web page")
	flags.StringVarP(&c.path, "output", "o", "", "write to this `file`; .json or .html picks the form")
	cmd.MarkFlagsMutuallyExclusive("markdown", "json", "html")
	return cmd
}

func (c *sessionsExportCommand) export(cmd *cobra.Command, args []string, home *session.Home) error {
	t, err := readTranscript(home, args)
	if err != nil {
		return err
	}
	if c.path == "" {
		return c.write(cmd.OutOrStdout(), t)
	}
	var text bytes.Buffer
	if err := c.write(&text, t); err != nil {
		return err
	}
	return os.WriteFile(c.path, text.Bytes(), 0o600) // it holds all that the agent read
}

func (c *sessionsExportCommand) write(w io.Writer, t *report.Transcript) error {
	extension := ""
	if !c.markdown && !c.json && !c.html {
		extension = strings.ToLower(filepath.Ext(c.path))
	}
	switch {
	case c.json || extension == ".json":
		return cli.PrintJSON(w, t)
	case c.html || extension == ".html" || extension == ".htm":
		return t.WriteHTML(w)
	}
	return t.WriteMarkdown(w)
}
