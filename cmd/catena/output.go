package main

import (
	"context"
	"errors"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

// A sink is where a command shows a run and writes its --output.
type sink struct {
	home    *session.Home
	console *chat.Console
	output  *cli.OutputFile
	// given is the work of a run that this command starts, which spares reading its record if it finishes.
	given *session.Work
}

func (k sink) drive(ctx context.Context, run func(context.Context) (session.Result, error)) error {
	var result session.Result
	ending := k.console.Drive(ctx, func(ctx context.Context) (_ session.Result, err error) {
		result, err = run(ctx)
		return result, err
	})
	return k.output.Finish(result, ending, func() (*session.Work, error) {
		if k.given != nil && result.Outcome == engine.Done && !k.given.MayReorderRows() {
			return k.given, nil
		}
		return k.home.StoredWork(result.Run)
	})
}

// resume goes on with a run. With --output, one that has finished writes its result again.
func (k sink) resume(ctx context.Context, s *session.Session, id string) error {
	return k.drive(ctx, func(ctx context.Context) (session.Result, error) {
		result, err := s.Resume(ctx)
		if errors.Is(err, session.ErrFinished) && k.output.Given() {
			return k.home.StoredResult(id)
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
