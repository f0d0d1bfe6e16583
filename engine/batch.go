package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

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
	step  *step
	vars  map[string]any
	tally *tally
}

// Spending is what counts against budgets.
type Spending struct {
	Tokens int64 `json:"tokens,omitempty"`
	Calls  int64 `json:"calls,omitempty"`
	// NanoUSD is in billionths of a dollar.
	NanoUSD int64 `json:"nano_usd,omitempty"`
}

func (s Spending) plus(other Spending) Spending {
	return Spending{s.Tokens + other.Tokens, s.Calls + other.Calls, s.NanoUSD + other.NanoUSD}
}

// At is the map's address.
func (b *Batch) At() Address { return b.step.at }

// Concurrency is how many items the chain runs at once.
func (b *Batch) Concurrency() int { return b.step.task.Concurrency }

// Run runs the body on one item, at the address that the item has in the whole list.
func (b *Batch) Run(host Host, index int, item any) (output any, account Account, err error) {
	s, f := *b.step, *b.step.frame
	s.frame, s.host, f.meter = &f, host, &meter{outer: f.meter}
	output, account, err = s.settleLane(host, s.itemLane(index, item), b.vars, b.tally)
	account.Spending = f.meter.spending()
	return output, account, explained(err) // only its text reaches the run
}

// Count takes in items that have run in another process. The error says that too many have failed.
func (b *Batch) Count(account Account) error {
	b.step.meter.add(account.Spending)
	return b.tally.add(account, nil)
}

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
	// Items counts the whole list, and Failed those that had failed when this was packed.
	Items       int  `json:"items,omitempty"`
	Failed      int  `json:"failed,omitempty"`
	ReadsStatus bool `json:"reads_status,omitempty"`
	ModelSpoke  bool `json:"model_spoke,omitempty"`
	// URLs are the given ones among all that the items can read.
	URLs []string `json:"urls,omitempty"`
}

type packedMeter struct {
	Budget   Spending `json:"budget"`
	Used     Spending `json:"used"`
	OfPolicy bool     `json:"of_policy,omitempty"`
	Chain    string   `json:"chain,omitempty"`
}

// Pack gives the JSON from which another process can run some of the items. It leaves
// out the outputs that the body does not read, since one of them is often the whole list.
func (b *Batch) Pack(items []any) ([]byte, error) {
	s := b.step
	packed := packedBatch{
		At: s.at, Task: s.task.Pos, Tasks: map[string]Value{}, Vars: Value{s.scope.Vars}, BodyVars: Value{b.vars},
		Instruction: s.instruction, Features: s.features,
		Items: b.tally.lanes, Failed: b.tally.account.Failed, ModelSpoke: s.urls.modelSpoke,
		ReadsStatus: s.callerReadsStatus != nil && s.callerReadsStatus(),
	}
	readable := []any{items, s.scope.Vars, b.vars}
	for name, value := range s.scope.Tasks {
		if s.task.Body.MayRead(name) {
			packed.Tasks[name] = Value{value}
			readable = append(readable, value)
		}
	}
	for url := range urlsIn(readable) {
		if s.urls.isGiven(url) {
			packed.URLs = append(packed.URLs, url)
		}
	}
	slices.Sort(packed.URLs)
	packed.URLs = slices.Compact(packed.URLs)
	for m := s.meter; m != nil; m = m.outer {
		packed.Meters = append(packed.Meters, packedMeter{m.limit, m.spending(), m.ofPolicy, m.chain})
	}
	return json.Marshal(packed)
}

// Surroundings gives all that an item's result can depend on beside the item, and whether its index is among that.
func (b *Batch) Surroundings() (values Value, index bool) {
	s := b.step
	read := map[string]any{}
	for name, value := range s.scope.Tasks {
		if s.task.Body.MayRead(name) {
			read[name] = value
		}
	}
	return Value{[]any{read, s.scope.Vars, b.vars, s.instruction}}, s.task.Body.ReadsIndex()
}

// OpenBatch reads the JSON of a batch, given the graph that its run started from.
func OpenBatch(root *chains.Graph, data []byte) (*Batch, error) {
	packed := packedBatch{Features: &Features{}}
	if err := json.Unmarshal(data, &packed); err != nil {
		return nil, err
	}
	task := mapAt(root, packed.Task)
	if task == nil {
		return nil, fmt.Errorf("the chain has no map at %s", packed.Task)
	}
	f := newFrame(task.Graph, packed.At.Parent(), nil)
	f.features, f.instruction = packed.Features, packed.Instruction
	f.scope.Vars, _ = packed.Vars.Data.(map[string]any)
	for name, value := range packed.Tasks {
		f.scope.Tasks[name] = value.Data
	}
	f.root = root
	link := &f.meter
	for _, m := range packed.Meters {
		*link = &meter{limit: m.Budget, chain: m.Chain, ofPolicy: m.OfPolicy}
		(*link).add(m.Used) // it has no outer one yet
		link = &(*link).outer
	}
	vars, _ := packed.BodyVars.Data.(map[string]any)
	f.callerReadsStatus = func() bool { return packed.ReadsStatus }
	f.urls.giveChain(root)
	for _, url := range packed.URLs {
		mark(&f.urls.given, url)
	}
	f.urls.modelSpoke = packed.ModelSpoke
	s := &step{frame: f, task: task, at: packed.At}
	t := s.newTally(cmp.Or(packed.Items, math.MaxInt32)) // format 1 has no count, and no max_failures
	t.account.Failed = packed.Failed
	return &Batch{s, vars, t}, nil
}

// mapAt gives nil if no map of the chain or its bodies is written at that place.
func mapAt(root *chains.Graph, pos schemas.Pos) *chains.Task {
	for task := range chains.Walk(root.Tasks...) {
		if task.Handler == chains.Map && task.Pos == pos {
			return task
		}
	}
	return nil
}

// runBatch is [step.fork] for a [BatchHost].
func (s *step) runBatch(host BatchHost, items []any) ([]any, error) {
	vars, err := s.openLanes(len(items))
	if err != nil {
		return nil, err
	}
	b := &Batch{s, vars, s.newTally(len(items))}
	outputs, err := host.RunBatch(b, items)
	s.urls.modelSpoke = s.urls.modelSpoke || s.task.Body.AsksModel()
	if err != nil {
		return nil, err
	}
	return outputs, s.closeTally(b.tally)
}
