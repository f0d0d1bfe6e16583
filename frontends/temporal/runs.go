package temporal

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
)

// A Run is a run on the cluster.
type Run struct {
	ID     string
	client *Client
	about  about
	// shown counts the entries of the feed that the person has seen before.
	shown int
}

// Run finds a run by its id. For one that the server does not have, the error is [session.ErrNotFound].
func (c *Client) Run(ctx context.Context, id string) (*Run, error) {
	r := &Run{ID: id, client: c}
	info, err := r.describe(ctx)
	r.about = memo[about](info, aboutMemo)
	return r, err
}

func (r *Run) describe(ctx context.Context) (*workflowpb.WorkflowExecutionInfo, error) {
	described, err := r.client.temporal.DescribeWorkflow(ctx, r.ID, "")
	switch {
	case isNotFound(err), r.ID == "", err == nil && described.WorkflowType.Name != runWorkflow:
		return nil, fmt.Errorf("run %q %w", r.ID, session.ErrNotFound)
	case err != nil:
		return nil, r.client.explain(err)
	}
	return described.RawResponse.GetWorkflowExecutionInfo(), nil
}

// Cancel asks the run to stop. If it has ended, the error is [session.ErrFinished].
func (r *Run) Cancel(ctx context.Context) error {
	info, err := r.describe(ctx)
	if err != nil {
		return err
	}
	if info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return fmt.Errorf("run %s: %w", r.ID, session.ErrFinished)
	}
	return r.client.explain(r.client.temporal.CancelWorkflow(ctx, r.ID, ""))
}

func (r *Run) start() session.Record {
	return session.Record{Run: r.ID, Time: r.about.Started, Event: engine.RunStarted{Chain: r.about.Chain}}
}

// report waits for the run's end.
func (r *Run) report(ctx context.Context) (ended report, err error) {
	err = r.client.temporal.GetWorkflow(ctx, r.ID, "").Get(ctx, &ended)
	if closed, ok := errors.AsType[*temporal.WorkflowExecutionError](err); ok {
		return reportIn(closed.Unwrap())
	}
	return ended, err
}

// reportIn reads the error that a run's workflow ended with. One that was refused or terminated has no report of its own.
func reportIn(cause error) (ended report, err error) {
	ended.Outcome = engine.Cancelled
	if failed, ok := errors.AsType[*temporal.ApplicationError](cause); ok {
		if ended.Outcome, ended.Error = engine.Failed, failed.Message(); failed.HasDetails() {
			err = failed.Details(&ended)
		}
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](cause); ok && cancelled.HasDetails() {
		err = cancelled.Details(&ended)
	} else if !ok && !temporal.IsTerminatedError(cause) {
		ended.Outcome, ended.Error = engine.Failed, cause.Error()
	}
	return ended, err
}

func memo[T any](info *workflowpb.WorkflowExecutionInfo, name string) (value T) {
	if payload := info.GetMemo().GetFields()[name]; payload != nil {
		_ = converter.GetDefaultDataConverter().FromPayload(payload, &value) // a listing can do without
	}
	return value
}

func infoOf(workflow *workflowpb.WorkflowExecutionInfo) trace.RunInfo {
	about := memo[about](workflow, aboutMemo)
	info := trace.RunInfo{ID: workflow.GetExecution().GetWorkflowId(), Chain: about.Chain, Started: about.Started, Status: engine.Failed}
	if workflow.GetCloseTime() != nil {
		info.Ended = workflow.GetCloseTime().AsTime().Local()
	}
	if paid := memo[*llm.Usage](workflow, paidMemo); paid != nil {
		info.Tokens, info.USD = paid.Tokens(), paid.Cost()
	}
	switch workflow.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		if info.Status = trace.Running; memo[bool](workflow, waitingMemo) {
			info.Status = engine.Waiting
		}
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		info.Status = engine.Done
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		info.Status = engine.Cancelled
	}
	return info
}

var queryEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// list gives the queue's workflows that meet a condition: the open ones first, and then the latest.
func (c *Client) list(ctx context.Context, condition string) iter.Seq2[*workflowpb.WorkflowExecutionInfo, error] {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("TaskQueue = '%s' AND %s", queryEscaper.Replace(c.queue), condition)}
	return func(yield func(*workflowpb.WorkflowExecutionInfo, error) bool) {
		for {
			page, err := c.temporal.ListWorkflow(ctx, request)
			if err != nil {
				yield(nil, c.explain(err))
				return
			}
			for _, info := range page.GetExecutions() {
				if !yield(info, nil) {
					return
				}
			}
			if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
				return
			}
		}
	}
}

// waiting gives the ids of the runs and pages that have open questions.
func (c *Client) waiting(ctx context.Context) (ids []string, _ error) {
	for info, err := range c.list(ctx, fmt.Sprintf("ExecutionStatus = 'Running' AND WorkflowType IN ('%s', '%s')", runWorkflow, pageWorkflow)) {
		if err != nil {
			return nil, err
		}
		if memo[bool](info, waitingMemo) {
			ids = append(ids, info.GetExecution().GetWorkflowId())
		}
	}
	return ids, nil
}

// Runs lists the queue's runs, newest first. A limit of 0 lists all.
func (c *Client) Runs(ctx context.Context, limit int) (runs []trace.RunInfo, _ error) {
	waiting, err := c.waiting(ctx)
	if err != nil {
		return nil, err
	}
	for workflow, err := range c.list(ctx, fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus != 'ContinuedAsNew'", runWorkflow)) {
		if err != nil {
			return nil, err
		}
		info := infoOf(workflow)
		if limit > 0 && len(runs) >= limit && !info.Ended.IsZero() {
			break
		}
		if info.Status == trace.Running && slices.ContainsFunc(waiting, func(id string) bool { return runOf(id) == info.ID }) {
			info.Status = engine.Waiting
		}
		runs = append(runs, info)
	}
	slices.SortStableFunc(runs, func(a, b trace.RunInfo) int { return b.Started.Compare(a.Started) })
	return runs, nil
}
