package eval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// runCase runs a variant on a row, and scores it.
func (r *Runner) runCase(ctx context.Context, v Variant, row Row, repeat int) (_ Case, err error) {
	a := attempt{input: row.Input, repeat: repeat}
	var folder *caseFolder
	if row.Files != nil || r.spec.Verify != "" {
		if folder, err = openFolder(ctx, r.home.Config().Dir, row, repeat); err != nil {
			return Case{}, err
		}
		defer func() { err = errors.Join(err, folder.remove()) }()
		a.dir = folder.path
	}
	c, result, err := r.run(ctx, v, a)
	if limit := r.spec.Options.Timeout; err == nil && limit > 0 && c.Took > limit && c.Cached > 0 && !c.Failed() {
		// Only the cache may have kept it in time. A real run must tell, since its requests may have overlapped.
		if folder != nil {
			if err := folder.fill(row.Files); err != nil {
				return Case{}, fmt.Errorf("the case's folder: %w", err)
			}
		}
		a.fresh = true
		c, result, err = r.run(ctx, v, a)
	}
	if c.Row = row; err != nil || c.Failed() {
		return c, err
	}
	mark, err := r.score(ctx, c, result, a.dir)
	c.Score, c.Note = mark.score, result.Secrets().Text(mark.note)
	return c, err
}

// An attempt is what a variant is run on.
type attempt struct {
	input  any
	repeat int
	// dir is the case's own folder, if it has one.
	dir string
	// fresh takes no reply from the cache.
	fresh bool
}

// run makes one journalled run. The result's output is plain, and has its secrets. A failure that is the chain's own is in the case.
func (r *Runner) run(ctx context.Context, v Variant, a attempt) (c Case, result session.Result, _ error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t := &tap{runner: r, repeat: a.repeat, fresh: a.fresh, stop: stop, asked: map[llm.Digest]int{}}
	bundle := v.Graph.Bundle()
	opts := r.optionsOf(v)
	opts.Trial = &session.Trial{Dir: a.dir, Wary: r.spec.Confined, Chain: &bundle, Intercept: t.intercept}
	if a.dir == "" {
		// A policy in the settings was chosen for single runs that someone watches.
		opts.Trial.Wary = r.spec.Confined || opts.Policy == ""
		opts.Auto = opts.Auto && !r.spec.Confined
	}
	opts.Ask = func(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
		if a.dir != "" && isPlainEdit(q) {
			return engine.Answer{Approved: true, By: engine.ByAuto}, nil
		}
		c.Refused = append(c.Refused, r.secrets().Text(titleOf(q)))
		return engine.Answer{By: engine.ByNobody, Reason: "Nobody is there to ask in an eval."}, nil
	}
	s, err := r.home.NewSession(opts)
	if err != nil {
		return c, result, err
	}
	started := time.Now()
	result, failure := s.Run(ctx, a.input)
	took := time.Since(started)
	if err := s.Close(); err != nil {
		return c, result, err
	}
	_, overBudget := errors.AsType[engine.BudgetError](failure)
	_, placed := errors.AsType[*engine.Failure](failure)
	switch {
	case ctx.Err() != nil:
		return c, result, context.Cause(ctx)
	case overBudget && r.purse.Refuse("") != nil:
		return c, result, fmt.Errorf("%w: %d tokens are paid for, cost %s", ErrBudget, r.Paid().Tokens(), r.Paid().Cost())
	case failure != nil && (result.Run == "" || !placed && result.Outcome != engine.Failed):
		return c, result, failure
	case failure != nil:
		c.Error, c.lostRequest = failure.Error(), t.lost.Load()
	}
	c.Run, c.Repeat, c.Replies, c.Cached, c.Models = result.Run, a.repeat, t.replies, t.cached, t.models
	c.Usage, c.Took = result.Paid.Plus(t.saved), took+t.savedTime
	result.Output = plainOutput(result)
	c.Output = result.Redacted().Output
	return c, result, nil
}

func (r *Runner) ask(ctx context.Context, v Variant, input any, repeat int) (any, error) {
	c, result, err := r.run(ctx, v, attempt{input: input, repeat: repeat})
	if err == nil && c.Failed() {
		err = fmt.Errorf("%s failed, in run %s: %s", v.Name, c.Run, c.Error)
	}
	return result.Output, err
}

func (r *Runner) optionsOf(v Variant) session.Options {
	opts := r.spec.Options
	opts.Chain, opts.Model, opts.Vars, opts.Purse = v.Name, v.Model, v.Vars, r.purse
	return opts
}

func (r *Runner) secrets() *redact.Redactor { return redact.New(r.home.Secrets()...) }

// plainOutput is the output as JSON can hold it. That of a conversation is its answer.
func plainOutput(result session.Result) any {
	if _, isHistory := result.Output.(*engine.History); isHistory {
		return result.Text
	}
	return engine.Plain(result.Output)
}

// isPlainEdit reports a question about a file tool, which cannot leave the case's folder. A command can.
func isPlainEdit(q engine.Question) bool {
	v := q.Verdict
	return v != nil && v.Action.Kind == tools.Edit && schemas.CanonicalToolset(v.Call.Toolset) == schemas.FilesToolset && !v.Decision.PersonOnly
}

func titleOf(q engine.Question) string {
	if q.Verdict != nil {
		return q.Verdict.Action.Title
	}
	return q.Text
}
