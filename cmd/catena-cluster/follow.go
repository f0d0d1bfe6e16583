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
	output  cli.OutputFile
	detach  bool
}

func (f *following) register(cmd *cobra.Command) {
	cli.RegisterConsole(cmd, &f.console)
	cmd.Flags().BoolVar(&f.console.JSON, "json", false, "print events as JSON lines, in place of the result")
	f.output.ForCluster = true
	f.output.Register(cmd, &f.console)
}

func (f *following) registerDetach(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.detach, "detach", false, "print the run's id and leave it to the cluster")
	cmd.MarkFlagsMutuallyExclusive("detach", "output")
}

func (f *following) follow(ctx context.Context, run *temporal.Run) error {
	var frontend session.Options
	f.console.Cluster, f.console.HomeFlags = true, f.given()
	console := chat.New(f.console, &frontend)
	if show := frontend.Show; f.output.Given() {
		frontend.Show = func(record session.Record) {
			if e, ok := record.Event.(engine.RunEnded); ok {
				e.Text, e.JSON = "", nil
				record.Event = e
			}
			show(record)
		}
	}
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	var result session.Result
	err := console.Drive(ctx, func(ctx context.Context) (_ session.Result, err error) {
		result, err = run.Follow(ctx, frontend)
		return result, err
	})
	again := "catena-cluster resume " + run.ID + f.given()
	switch {
	case errors.Is(err, chat.ErrInterrupted):
		return fmt.Errorf("%w, but the run goes on\nTo follow it: %s\nTo stop it: catena-cluster runs cancel %s%s", err, again, run.ID, f.given())
	case f.output.Given() && result.Outcome == engine.Waiting:
		return fmt.Errorf("%w\n%s is written once the run has ended", err, &f.output)
	case f.output.Given():
		work, output, fetchErr := run.Work(ctx)
		result.Output = output
		err = f.output.Finish(result, err, func() (*session.Work, error) { return work, fetchErr })
	}
	if errors.Is(err, temporal.ErrCancelled) {
		cli.Report("catena-cluster", err)
		return cli.Reported(cli.ExitInterrupted)
	}
	return err
}

// spareInputOf refuses an --output that is the input of a run that has started.
func (f *following) spareInputOf(ctx context.Context, run *temporal.Run) error {
	if !f.output.Given() {
		return nil
	}
	origin, err := run.InputOrigin(ctx)
	if err != nil {
		return err
	}
	return f.output.Spare(origin, nil)
}
