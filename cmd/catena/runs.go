package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/frontends/report"
)

func newRunsCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "runs",
		Short: "See past runs step by step, or delete them",
		Example: `  catena runs list
  catena runs show --last
  catena runs show ID --html -o run.html
  catena runs prune --older-than 30d`,
	}, newRunsListCommand(), newRunsShowCommand(), runsExportCommand(), newRunsDeleteCommand(), newRunsPruneCommand())
}

func newRunsListCommand() *cobra.Command {
	var all, cases bool
	var limit uint
	listing := cli.Listing[trace.RunInfo]{
		Columns: cli.RunColumns(),
		Empty:   "No runs here. --all lists those of every folder, and --evals the cases of evals.",
		Row: func(run trace.RunInfo) []string {
			row := cli.RunRow(run)
			if all {
				row = append(row, run.Dir)
			}
			return row
		},
	}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List this folder's runs, newest first",
		Example: `  catena runs list --json | jq -r '.[] | select(.status == "failed") | .id'`,
		Args:    cobra.NoArgs,
		RunE: cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) error {
			dir, err := scope(all)
			if err != nil {
				return err
			}
			runs, err := home.Archive().Runs(archive.RunQuery{Dir: dir, Limit: int(limit), Cases: cases})
			if err != nil {
				return err
			}
			if all {
				listing.Columns = append(listing.Columns, "FOLDER")
			}
			return listing.Print(cmd, runs)
		}),
	}
	listing.Register(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "list the runs of every folder")
	cmd.Flags().BoolVar(&cases, "evals", false, "list the cases of evals too")
	cmd.Flags().UintVar(&limit, "limit", 20, "list at most this `number`, or with 0 all")
	return cmd
}

// A runArgument names a run by its id, or as the folder's newest.
type runArgument struct{ last bool }

func (a *runArgument) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.last, "last", false, "take this folder's newest run")
}

func (a *runArgument) check(_ *cobra.Command, args []string) error {
	if len(args) > 1 || a.last == (len(args) == 1) {
		return errors.New("give either one run's id, from `catena runs list`, or --last")
	}
	return nil
}

func (a *runArgument) id(home *session.Home, args []string) (string, error) {
	if !a.last {
		return args[0], nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	runs, err := home.Archive().Runs(archive.RunQuery{Dir: dir, Limit: 1})
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", cli.Usagef("nothing has run in this folder: `catena runs list --all` shows the runs of the others")
	}
	return runs[0].ID, nil
}

func explainUnknownRun(err error) error {
	if errors.Is(err, session.ErrNotFound) {
		return cli.Usagef("%w\n`catena runs list` shows the runs, and `catena runs show ID` the tasks of one", err)
	}
	return err
}

type runsShowCommand struct {
	run                         runArgument
	json, html, lanes, requests bool
	path                        string
}

func newRunsShowCommand() *cobra.Command {
	var c runsShowCommand
	cmd := &cobra.Command{
		Use:   "show ID|--last",
		Short: "Show a run's steps as a tree, as JSON or as a web page",
		Example: `  catena runs show --last
  catena runs show --last --requests
  catena runs show ID --json | jq .output
  catena runs show ID --html -o run.html`,
		Args: c.run.check,
		RunE: cli.WithHome(c.show),
	}
	c.run.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.json, "json", false, "print every step, with its input and output, as JSON")
	flags.BoolVar(&c.html, "html", false, "write one self-contained web page")
	flags.BoolVar(&c.lanes, "lanes", false, "show every lane of the tree")
	flags.BoolVar(&c.requests, "requests", false, "show what each model was sent: instruction, messages, tools, schema and settings")
	flags.StringVarP(&c.path, "output", "o", "", "write to this `file` in place of stdout")
	cmd.MarkFlagsMutuallyExclusive("json", "html")
	return cmd
}

func (c *runsShowCommand) show(cmd *cobra.Command, args []string, home *session.Home) error {
	id, err := c.run.id(home, args)
	if err != nil {
		return err
	}
	tree, err := home.Trace(id)
	if err != nil {
		return explainUnknownRun(err)
	}
	if c.path == "" {
		return c.write(cmd.OutOrStdout(), tree)
	}
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // it holds all that the run read
	if err != nil {
		return err
	}
	return errors.Join(c.write(file, tree), file.Close())
}

func (c *runsShowCommand) write(w io.Writer, run *trace.Trace) error {
	switch {
	case c.html:
		return report.Write(w, run)
	case c.json:
		run.WithRequests = c.requests
		return cli.StreamJSON(w, run.WriteJSON)
	case c.requests:
		return chat.WriteRequests(w, run)
	}
	text := chat.Outline(run, c.lanes)
	if err := run.Err(); err != nil {
		return err
	}
	_, err := io.WriteString(w, text)
	return err
}
