package temporal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/sdk/v1"
	"go.temporal.io/sdk/converter"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// keptProgress is an [engine.MapProgress] in a report. It leaves out the items
// of a map that ran in pages, which the report's salvage and feed hold.
type keptProgress struct {
	At    engine.Address  `json:"at"`
	Task  string          `json:"task"`
	Count int             `json:"count"`
	Ended map[int]keptEnd `json:"ended,omitempty"`
}

type keptEnd struct {
	Outcome engine.Outcome `json:"outcome"`
	Error   string         `json:"error,omitempty"`
	Input   engine.Value   `json:"input"`
	Output  engine.Value   `json:"output"`
}

func (x *execution) keepProgress() *keptProgress {
	kept := &keptProgress{At: x.progress.At, Task: x.progress.Task, Count: len(x.progress.Items)}
	for i, item := range x.progress.Items {
		if item.Outcome != "" {
			setIn(&kept.Ended, i, keptEnd{item.Outcome, x.redactor.Text(item.Error), engine.Value{Data: item.Input}, engine.Value{Data: item.Output}})
		}
	}
	return kept
}

func (r report) progress() (*engine.MapProgress, error) {
	progress := &engine.MapProgress{At: r.Progress.At, Task: r.Progress.Task, Items: make([]engine.ItemEnd, r.Progress.Count)}
	for i, end := range r.Progress.Ended {
		progress.Items[i] = engine.ItemEnd{Outcome: end.Outcome, Error: end.Error, Input: end.Input.Data, Output: end.Output.Data}
	}
	for _, e := range r.Feed {
		if e.Span != nil && e.Span.At == progress.At {
			for i, problem := range e.Span.Failed {
				progress.Items[i] = engine.ItemEnd{Outcome: engine.Failed, Error: problem}
			}
		}
	}
	var left salvage
	if err := json.Unmarshal(r.Salvage, &left); err != nil {
		return nil, err
	}
	for _, item := range left.Batches[progress.At].Items {
		if item.Output == nil || item.Index >= len(progress.Items) {
			continue
		}
		var output engine.Value
		if err := json.Unmarshal(item.Output, &output); err != nil {
			return nil, err
		}
		progress.Items[item.Index] = engine.ItemEnd{Outcome: engine.Done, Output: output.Data}
	}
	return progress, nil
}

// Work gives the work of a run that has ended, and its output if it is done. [Run.Follow] gives only the text of that.
func (r *Run) Work(ctx context.Context) (_ *session.Work, output any, _ error) {
	if info, err := r.describe(ctx); err != nil || info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil, nil, cmp.Or(err, errors.New("the run has not ended"))
	}
	var j job
	var encoded []byte
	if err := r.readArguments(ctx, &j, &encoded); err != nil {
		return nil, nil, err
	}
	var input runInput
	if err := json.Unmarshal(encoded, &input); err != nil {
		return nil, nil, err
	}
	graph, err := compile(j.Bundle)
	if err != nil {
		return nil, nil, err
	}
	ended, err := r.report(ctx)
	if err != nil {
		return nil, nil, r.client.explain(err)
	}
	output = ended.Text
	work := &session.Work{Graph: graph, Input: input.Value.Data, Origin: j.Origin}
	switch {
	case ended.Progress != nil:
		work.Progress, err = ended.progress()
	case ended.IsJSON:
		output, err = chains.DecodeStoredJSON([]byte(ended.Text))
	}
	return work, output, err
}

// InputOrigin gives where the run's input is from.
func (r *Run) InputOrigin(ctx context.Context) (session.InputOrigin, error) {
	var j job
	err := r.readArguments(ctx, &j)
	return j.Origin, err
}

// readArguments reads the first arguments of the run's workflow. The SDK fetches no parcels for a history.
func (r *Run) readArguments(ctx context.Context, into ...any) error {
	events := r.client.inline.GetWorkflowHistory(ctx, r.ID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	if !events.HasNext() {
		return errors.New("the run has no history")
	}
	first, err := events.Next()
	if err != nil {
		return r.client.explain(err)
	}
	decoder := converter.GetDefaultDataConverter()
	arguments := first.GetWorkflowExecutionStartedEventAttributes().GetInput().GetPayloads()
	for i, payload := range arguments[:min(len(arguments), len(into))] {
		var reference sdk.ExternalStorageReference
		if string(payload.GetMetadata()[converter.MetadataMessageType]) == string(reference.ProtoReflect().Descriptor().FullName()) {
			if err := decoder.FromPayload(payload, &reference); err != nil {
				return err
			}
			payload = &common.Payload{}
			if err := (&parcels{r.client.inline, r.client.queue}).retrieve(ctx, reference.GetClaimData(), payload); err != nil {
				return fmt.Errorf("fetch the input of run %s: %w", r.ID, err)
			}
		}
		if err := decoder.FromPayload(payload, into[i]); err != nil {
			return err
		}
	}
	return nil
}
