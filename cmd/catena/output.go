package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

type runFunc = func(context.Context) (session.Result, error)

// driveAndWrite shows a run to its end, and then writes --output.
func driveAndWrite(ctx context.Context, console *chat.Console, output *cli.OutputFile, run runFunc) error {
	var result session.Result
	ending := console.Drive(ctx, func(ctx context.Context) (_ session.Result, err error) {
		result, err = run(ctx)
		return result, err
	})
	return output.Finish(result, ending, "catena")
}

// resumeAndWrite goes on with a run. With --output, one that has finished writes its result again.
func resumeAndWrite(ctx context.Context, console *chat.Console, output *cli.OutputFile, home *session.Home, s *session.Session, id string) error {
	if !output.Given() {
		return console.Resume(ctx, s)
	}
	return driveAndWrite(ctx, console, output, func(ctx context.Context) (session.Result, error) {
		result, err := s.Resume(ctx)
		if errors.Is(err, session.ErrFinished) {
			return home.StoredResult(id)
		}
		if result.Outcome == engine.Done {
			return result, err
		}
		if readErr := home.AddEarlierItems(result); readErr != nil {
			result.Work = nil
			err = errors.Join(err, fmt.Errorf("--output was not written: %w", readErr))
		}
		return result, err
	})
}

// spareInputOf refuses an --output that is a stored run's input.
func spareInputOf(id string, output *cli.OutputFile, home *session.Home) error {
	if !output.Given() {
		return nil
	}
	origin, err := home.InputOrigin(id)
	if err != nil {
		return explainUnknownRun(err)
	}
	return output.Spare(origin, nil)
}
