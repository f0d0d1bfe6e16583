package engine

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// A BatchHost is a [Host] that can send a map's items to other processes. [MaxItems] does not bind it.
type BatchHost interface {
	Host
	// Batches reports whether a map of so many items is for RunBatch, and not for Fork.
	Batches(items int) bool
	// RunBatch gives the output of [Batch.Run] for each item, in order. It fails as Fork does.
	RunBatch(b *Batch, items []any) ([]any, error)
}

// A Batch is one visit to a map: the body, and all that it reads from around it.
// [OpenBatch] makes it anew from its JSON.
type Batch struct {
	step *step
	vars map[string]any
}

// Spending is what counts against budgets.
type Spending struct {
	Tokens int64 `json:"tokens,omitempty"`
	Calls  int64 `json:"calls,omitempty"`
}

// At is the map's address.
func (b *Batch) At() Address { return b.step.at }

// Concurrency is how many items the chain runs at once.
func (b *Batch) Concurrency() int { return b.step.task.Concurrency }

// Run runs the body on one item, at the address that the item has in the whole list.
func (b *Batch) Run(host Host, index int, item any) (output any, _ Spending, err error) {
	s, f := *b.step, *b.step.frame
	s.frame, f.meter = &f, &meter{outer: f.meter}
	output, err = s.settleLane(host, s.itemLane(index, item), b.vars)
	return output, f.meter.spending(), err
}

// Spend counts what items have spent in another process.
func (b *Batch) Spend(spent Spending) {
	for m := b.step.meter; m != nil; m = m.outer {
		m.tokens.Add(spent.Tokens)
		m.calls.Add(spent.Calls)
	}
}

// Item returns the address of an item of the map at a.
func (a Address) Item(index int) Address { return a.lane(strconv.Itoa(index)) }

// A packedBatch is in the histories of running workflows: only ever add to it.
type packedBatch struct {
	At          Address          `json:"at"`
	Task        schemas.Pos      `json:"task"`
	Tasks       map[string]Value `json:"tasks,omitempty"`
	Vars        Value            `json:"vars"`
	BodyVars    Value            `json:"body_vars"`
	Instruction string           `json:"instruction,omitempty"`
	Features    *Features        `json:"features"`
	Meters      []packedMeter    `json:"meters,omitempty"` // the innermost first
}

type packedMeter struct {
	Budget Spending `json:"budget"`
	Used   Spending `json:"used"`
}

// MarshalJSON implements [json.Marshaler]. It leaves out the outputs that the
// body does not read, since one of them is often the whole list.
func (b *Batch) MarshalJSON() ([]byte, error) {
	s := b.step
	packed := packedBatch{
		At: s.at, Task: s.task.Pos, Tasks: map[string]Value{}, Vars: Value{s.scope.Vars}, BodyVars: Value{b.vars},
		Instruction: s.instruction, Features: s.features,
	}
	for name, value := range s.scope.Tasks {
		if s.task.Body.MayRead(name) {
			packed.Tasks[name] = Value{value}
		}
	}
	for m := s.meter; m != nil; m = m.outer {
		packed.Meters = append(packed.Meters, packedMeter{Spending{int64(m.budget.Tokens), int64(m.budget.ToolCalls)}, m.spending()})
	}
	return json.Marshal(packed)
}

// OpenBatch reads the JSON of a batch, given the graph that its run started from.
func OpenBatch(root *chains.Graph, data []byte) (*Batch, error) {
	packed := packedBatch{Features: &Features{}}
	if err := json.Unmarshal(data, &packed); err != nil {
		return nil, err
	}
	graph, task := findMap(root, root.Tasks, packed.Task, map[*chains.Graph]bool{})
	if task == nil {
		return nil, fmt.Errorf("the chain has no map at %s", packed.Task)
	}
	f := newFrame(graph, packed.At.Parent(), nil)
	f.features, f.instruction = packed.Features, packed.Instruction
	f.scope.Vars, _ = packed.Vars.Data.(map[string]any)
	for name, value := range packed.Tasks {
		f.scope.Tasks[name] = value.Data
	}
	link := &f.meter
	for _, m := range packed.Meters {
		*link = &meter{budget: chains.Budget{Tokens: int(m.Budget.Tokens), ToolCalls: int(m.Budget.Calls)}}
		(*link).tokens.Store(m.Used.Tokens)
		(*link).calls.Store(m.Used.Calls)
		link = &(*link).outer
	}
	vars, _ := packed.BodyVars.Data.(map[string]any)
	return &Batch{&step{frame: f, task: task, at: packed.At}, vars}, nil
}

// findMap looks through tasks, and the bodies of those that are sub-chains, for the map at a place.
func findMap(graph *chains.Graph, tasks []*chains.Task, pos schemas.Pos, searched map[*chains.Graph]bool) (in *chains.Graph, found *chains.Task) {
	for _, task := range tasks {
		switch {
		case task.Handler == chains.Map && task.Pos == pos:
			return graph, task
		case task.Handler != chains.Chain || searched[task.Body.Chain]:
		case task.Body.Chain != nil:
			searched[task.Body.Chain] = true
			in, found = findMap(task.Body.Chain, task.Body.Chain.Tasks, pos, searched)
		default:
			in, found = findMap(graph, task.Body.Tasks, pos, searched)
		}
		if found != nil {
			break
		}
	}
	return in, found
}

// runBatch is [step.fork] for a [BatchHost].
func (s *step) runBatch(host BatchHost, items []any) ([]any, error) {
	vars, err := s.openLanes(len(items))
	if err != nil {
		return nil, err
	}
	return host.RunBatch(&Batch{s, vars}, items)
}
