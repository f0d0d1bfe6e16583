package host

import (
	"bytes"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

// A Stock is the work of earlier runs that a new run may take over: replies, changes, answers,
// clocks and seeds. Like a [Past] it holds where these are, and reads one when it is wanted.
//
// What the new run takes it records as its own, so it can be shown and resumed by itself.
// A Stock is filled before the run starts, and is then safe for concurrent use.
type Stock struct {
	// Incomplete says that a run which belongs here has been deleted, so any call may be a repeat.
	Incomplete bool

	sources []*Source // newest first

	mu      sync.Mutex
	replies replyShelf
	changes changeShelf
	// changed holds all the new run's changes, and replaced those that an older run made with other arguments.
	changed, replaced changeOrder
	// differs marks the places in which the new run has got a fresh reply or another result, and the run itself as "".
	differs map[engine.Address]bool
	// reordered marks the maps in which an item stands where another stood.
	reordered map[engine.Address]bool
}

// NewStock takes sources that have been replayed, newest first.
func NewStock(sources []*Source) *Stock {
	s := &Stock{sources: sources, changed: changeOrder{}, replaced: changeOrder{}, differs: map[engine.Address]bool{}, reordered: map[engine.Address]bool{}}
	s.replies.fill(sources)
	s.changes.fill(sources)
	return s
}

// Err is the error of the first read that failed.
func (s *Stock) Err() error {
	for _, source := range s.sources {
		if err := source.past.Err(); err != nil {
			return storageFailed(err)
		}
	}
	return nil
}

// clock gives the time and the seed that the step at an address had. A wait that gets its old time
// is over at once, so one that may be pacing fresh work gets none.
func (s *Stock) clock(at engine.Address) (journal.Began, bool) {
	for _, source := range s.sources {
		if began, _, _ := recalled[journal.Began](source.past, at); !began.Now.IsZero() {
			return began, !source.waits[at] || !source.isInRetriedItem(at) && !s.followsDifference(at)
		}
	}
	return journal.Began{}, false
}

func (s *Stock) followsDifference(at engine.Address) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.differs[laneAround(at)] || s.changed.newestBefore(at) == thisRun
}

func (s *Stock) noteLane(lane engine.LaneStarted) {
	for _, source := range s.sources {
		if was, _, found := recalled[engine.LaneStarted](source.past, lane.At); found && was.Label != lane.Label {
			s.mu.Lock()
			s.reordered[lane.At.Parent()] = true
			s.mu.Unlock()
		}
	}
}

// noteResult takes the result of a call that the stock did not give.
func (s *Stock) noteResult(at engine.Address, result engine.CallResult) {
	for _, source := range s.sources {
		if len(source.questions) == 0 && len(source.waits) == 0 {
			continue
		}
		if was, _, found := recalled[engine.CallEnded](source.past, at); !found || was.Text != result.Text {
			s.noteDifference(at)
		}
	}
}

func (s *Stock) noteDifference(effect engine.Address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.differs[""] = true
	for at := range effect.Outward() {
		if isLane(at) {
			s.differs[at] = true
		}
	}
}

// answer gives what the person said to the same question at the same place. A question need not
// quote what it is about, so one that follows a difference, or may be about another item, is put again.
func (s *Stock) answer(at engine.Address, q engine.Question) (engine.Answer, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.differs[laneAround(at)] || s.isReordered(at) {
		return engine.Answer{}, false
	}
	for _, source := range s.sources {
		answered, _, found := recalled[engine.Answered](source.past, at)
		if found && source.questions[at] == digestOfQuestion(q) {
			return answered.Answer, answered.Approved
		}
	}
	return engine.Answer{}, false
}

func (s *Stock) isReordered(inner engine.Address) bool {
	for at := range inner.Outward() {
		if s.reordered[at] {
			return true
		}
	}
	return false
}

// readBeforeWrite gives the result of a read whose file the same run went on to write, and the digest that it left the file with.
func (s *Stock) readBeforeWrite(at engine.Address, call engine.Invocation) (_ engine.CallResult, left string, found bool) {
	for _, source := range s.sources {
		write, written := source.written[call.Action.Path]
		if !written {
			continue
		}
		read, _ := source.past.find(at, engine.CallEnded{}.Type())
		decided, _, _ := recalled[engine.CallDecided](source.past, at)
		same := toolOf(decided.Call) == toolOf(call.Call) && bytes.Equal(decided.Call.Args, call.Args)
		if same && isFinal(read.outcome) && read.position.Before(write.position) {
			ended, _, found := recalled[engine.CallEnded](source.past, at)
			return ended.CallResult, write.digest, found
		}
	}
	return engine.CallResult{}, "", false
}
