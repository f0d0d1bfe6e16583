package temporal

import (
	"encoding/json"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

type runInput struct {
	Value engine.Value `json:"value"`
	Vars  engine.Value `json:"vars"`
}

// A report is how a run ended. It is the workflow's result, or else the detail of its error.
type report struct {
	Outcome engine.Outcome `json:"outcome"`
	Error   string         `json:"error,omitempty"`
	At      engine.Address `json:"at,omitempty"`
	// ExitCode is that of the raise_error task that ended the run.
	ExitCode int `json:"exit_code,omitempty"`
	// RanOut is the run's own time limit, if that is what failed it.
	RanOut time.Duration `json:"ran_out_ns,omitempty"`
	// Text is the output. It is a string even if it IsJSON, so that it arrives byte for byte.
	Text string `json:"text,omitempty"`
	// Redacted is Text as it may be shown, if that differs.
	Redacted string            `json:"redacted,omitempty"`
	IsJSON   bool              `json:"is_json,omitempty"`
	Shown    bool              `json:"shown,omitempty"`
	Stop     llm.Stop          `json:"stop,omitempty"`
	Failures engine.Shortfalls `json:"failures,omitempty"`
	Feed     []entry           `json:"feed"`
	// Progress is set if the run has stopped early.
	Progress *keptProgress `json:"progress,omitempty"`
	Paid     llm.Usage     `json:"paid,omitzero"`
	// Budget is the one that ran out, if one did.
	Budget engine.SpentBudget `json:"budget,omitzero"`
	// Salvage is the JSON of a [salvage], unless all went well.
	Salvage json.RawMessage `json:"salvage,omitempty"`
}

// runChain is the workflow of a run. The input is apart from the job and the
// memory so that its parcels are the same each time it continues as new.
func runChain(ctx workflow.Context, j job, encoded []byte, past *memory) (*report, error) {
	x, err := newExecution(ctx, j, past)
	if err != nil {
		return nil, err
	}
	var input runInput
	if err := json.Unmarshal(encoded, &input); err != nil {
		return nil, refusal(err)
	}
	vars, _ := input.Vars.Data.(map[string]any)

	limited := x.withDeadline(ctx)
	var output engine.Output
	unfinished, err := x.drive(limited, func(l *workflowLane) error {
		features, err := lookUp[engine.Features](l, key(featuresFact, ""), featuresActivity, nil)
		if err == nil {
			output, err = engine.Run(l, x.graph, engine.Input{Value: input.Value.Data, Vars: vars, Features: x.Limits.over(features.Value)})
		}
		return err
	})
	if unfinished {
		return nil, x.continueAsNew(ctx, runWorkflow, encoded)
	}
	var ranOut time.Duration
	if engine.OutcomeOf(err) == engine.Cancelled && ctx.Err() == nil && limited.Err() != nil {
		ranOut = x.Timeout
		err = &engine.Failure{Err: engine.TimeoutError{Limit: ranOut}}
	}

	ended := engine.EndOf(output, err)
	x.tellReuse(ctx)
	r := &report{
		Outcome: ended.Outcome, Error: ended.Error, At: ended.At, RanOut: ranOut, Budget: ended.Budget, Paid: x.tellPaid(ctx), ExitCode: engine.ExitCodeOf(err),
		Text: output.Text, IsJSON: ended.JSON != nil, Shown: ended.Shown, Stop: output.Stop, Failures: output.Failures, Feed: x.Feed,
	}
	r = redact.Value(x.redactor, r)
	if r.Text != output.Text {
		r.Text, r.Redacted = output.Text, x.redactor.JSON(output.Text)
	}
	if r.Outcome != engine.Done || len(output.Failures) > 0 {
		r.Salvage = encode(x.salvageRun(encoded, r.Outcome))
	}
	if r.Outcome != engine.Done {
		r.Progress = x.keepProgress()
	}
	switch r.Outcome {
	case engine.Done:
		return r, nil
	case engine.Cancelled:
		return nil, temporal.NewCanceledError(*r)
	}
	return nil, temporal.NewNonRetryableApplicationError(fmt.Sprintf("%.500s", r.Error), string(engine.Failed), nil, *r)
}

// withDeadline applies the run's own time limit, which goes by the wall clock.
func (x *execution) withDeadline(ctx workflow.Context) workflow.Context {
	if x.Timeout == 0 {
		return ctx
	}
	limited, stop := workflow.WithCancel(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		if workflow.Sleep(ctx, max(x.Started.Add(x.Timeout).Sub(workflow.Now(ctx)), 0)) == nil {
			stop()
		}
	})
	return limited
}
