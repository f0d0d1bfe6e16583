package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// A Source is an earlier run, as it is read into a [Stock]. The journal does not hold requests,
// so it is read twice: [Source.Take] sees its records, and then its chain is run again against them.
type Source struct {
	// RetryFailed says that the run's failed items are to get another try.
	RetryFailed bool
	// Mended reports whether a task that failed has been edited since.
	Mended func(task string) bool

	onlyReads func(tools.Call) bool
	past      *Past
	runFailed bool

	decided   map[engine.Address]*change // the calls that may change something, until they start
	changes   map[engine.Address]*change
	written   map[string]lastWrite // by path
	replies   []stockedReply
	questions map[engine.Address]digest
	waits     map[engine.Address]bool
	// explained marks the failed lanes whose failure has a cause other than the replies of their finished steps.
	explained map[engine.Address]bool
	isolated  isolatedBodies
}

type digest = [sha256.Size]byte

// A lastWrite says how a run left a file, and when.
type lastWrite struct {
	digest   string
	position journal.Position
}

// NewSource returns a Source that is yet to see its run's records.
func NewSource(onlyReads func(tools.Call) bool) *Source {
	return &Source{
		onlyReads: onlyReads, decided: map[engine.Address]*change{}, changes: map[engine.Address]*change{},
		written: map[string]lastWrite{}, questions: map[engine.Address]digest{}, explained: map[engine.Address]bool{},
		waits: map[engine.Address]bool{}, isolated: isolatedBodies{},
	}
}

// Take notes the calls that may have changed something. They are thus known even if a replay does not come to them.
func (s *Source) Take(r journal.Stored) {
	switch e := r.Event.(type) {
	case journal.FolderEntered:
		s.isolated.note(e)
	case engine.CallDecided:
		if !s.onlyReads(e.Call) && (!actsInFolder(e.Call) || s.isolated.outermostAround(e.At) == "") {
			s.decided[e.At] = &change{source: s, at: e.At, tool: toolOf(e.Call), repeated: e.Repeats != ""}
		}
	case engine.CallStarted:
		if c := s.decided[e.At]; c != nil {
			s.changes[e.At.Step()] = c
			delete(s.decided, e.At)
		}
	case engine.CallEnded:
		c := s.changes[e.At.Step()]
		if c == nil {
			return
		}
		c.failed = hasFailed(e.CallResult)
		if e.Saw != nil {
			s.written[e.Saw.Path] = lastWrite{e.Saw.Digest, r.Position}
		}
	case engine.RunEnded:
		s.runFailed = e.Outcome == engine.Failed
	}
}

// Replay has the run's chain make its requests again. How the chain ends does not matter.
func (s *Source) Replay(past *Past, started time.Time, run func(engine.Host)) error {
	s.past = past
	run(indexer{Host: past.Replayer(started, s.observe), source: s})
	past.started.event = nil // the input may be large
	for i, reply := range s.replies {
		s.replies[i].void = reply.void || s.RetryFailed && s.isToBlame(reply.at)
	}
	s.decided, s.explained = nil, nil
	return past.Err()
}

func (s *Source) observe(event engine.Event) (goOn bool) {
	switch e := event.(type) {
	case engine.LaneEnded:
		if e.Outcome == engine.Failed {
			s.explain(e.At.Parent())
		}
	case engine.StepEnded:
		if e.Outcome == engine.Failed && s.Mended(e.Task) {
			s.explain(e.At)
		}
	}
	return true
}

func (s *Source) explain(failure engine.Address) {
	for at := range failure.Outward() {
		if isLane(at) {
			s.explained[at] = true
		}
	}
}

// noteEffect takes an effect whose step failed for the cause of its lane's failure.
func (s *Source) noteEffect(at engine.Address) {
	if s.RetryFailed && s.past.stepFailed(at) {
		s.explain(at)
	}
}

// isToBlame reports whether a reply may be why an item failed. It is if its own step failed.
// If the item failed only in computing, as when a reply does not parse, any of its replies may be.
func (s *Source) isToBlame(reply engine.Address) bool {
	for at := range reply.Outward() {
		if s.past.laneFailed(at) {
			return !s.explained[at] || s.past.stepFailed(reply)
		}
	}
	return false
}

func (s *Source) isInRetriedItem(at engine.Address) bool {
	return s.RetryFailed && s.past.laneFailed(laneAround(at))
}

// An indexer is a replayer that notes what each effect was asked.
type indexer struct {
	engine.Host
	source *Source
	dir    string
}

var _ engine.WaitHost = indexer{}

func (x indexer) Generate(at engine.Address, req engine.Generation) (llm.Reply, error) {
	s := x.source
	s.noteEffect(at)
	reply, err := x.Host.Generate(at, req)
	request, digestErr := req.Digest()
	if digestErr != nil {
		return reply, err
	}
	stocked := stockedReply{request: request, lanes: lanesOf(at), at: at, source: s, model: reply.Model, void: err != nil}
	// A replay that has left the record's track must not file a reply under a request that it does not answer.
	if replied, recorded, found := recalled[engine.Replied](s.past, at); found {
		stocked.void = stocked.void || s.past.check(replied, recorded, requestFingerprint(req)) != nil
	}
	s.replies = append(s.replies, stocked)
	return reply, err
}

func (x indexer) Decide(at engine.Address, call engine.Invocation) (engine.Verdict, error) {
	x.source.noteEffect(at)
	if c := x.source.changes[at]; c != nil {
		decided, recorded, _ := recalled[engine.CallDecided](x.source.past, c.at)
		if x.source.past.check(decided, recorded, callFingerprint(call)) == nil {
			c.call = digestOfCall(inDir(call.Call, x.dir))
		}
		c.ofHook = call.Configured
	}
	return x.Host.Decide(at, call)
}

func (x indexer) Ask(at engine.Address, q engine.Question) (engine.Answer, error) {
	x.source.noteEffect(at)
	if q.Kind == engine.Inquiry {
		x.source.questions[at] = digestOfQuestion(q)
	}
	return x.Host.Ask(at, q)
}

func (x indexer) Wait(at engine.Address, _ engine.Pause) error {
	x.source.waits[at.Step()] = true
	return x.Stopped(at)
}

func (x indexer) Within(at engine.Address, limit time.Duration, step func(engine.Host) error) error {
	return x.Host.Within(at, limit, func(engine.Host) error { return step(x) })
}

func (x indexer) Fork(at engine.Address, lanes, limit int, run func(engine.Host, int) error) error {
	return x.Host.Fork(at, lanes, limit, func(_ engine.Host, i int) error { return run(x, i) })
}

func digestOfQuestion(q engine.Question) digest {
	text, _ := json.Marshal(q) // it has been stored, or will fail to be
	return sha256.Sum256(text)
}

func isLane(at engine.Address) bool {
	_, is := at.LaneName()
	return is
}

// laneAround gives the innermost lane that an address lies in, or else the run.
func laneAround(inner engine.Address) engine.Address {
	for at := range inner.Outward() {
		if isLane(at) {
			return at
		}
	}
	return ""
}

func (p *Past) laneFailed(at engine.Address) bool {
	return outcome[engine.LaneEnded](p, at) == engine.Failed
}

// stepFailed reports whether the step that an effect belongs to failed.
func (p *Past) stepFailed(effect engine.Address) bool {
	var ended engine.Outcome
	for at := range effect.Outward() {
		ended = cmp.Or(ended, outcome[engine.StepEnded](p, at))
	}
	return ended == engine.Failed
}
