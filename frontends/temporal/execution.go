package temporal

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
)

const (
	// A workflow continues as new at about a fiftieth of Temporal's limit on events, and a sixth of that on bytes.
	maxHistoryEvents = 1000
	maxHistoryBytes  = 8 << 20
	// maxPending keeps one task's commands, each with up to inlineBytes, within a gRPC message.
	maxPending = 100
)

// An execution is one workflow, of a run or of a page, from its start until it ends or continues as new.
type execution struct {
	job
	*memory
	id, queue string
	graph     *chains.Graph
	// redactor knows the run's own secrets, and hides them in requests and in all that a client is told. Each worker hides its own.
	redactor *redact.Redactor
	// page is nil in a run's own workflow.
	page *page

	// inherited and learnt measure the memory: at the start, and what effects have added since.
	inherited, learnt int
	// draining holds back new effects, so that the workflow can continue as new once the others have ended.
	draining bool
	pending  int // activities, and pages that are being started
	children map[string]child
	paged    map[engine.Address]*pagedMap
	progress engine.MapProgress
	// computed is how long the step at computingAt has computed.
	computingAt engine.Address
	computed    time.Duration

	lookingUp map[string]bool
	settings  map[chains.Needs]engine.Setting
	chains    map[string]*chains.Graph
}

func newExecution(ctx workflow.Context, j job, past *memory) (*execution, error) {
	if j.Version > formatVersion {
		leaveToNewerWorker(fmt.Errorf("the run has format %d, and this worker reads up to %d", j.Version, formatVersion))
	}
	if past == nil {
		past = &memory{Record: newRecord(), Pages: map[string]bool{}}
	}
	_, offset := j.Started.Zone()
	j.Started = j.Started.In(time.FixedZone("", offset))
	info := workflow.GetInfo(ctx)
	x := &execution{
		job: j, memory: past, id: info.WorkflowExecution.ID, queue: info.TaskQueueName, inherited: past.size(),
		children: map[string]child{}, paged: map[engine.Address]*pagedMap{},
		lookingUp: map[string]bool{}, settings: map[chains.Needs]engine.Setting{}, chains: map[string]*chains.Graph{},
	}
	var err error
	if x.graph, err = compile(j.Bundle); err != nil {
		leaveToNewerWorker(fmt.Errorf("this worker cannot compile the chain that its submitter could: %w", err))
	}
	x.redactor = redact.New(slices.Concat(j.Secrets, engine.SecretsOf(x.graph, nil))...)
	for _, secret := range x.graph.Secrets() {
		x.redactor.AddMarks(redact.Mark(secret.SecretKey()))
	}
	return x, errors.Join(
		workflow.SetQueryHandler(ctx, statusQuery, x.status),
		workflow.SetQueryHandler(ctx, questionsQuery, x.openQuestions),
		workflow.SetQueryHandler(ctx, refusalQuery, x.whyClosed),
		workflow.SetUpdateHandlerWithOptions(ctx, answerUpdate, x.answer, workflow.UpdateHandlerOptions{Validator: x.checkAnswer}),
	)
}

// refusal ends a workflow that cannot start.
func refusal(err error) error {
	return temporal.NewNonRetryableApplicationError(err.Error(), "refused", nil)
}

// drive runs work to its end, unless the workflow has to continue as new first.
func (x *execution) drive(ctx workflow.Context, work func(*workflowLane) error) (unfinished bool, err error) {
	for {
		err = work(&workflowLane{execution: x, ctx: ctx, record: x.Record, worked: new(time.Duration)})
		must(workflow.Await(detached(ctx), func() bool { return workflow.AllHandlersFinished(ctx) }))
		if unfinished = errors.Is(err, engine.ErrSuspended); !unfinished || ctx.Err() == nil {
			return unfinished, err
		}
		// A cancellation is not handed on, so this workflow must see it through.
		x.draining = false
	}
}

// mayStart reports whether there is room for another effect. There always is for a workflow's first.
func (x *execution) mayStart(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	full := info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > maxHistoryEvents || info.GetCurrentHistorySize() > maxHistoryBytes
	// Large results are not in the history, but the time for a task has to grow with them.
	outgrown := x.learnt > x.inherited+maxHistoryBytes
	x.draining = x.draining || x.learnt > 0 && (full || outgrown)
	return !x.draining
}

func (x *execution) continueAsNew(ctx workflow.Context, name string, input []byte) error {
	ctx = workflow.WithWorkflowTaskTimeout(ctx, taskTimeout(len(input)+x.size()))
	return workflow.NewContinueAsNewError(ctx, name, x.job, input, x.memory)
}

// detached is for waiting on what must end even in a cancelled lane.
func detached(ctx workflow.Context) workflow.Context {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return ctx
}
