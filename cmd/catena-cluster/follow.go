package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/frontends/temporal"
)

// following is the part of a command that shows a run to its end.
type following struct {
	*server
	console chat.Options
	output  outputFile
	detach  bool
}

func (f *following) register(cmd *cobra.Command) {
	cli.RegisterConsole(cmd, &f.console)
	cmd.Flags().BoolVar(&f.console.JSON, "json", false, "print events as JSON lines, in place of the result")
	cmd.Flags().VarP(&f.output, "output", "o", "write the result to this `file` as JSON lines: of a list, a line for each item")
}

func (f *following) registerDetach(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.detach, "detach", false, "print the run's id and leave it to the cluster")
	cmd.MarkFlagsMutuallyExclusive("detach", "output")
}

func (f *following) follow(ctx context.Context, run *temporal.Run) error {
	var frontend session.Options
	f.console.Cluster, f.console.HomeFlags = true, f.given()
	console := chat.New(f.console, &frontend)
	var ended engine.RunEnded
	if show := frontend.Show; f.output != "" {
		frontend.Show = func(record session.Record) {
			if e, ok := record.Event.(engine.RunEnded); ok {
				ended, e.Text, e.JSON = e, "", nil
				record.Event = e
			}
			show(record)
		}
	}
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	err := console.Drive(ctx, func(ctx context.Context) (session.Result, error) {
		result, err := run.Follow(ctx, frontend)
		if f.output != "" {
			if ended.JSON != nil { // the event is redacted, and the file is to hold the result itself
				ended.JSON = []byte(result.Text)
			} else {
				ended.Text = result.Text
			}
			result.Text = ""
		}
		return result, err
	})
	again := "catena-cluster resume " + run.ID + f.given()
	switch {
	case errors.Is(err, chat.ErrInterrupted):
		return fmt.Errorf("%w, but the run goes on\nTo follow it: %s\nTo stop it: catena-cluster runs cancel %s%s", err, again, run.ID, f.given())
	case errors.Is(err, temporal.ErrCancelled):
		cli.Report("catena-cluster", err)
		return cli.Reported(cli.ExitInterrupted)
	case err != nil && !errors.Is(err, chat.ErrIncomplete) || f.output == "":
		return err
	}
	if err := f.output.write(ended); err != nil {
		return fmt.Errorf("%w\nThe cluster keeps the result: %s --output FILE", err, again)
	}
	return err
}
