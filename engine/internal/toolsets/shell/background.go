package shell

import (
	"context"
	"errors"
	"time"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// firstOutput is how long the start of a job waits for its first words.
const firstOutput = 2 * time.Second

func (c *command) startInBackground(ctx context.Context, env *tools.Env, needsWhole bool) (tools.Result, error) {
	if env.Jobs == nil {
		return tools.Result{}, errors.New("a background command needs a session; run it without background")
	}
	started := time.Now()
	id, err := env.Jobs.Start(c.program(), env.SecretNames, c.dir, c.stdin, c.timeout)
	if err != nil {
		return tools.Result{}, c.notStarted(err)
	}
	if jobs, own := env.Jobs.(*Jobs); own && c.explain != nil {
		jobs.explainJob(id, c.explain)
	}
	report, err := env.Jobs.Read(ctx, id, firstOutput, c.room/2) // JSON needs the rest
	if err == nil && !report.Running {
		err = ConfirmEnd(ctx, env, started, tools.Exit{Code: report.ExitCode, Signal: report.Signal})
	}
	if err == nil && needsWhole && report.Truncated {
		err = errors.New("the command's first output is more than a job keeps, so it was stopped; send it to a file")
	}
	if err == nil && needsWhole && report.Garbled {
		err = errors.New("the command's first output is not UTF-8, so it was stopped; pipe it through iconv, or send it to a file")
	}
	if err != nil {
		return tools.Result{}, errors.Join(err, env.Jobs.Stop(id)) // nobody would learn its id
	}
	report.Command, report.Seconds = tools.Truncate(c.line, max(c.room/4, 128)), secondsSince(started)
	if env.Output != nil && report.Stdout != "" {
		env.Output(report.Stdout)
	}
	if !needsWhole {
		report.Stdout = toolkit.AsSeen(report.Stdout)
	}
	result, err := toolkit.JSON(report)
	result.Format = tools.CommandJSON
	return result, err
}

func secondsSince(start time.Time) float64 { return float64(time.Since(start).Milliseconds()) / 1000 }
