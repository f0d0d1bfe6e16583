package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/frontends/temporal"
)

func newRunsCommand(s *server) *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "runs",
		Short: "See and cancel the queue's runs",
		Example: `  catena-cluster runs list
  catena-cluster runs show ID
  catena-cluster runs cancel ID`,
	}, newRunsListCommand(s), newRunsShowCommand(s), newRunsCancelCommand(s))
}

// withRun makes the function of a command whose argument is a run's id.
func (s *server) withRun(do func(*cobra.Command, *temporal.Run) error) func(*cobra.Command, []string) error {
	return s.with(func(cmd *cobra.Command, args []string, cluster *temporal.Client) error {
		run, err := cluster.Run(cmd.Context(), args[0])
		if errors.Is(err, session.ErrNotFound) {
			return cli.Usagef("%w: `catena-cluster runs list` shows the runs that the server still keeps", err)
		} else if err != nil {
			return err
		}
		return do(cmd, run)
	})
}

func newRunsListCommand(s *server) *cobra.Command {
	var limit uint
	listing := cli.Listing[trace.RunInfo]{Columns: cli.RunColumns(), Row: cli.RunRow, Empty: "No runs on this queue."}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the queue's runs, newest first",
		Example: `  catena-cluster runs list --json | jq -r '.[] | select(.status == "waiting") | .id'`,
		Args:    cobra.NoArgs,
		RunE: s.with(func(cmd *cobra.Command, _ []string, cluster *temporal.Client) error {
			runs, err := cluster.Runs(cmd.Context(), int(limit))
			if err != nil {
				return err
			}
			return listing.Print(cmd, runs)
		}),
	}
	listing.Register(cmd)
	cmd.Flags().UintVar(&limit, "limit", 20, "list no ended runs beyond this `number` of runs, or with 0 all")
	return cmd
}

func newRunsShowCommand(s *server) *cobra.Command {
	var asJSON, lanes, requests bool
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a run's steps as a tree or as JSON",
		Example: `  catena-cluster runs show ID
  catena-cluster runs show ID --json | jq .output`,
		Args: cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if requests {
				return cli.Usagef("--requests: a cluster does not keep what its workers send to models: " +
					"run the chain with `catena run`, then `catena runs show --last --requests`")
			}
			return nil
		},
		RunE: s.withRun(func(cmd *cobra.Command, run *temporal.Run) error {
			tree, err := run.Trace(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), tree)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), chat.Outline(tree, lanes))
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every step, with its model and tool calls, as JSON")
	cmd.Flags().BoolVar(&lanes, "lanes", false, "show every lane of the tree")
	cmd.Flags().BoolVar(&requests, "requests", false, "not on a cluster, which does not keep what models were sent")
	return cmd
}

func newRunsCancelCommand(s *server) *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a run for good, with the calls that it has under way",
		Example: "  catena-cluster runs cancel ID",
		Args:    cobra.ExactArgs(1),
		RunE: s.withRun(func(cmd *cobra.Command, run *temporal.Run) error {
			err := run.Cancel(cmd.Context())
			if errors.Is(err, session.ErrFinished) {
				return fmt.Errorf("run %s has already ended", run.ID)
			} else if err == nil {
				cmd.PrintErrln("The run stops as soon as a worker takes this up.")
			}
			return err
		}),
	}
}
