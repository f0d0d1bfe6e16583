package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// MaxItems is the longest list that a map takes, unless its Host is a [BatchHost].
const MaxItems = 100_000

// A laneSpec describes one of the bodies that a step runs side by side.
type laneSpec struct {
	name  string // in the address
	label string // for people
	body  *chains.Body
	input any
	index int
}

func (s *step) parallel(input any) (result, error) {
	lanes := s.task.Lanes
	outputs, err := s.fork(len(lanes), len(lanes), func(i int) laneSpec {
		return laneSpec{lanes[i].Name, lanes[i].Name, lanes[i].Body, input, s.scope.Index}
	})
	if err != nil {
		return result{}, err
	}
	byName := make(map[string]any, len(lanes))
	for i, l := range lanes {
		byName[l.Name] = outputs[i]
	}
	return result{byName, executedTokens}, nil
}

func (s *step) mapItems() (result, error) {
	value, err := s.task.Over.Eval(&s.scope)
	if err != nil {
		return result{}, err
	}
	items, ok := value.([]any)
	batcher, batches := s.host.(BatchHost)
	var outputs []any
	switch {
	case !ok:
		return result{}, s.task.Over.Errorf("over gave %.80q, not a list: use lines(…) for text, or --input-type lines, jsonl, csv or json for a chain's input", chains.Text(value))
	case len(items) > MaxItems && !batches:
		return result{}, fmt.Errorf("over gave %d items, and the limit for a map is 100,000: split the batch, or run it with catena-cluster", len(items))
	// Another process could not find a chain that was loaded at need.
	case batches && s.agents == 0 && !s.serving && batcher.Batches(len(items)):
		outputs, err = s.runBatch(batcher, items)
	default:
		outputs, err = s.fork(len(items), s.task.Concurrency, func(i int) laneSpec { return s.itemLane(i, items[i]) })
	}
	if err != nil {
		return result{}, err
	}
	return result{outputs, executedTokens}, nil
}

func (s *step) itemLane(index int, item any) laneSpec {
	return laneSpec{strconv.Itoa(index), labelOf(item), s.task.Body, item, index}
}

// labelOf gives an object by the field that names it, if it has one.
func labelOf(item any) string {
	object, _ := asObject(item)
	for _, key := range [...]string{"name", "title", "file", "path", "id"} {
		if name := chains.Text(object[key]); name != "" {
			return fmt.Sprintf("%.60s", name)
		}
	}
	return fmt.Sprintf("%.60s", chains.Text(item))
}

// fork runs lanes and gives their outputs in order.
func (s *step) fork(count, limit int, describe func(int) laneSpec) ([]any, error) {
	vars, err := s.openLanes(count)
	if err != nil {
		return nil, err
	}
	outputs, t := make([]any, count), s.newTally(count)
	var ran atomic.Int64
	err = s.host.Fork(s.at, count, limit, func(host Host, i int) (err error) {
		ran.Add(1)
		outputs[i], _, err = s.settleLane(host, describe(i), vars, t)
		return err
	})
	s.urls.merge(&t.urls) // a failed lane's error may hold a model's words too
	switch {
	case err != nil:
		return outputs, err
	case int(ran.Load()) < count:
		// A replay runs only the lane that stopped the others, and alone its failure is not one too many.
		return outputs, t.tooMany(t.cause)
	}
	return outputs, s.closeTally(t)
}

// openLanes announces the lanes and gives their variables.
func (s *step) openLanes(count int) (map[string]any, error) {
	vars, err := s.bodyVars()
	if err != nil {
		return nil, err
	}
	forked := Forked{Place: Place{s.at}, Lanes: count}
	for _, lane := range s.task.Lanes {
		forked.Names = append(forked.Names, lane.Name)
	}
	return vars, s.host.Emit(forked)
}

// settleLane runs a lane, and makes an output of its failure if the task collects those.
func (s *step) settleLane(host Host, l laneSpec, vars map[string]any, t *tally) (any, Account, error) {
	urls := s.urls.inner()
	output, inner, err := s.runLane(host, l, vars, urls)
	t.learn(urls)
	if err == nil || isHalt(err) {
		account := Account{Inner: inner}
		return output, account, cmp.Or(err, t.add(account, nil))
	}
	cause := fmt.Errorf("lane %s: %w", l.name, err)
	if !s.task.Collect || errors.Is(err, llm.ErrNoAccess) && s.task.Handler == chains.Map {
		return output, Account{}, cause
	}
	account := Account{Failed: 1}
	return map[string]any{"error": s.collected(err)}, account, t.add(account, cause)
}

// stopsMap reports an error that every other item would meet too. It passes by the on_failure and
// on_error within a map, which would turn the whole batch into failures that cannot be resumed.
func (s *step) stopsMap(err error) bool {
	return errors.Is(err, llm.ErrNoAccess) && s.stopsMapWithoutAccess()
}

// stopsMapWithoutAccess is false for a task that falls back on another, which may have another model.
func (s *step) stopsMapWithoutAccess() bool {
	return s.inMap && (s.task.OnFailure == nil || !s.task.OnFailure.AsksModel())
}

func (s *step) runLane(host Host, l laneSpec, vars map[string]any, urls *provenance) (output any, inner Shortfalls, err error) {
	at := s.at.lane(l.name)
	if err := host.Emit(LaneStarted{Place{at}, l.label}); err != nil {
		return nil, nil, err
	}
	f, err := s.enter(at, l.body, l.input, vars)
	if err == nil {
		if l.body.Chain == nil {
			f.scope.Index = l.index
		}
		f.urls = urls
		// A parallel's lanes may ask different models, and it may be meant to do without one.
		f.inMap = s.task.Handler == chains.Map || s.inMap && !s.task.Collect
		output, err = s.runLaneBody(host, f, l)
	}
	if err == nil {
		inner, err = f.shortfalls, f.leftCalls()
	}
	err = failedAt(at, s.inItem(l, err))
	ended := LaneEnded{Place: Place{at}, Outcome: OutcomeOf(err), Input: l.input, Output: output}
	if ended.Outcome == Failed {
		ended.Error = explained(err).Error()
	}
	if emitErr := host.Emit(ended); emitErr != nil {
		err = emitErr
	}
	return output, inner, err
}
