package temporal

import (
	"encoding/json"
	"errors"
	"math"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
)

type pageInput struct {
	Batch json.RawMessage `json:"batch"`
	// First is the position of the first of the Values in the whole list.
	First  int          `json:"first"`
	Values engine.Value `json:"values"`
	Lanes  int          `json:"lanes"`
	// Settings are the facts of that kind that the run knows. With them a batch keeps one model, and spares each page a look-up.
	Settings map[string]json.RawMessage `json:"settings,omitempty"`
	// Secrets are those that the run knew of when the map started.
	Secrets []redact.Secret `json:"secrets,omitempty"`
	// Within is the time that the chain's limits leave, if it has any.
	Within *time.Duration `json:"within_ns,omitempty"`
	// Inherited has an entry for each of the Values in a second try.
	Inherited []keptItem `json:"inherited,omitempty"`
}

type pageResult struct {
	// Outputs holds an [engine.Value] for each item, unless the page failed or timed out.
	Outputs  []json.RawMessage          `json:"outputs,omitempty"`
	Failure  *pageFailure               `json:"failure,omitempty"`
	TimedOut bool                       `json:"timed_out,omitempty"`
	Took     time.Duration              `json:"took_ns"`
	Spent    engine.Account             `json:"spent,omitzero"`
	Feed     []entry                    `json:"feed,omitempty"`
	Settings map[string]json.RawMessage `json:"settings,omitempty"`
	// Secrets are those that the items came across and their outputs hold.
	Secrets []redact.Secret `json:"secrets,omitempty"`
	// Kept and Acted are for a second try. Items are by their positions in the whole list.
	Kept   []keptItem `json:"kept,omitempty"`
	Acted  []int      `json:"acted,omitempty"`
	Reused reuse      `json:"reused,omitzero"`
}

type pageFailure struct {
	At       engine.Address `json:"at,omitempty"`
	Error    string         `json:"error"`
	ExitCode int            `json:"exit_code,omitempty"`
	Fatal    bool           `json:"fatal,omitempty"`
}

func (f *pageFailure) err() error {
	if f == nil {
		return nil
	}
	failure := &engine.Failure{At: f.At, Err: engine.WithExitCode(errors.New(f.Error), f.ExitCode)}
	if f.Fatal {
		return &engine.Halt{Err: failure}
	}
	return failure
}

// An item has a Record while it runs. Once it has an Output that is dropped,
// so a page carries no more than its results and the work under way.
type item struct {
	Record *record         `json:"record,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
	Spent  engine.Account  `json:"spent,omitzero"`
	Took   time.Duration   `json:"took_ns,omitempty"`
	Stock  stock           `json:"stock,omitzero"`
	Acted  bool            `json:"acted,omitempty"`
}

// A page is a stretch of a map's items, in a workflow of its own.
type page struct {
	*memory
	pageInput
	batch   *engine.Batch
	running map[engine.Address]*item
}

// runPage is the workflow of a page. An item's failure is part of its result.
func runPage(ctx workflow.Context, j job, encoded []byte, past *memory) (*pageResult, error) {
	x, err := newExecution(ctx, j, past)
	if err != nil {
		return nil, err
	}
	p := &page{memory: x.memory, running: map[engine.Address]*item{}}
	if err := json.Unmarshal(encoded, &p.pageInput); err != nil {
		return nil, refusal(err)
	}
	if p.batch, err = engine.OpenBatch(x.graph, p.Batch); err != nil {
		return nil, refusal(err)
	}
	if x.page = p; p.Began.IsZero() {
		p.Began = workflow.Now(ctx)
	}
	x.Record.adopt(p.Settings)
	x.redactor.Add(p.Secrets...)

	var result pageResult
	unfinished, err := x.drive(ctx, func(l *workflowLane) error {
		if p.Within != nil {
			l = l.limitedTo(p.batch.At(), *p.Within)
		}
		values, _ := p.Values.Data.([]any)
		err := l.fork(p.batch.At(), len(values), p.Lanes, func(inner *workflowLane, i int) error { return p.runItem(inner, i, values[i]) })
		result.Took, result.TimedOut = *l.worked, l.limit != nil && errors.Is(err, l.limit.halt)
		return err
	})
	switch {
	case unfinished:
		return nil, x.continueAsNew(ctx, pageWorkflow, encoded)
	case ctx.Err() != nil:
		err, result.Failure = errCancelled, &pageFailure{Error: "the workflow " + x.id + ", which ran some of the items, was cancelled"}
	case err != nil && !result.TimedOut:
		_, fatal := errors.AsType[*engine.Halt](err)
		result.Failure = &pageFailure{At: engine.EndOf(engine.Output{}, err).At, Error: err.Error(), ExitCode: engine.ExitCodeOf(err), Fatal: fatal}
	}
	for _, item := range p.Items {
		result.Spent = result.Spent.Plus(item.Spent)
		if err == nil {
			result.Outputs = append(result.Outputs, item.Output)
		}
	}
	ended := p.span(math.MaxInt)
	ended.Ended = workflow.Now(ctx)
	result.Feed = redact.Value(x.redactor, append(x.Feed, entry{Span: ended}))
	p.keep(x, &result)
	result.Secrets = x.redactor.Find([]any{result.Outputs, result.Failure, result.Kept})
	result.Settings, result.Reused = x.Record.settings(), x.Reused
	if ctx.Err() != nil {
		return nil, temporal.NewCanceledError(result)
	}
	return &result, nil
}

func (p *page) runItem(l *workflowLane, i int, value any) error {
	if i == len(p.Items) {
		p.Items = append(p.Items, p.newItem())
	}
	it := p.Items[i]
	if it.Output != nil {
		*l.worked += it.Took
		return p.batch.Count(it.Spent)
	}
	own, before, at := *l, *l.worked, p.batch.At().Item(p.First+i)
	own.record, p.running[at] = it.Record, it
	output, spent, err := p.batch.Run(&own, p.First+i, value)
	delete(p.running, at)
	if it.Spent = spent; err != nil {
		return err
	}
	if it.hasFailures() {
		it.Stock = l.salvage(it.Record)
	}
	it.Acted = it.Record.Acted
	it.Record, it.Output, it.Took = nil, encode(engine.Value{Data: output}), *l.worked-before
	return nil
}

func (p *page) noteFailure(e engine.LaneEnded) {
	const enough = 1 << 10 // the output has all of it
	if it := p.running[e.At]; it != nil {
		it.Error = e.Error[:min(len(e.Error), enough)]
	}
}

// span tells of the first items, as far as about room bytes of JSON hold their errors.
func (p *page) span(room int) *span {
	const positionBytes = 12
	s := &span{At: p.batch.At(), First: p.First, Failed: map[int]string{}, Usage: p.Usage, Started: p.Began}
	for i, item := range p.Items {
		if room <= 0 {
			break
		}
		if s.Count++; item.Error != "" {
			s.Failed[p.First+i] = item.Error
			room -= len(encode(item.Error)) + positionBytes
		} else if item.Output == nil {
			s.Unfinished = append(s.Unfinished, p.First+i)
		}
	}
	return s
}
