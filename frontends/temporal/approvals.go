package temporal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// Approvals lists the queue's open questions, oldest first.
func (c *Client) Approvals(ctx context.Context) ([]session.Approval, error) {
	askers, err := c.waiting(ctx)
	if err != nil {
		return nil, err
	}
	return c.questionsOf(ctx, askers)
}

func (c *Client) questionsOf(ctx context.Context, askers []string) ([]session.Approval, error) {
	lists := make([][]session.Approval, len(askers))
	err := inParallel(ctx, len(askers), func(ctx context.Context, i int) (err error) {
		lists[i], err = query[[]session.Approval](ctx, c, askers[i], questionsQuery)
		return err
	})
	open := slices.Concat(lists...)
	slices.SortStableFunc(open, func(a, b session.Approval) int { return a.Asked.Compare(b.Asked) })
	return open, err
}

// listed gives the questions of these ids once [Client.Approvals] would too, or
// after a while. The server's index lags, and a script's next step is to list them.
func (c *Client) listed(ctx context.Context, ids []string) []session.Approval {
	var askers []string
	for _, id := range ids {
		askers = append(askers, askerOf(id))
	}
	askers = slices.Compact(askers)
	for deadline := time.Now().Add(pollPagesEvery); time.Now().Before(deadline); {
		indexed, _ := c.waiting(ctx)
		if !slices.ContainsFunc(askers, func(id string) bool { return !slices.Contains(indexed, id) }) || !pause(ctx, pollEvery) {
			break
		}
	}
	open, _ := c.questionsOf(ctx, askers) // with none, the caller tries again
	return open
}

// Approval gives an open question. For any other the error is [session.ErrNotFound].
func (c *Client) Approval(ctx context.Context, id string) (session.Approval, error) {
	missing := fmt.Errorf("approval %q %w", id, session.ErrNotFound)
	if askerOf(id) == "" {
		return session.Approval{}, missing
	}
	open, err := c.questionsOf(ctx, []string{askerOf(id)})
	if i := slices.IndexFunc(open, func(a session.Approval) bool { return a.ID == id }); i >= 0 {
		return open[i], nil
	} else if err != nil && !isNotFound(err) {
		return session.Approval{}, err
	}
	return session.Approval{}, missing
}

// Answer answers a question, and gives its run to follow from there. Of several
// answers exactly one counts; the errors are those of [session.Home.Answer].
func (c *Client) Answer(ctx context.Context, id string, answer engine.Answer) (*Run, error) {
	run, err := c.Run(ctx, runOf(id))
	if err != nil {
		return nil, err
	}
	before, err := query[status](ctx, c, run.ID, statusQuery, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	run.shown = before.Length
	return run, c.answer(ctx, id, answer)
}

func (c *Client) answer(ctx context.Context, id string, answer engine.Answer) error {
	updating, cancel := context.WithTimeout(ctx, 3*workerPatience)
	defer cancel()
	update, err := c.temporal.UpdateWorkflow(updating, client.UpdateWorkflowOptions{
		WorkflowID: askerOf(id), UpdateName: answerUpdate, Args: []any{id, answer}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = update.Get(updating, nil)
	}
	if isNotFound(err) { // a workflow that has ended takes no update, but can still say why
		if reason, queryErr := query[string](ctx, c, askerOf(id), refusalQuery, id); queryErr == nil {
			return refusalOf(id, reason, err)
		}
		return refusalOf(id, noSuchQuestion, err)
	}
	if refused, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return refusalOf(id, refused.Type(), errors.New(refused.Message()))
	}
	return c.explainSilence(err)
}

func refusalOf(id, reason string, err error) error {
	switch reason {
	case alreadySettled:
		err = session.ErrAnswered
	case tooLate:
		err = session.ErrExpired
	case noSuchQuestion:
		err = session.ErrNotFound
	case misfit:
		err = engine.ErrBadAnswer
	}
	return fmt.Errorf("approval %s: %w", id, err)
}
