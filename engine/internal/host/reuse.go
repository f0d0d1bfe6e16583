package host

import (
	"cmp"
	"sync"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/policies"
)

// Counts are those of a pass's effects.
type Counts struct{ Replies, Calls, Answers int }

// A Reuse is a pass that goes on from earlier work: the run's own, and that of a [Stock].
type Reuse struct {
	// Stock is nil for a run that has no others in its line.
	Stock *Stock
	// AfterBudget says that only a spent budget had stopped the run, so no reply or result is to blame.
	AfterBudget bool
	// Reused and Fresh may be read once the pass has ended.
	Reused, Fresh Counts

	mu sync.Mutex
	// taking holds the calls whose verdict is a reused one, until they have their result.
	taking sync.Map
}

// Around takes the host that [Run.Host] gave.
func (r *Reuse) Around(lane engine.Host) engine.Host {
	local, _ := lane.(*localLane)
	return reusingLane{local, r}
}

func (r *Reuse) count(n *int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*n++
}

// A reusingLane looks in the stock for what the run's own record lacks, before it lets the lane act.
type reusingLane struct {
	*localLane
	*Reuse
}

// mayTake is false for a failure that is tried again, since the stock is where it may have come from.
func (l reusingLane) mayTake(at engine.Address) bool {
	return l.Stock != nil && (l.AfterBudget || !l.Past.retried[at]) && l.stopped() == nil
}

func (l reusingLane) Within(at engine.Address, limit time.Duration, step func(engine.Host) error) error {
	return l.localLane.Within(at, limit, func(inner engine.Host) error { return step(l.Around(inner)) })
}

func (l reusingLane) Fork(at engine.Address, lanes, limit int, run func(engine.Host, int) error) error {
	return l.localLane.Fork(at, lanes, limit, func(inner engine.Host, i int) error { return run(l.Around(inner), i) })
}

func (l reusingLane) Emit(e engine.Event) error {
	if lane, starts := e.(engine.LaneStarted); starts && l.Stock != nil {
		stored, _ := l.Log.asStored(lane).(engine.LaneStarted)
		l.Stock.noteLane(stored)
	}
	return l.localLane.Emit(e)
}

// Begin gives a step the time and the seed that it had, so that its prompt stays the same, and today's settings.
func (l reusingLane) Begin(at engine.Address, need chains.Needs) (engine.Setting, error) {
	if need&chains.NeedClock == 0 || !l.mayTake(at) || l.Past.holds(journal.Began{Place: engine.Place{At: at}}) {
		return l.localLane.Begin(at, need)
	}
	began, found := l.Stock.clock(at)
	if !found {
		return l.localLane.Begin(at, need)
	}
	current, err := l.currentSetting(need &^ chains.NeedClock)
	if err != nil {
		return engine.Setting{}, cmp.Or(l.stopped(), err)
	}
	began.Setting = current.digest
	return timed(current.Setting, l.Started, began), l.Log.Add(began)
}

func (l reusingLane) Generate(at engine.Address, req engine.Generation) (llm.Reply, error) {
	own, replied := l.Past.find(at, engine.Replied{}.Type())
	replied = replied && !own.interrupted
	if !replied && l.mayTake(at) && !l.Past.holds(journal.GenerateFailed{Place: engine.Place{At: at}}) {
		if reply, found := l.stockedReply(at, req.Request); found {
			return reply, l.takeOver(at, req, reply)
		}
		if err := l.Stock.Err(); err != nil {
			return llm.Reply{}, err
		}
	}
	reply, err := l.localLane.Generate(at, req)
	switch {
	case err != nil:
		return reply, err
	case replied:
		l.count(&l.Reused.Replies)
	default:
		l.count(&l.Fresh.Replies)
	}
	if l.Stock != nil {
		l.noteReply(at, req.Request, reply)
	}
	return reply, nil
}

// noteReply tells the stock of a reply that it did not give in this pass.
func (l reusingLane) noteReply(at engine.Address, req llm.Request, reply llm.Reply) {
	if !reply.Reused {
		l.Stock.noteDifference(at)
	} else if request, err := req.Digest(); err == nil {
		l.Stock.takeReply(at, request, []string{reply.Model})
	}
}

// stockedReply leaves any error for the request itself to meet.
func (l reusingLane) stockedReply(at engine.Address, req llm.Request) (llm.Reply, bool) {
	request, err := req.Digest()
	if err != nil || !l.Stock.hasReply(request) {
		return llm.Reply{}, false
	}
	reply, found := l.Stock.takeReply(at, request, l.Effects.ModelsFor(l.ctx, req))
	reply.Reused = true
	return reply, found
}

func (l reusingLane) takeOver(at engine.Address, req engine.Generation, reply llm.Reply) error {
	shown := stream{log: l.Log, place: engine.Place{At: at}, show: req.Show}
	shown.take(llm.Delta{Thought: reply.Message.Thinking})
	shown.take(llm.Delta{Text: reply.Message.Content})
	l.count(&l.Reused.Replies)
	return l.Log.record(req.Replied(at, reply, 0), requestFingerprint(req))
}

func (l reusingLane) Decide(at engine.Address, call engine.Invocation) (verdict engine.Verdict, err error) {
	// A further attempt is at a call that this run has started, and the gate asks about that.
	if l.Stock == nil || at != at.Step() || l.Effects.OnlyReads(call.Call) || l.isolated && actsInFolder(call.Call) {
		return l.localLane.Decide(at, call)
	}
	if l.mayTake(at) && call.Spent == nil && !l.Past.holds(engine.CallDecided{Place: engine.Place{At: at}}) {
		verdict, err = l.decideByStock(at, call)
	} else {
		verdict, err = l.localLane.Decide(at, call)
		l.Stock.noteCall(at, inDir(call.Call, l.dir), verdict.Reused)
	}
	if verdict.Reused {
		l.taking.Store(at, true)
	}
	return verdict, err
}

func (l reusingLane) decideByStock(at engine.Address, call engine.Invocation) (engine.Verdict, error) {
	reused, repeats := l.Stock.judge(at, inDir(call.Call, l.dir))
	if err := l.Stock.Err(); err != nil {
		return engine.Verdict{}, err
	}
	var verdict engine.Verdict
	if reused != nil { // nothing will run, so there is nothing to approve
		verdict = engine.Verdict{Call: reused.Call, Action: reused.Action, Decision: policies.Decision{Action: policies.Allow}, Reused: true}
		if err := l.warnOfDoubt(at); err != nil {
			return engine.Verdict{}, err
		}
	} else {
		var err error
		verdict, err = l.Effects.Decide(l.ctx, Card(l.Log.Run, at), call.Call)
		if err := cmp.Or(storageFailed(err), l.stopped()); err != nil {
			return engine.Verdict{}, err
		}
		if repeats != "" {
			verdict.Repeats, verdict.Always = repeats, nil
		}
	}
	return verdict, l.Log.record(call.Decided(at, verdict), callFingerprint(call))
}

func (l reusingLane) warnOfDoubt(call engine.Address) error {
	doubt := l.Stock.doubtAbout(call)
	if doubt == "" {
		return nil
	}
	l.Run.mu.Lock()
	defer l.Run.mu.Unlock()
	return l.Log.NoticeOnce(doubt)
}

func (l reusingLane) Call(at engine.Address, call engine.Invocation) (engine.CallResult, error) {
	_, taking := l.taking.LoadAndDelete(at)
	onRecord := isFinal(outcome[engine.CallEnded](l.Past, at))
	if taking && !onRecord {
		result, found := l.Stock.resultOf(at)
		if !found { // the run that it was to come from has been deleted since the verdict
			return result, cmp.Or(l.Stock.Err(), l.Emit(call.Ended(at, engine.Interrupted.Result())), engine.ErrOutcomeUnknown)
		}
		l.noteChange(at, call, result)
		return result, l.takeOverCall(at, call, result)
	}
	if !onRecord && l.mayTake(at) && l.Effects.IsReadOnly(call.Call) {
		if result, found := l.readAsItWas(at, call); found {
			return result, l.takeOverCall(at, call, result)
		}
	}
	result, err := l.localLane.Call(at, call)
	switch {
	case err != nil:
		return result, err
	case onRecord:
		l.count(&l.Reused.Calls)
	default:
		l.count(&l.Fresh.Calls)
	}
	if l.Stock != nil {
		l.Stock.noteResult(at, result)
		l.noteChange(at, call, result)
	}
	return result, nil
}

func (l reusingLane) noteChange(at engine.Address, call engine.Invocation, result engine.CallResult) {
	if !call.Configured && !l.Effects.OnlyReads(call.Call) {
		l.Stock.noteChange(at, result)
	}
}

// readAsItWas gives what an earlier run read of a file that only its own later write has changed since.
// Any other read is made again. This one would see the write before its time, and all that follows would differ.
func (l reusingLane) readAsItWas(at engine.Address, call engine.Invocation) (engine.CallResult, bool) {
	was, left, found := l.Stock.readBeforeWrite(at, call)
	if !found {
		return was, false
	}
	now, err := l.Effects.Call(l.ctx, Card(l.Log.Run, at), call, func(string) {})
	return was, err == nil && now.Saw != nil && now.Saw.Digest == left
}

func (l reusingLane) takeOverCall(at engine.Address, call engine.Invocation, result engine.CallResult) error {
	l.count(&l.Reused.Calls)
	return cmp.Or(l.Emit(engine.CallStarted{Place: engine.Place{At: at}}), l.Emit(call.Ended(at, result)))
}

func (l reusingLane) Ask(at engine.Address, q engine.Question) (engine.Answer, error) {
	place := engine.Place{At: at}
	switch {
	case q.Kind != engine.Inquiry:
	case l.Past.holds(engine.Answered{Place: place}):
		l.count(&l.Reused.Answers)
	case l.mayTake(at) && !l.Past.holds(engine.Asked{Place: place}):
		if answer, found := l.Stock.answer(at, q); found {
			l.count(&l.Reused.Answers)
			return answer, cmp.Or(l.Log.Add(engine.Asked{Place: place, Question: q}), l.Log.Add(engine.Answered{Place: place, Answer: answer}))
		}
	}
	return l.localLane.Ask(at, q)
}

// asStored gives an event without the secrets that the journal would not get.
func (l *Log) asStored(e engine.Event) engine.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	stored, _ := l.Vault.Withhold(e)
	return stored
}
