package temporal

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/worker"
	"github.com/catena/catena/policies"
)

// A stock is the effects of an earlier try that a second one need not make again.
// The second try's values may differ from the first failed item on, so an effect
// is found by its request, and an address only chooses among equal requests.
type stock struct {
	// Effects are by the digest of their request. Each is used once.
	Effects map[string][]keptEffect `json:"effects,omitempty"`
	// Acted holds the addresses of the calls that may have changed something.
	Acted map[engine.Address]bool `json:"acted,omitempty"`
	// Redone are the lanes that failed, whose calls are not repeats of their neighbours'.
	Redone map[engine.Address]bool `json:"redone,omitempty"`
	// Doubt says that any call may be a repeat, since the earlier ones are not known.
	Doubt bool `json:"doubt,omitempty"`
}

type keptEffect struct {
	At engine.Address `json:"at"`
	// Fact is nil for a call that may have acted and left no result.
	Fact   json.RawMessage `json:"fact,omitempty"`
	Ruling json.RawMessage `json:"ruling,omitempty"`
}

func digest(parts ...any) string {
	sum := sha256.Sum256(encode(parts))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}

// noteRequest gives the digest of what the effect of a key asks for, and works it out only once.
func (r *record) noteRequest(key string, request ...any) string {
	if r.Requests[key] == "" {
		setIn(&r.Requests, key, digest(request...))
	}
	return r.Requests[key]
}

func setIn[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// take removes an effect of this request: the one at the address, or if anywhere is set, any.
func (s *stock) take(request string, at engine.Address, anywhere bool) (kept keptEffect, found bool) {
	candidates := s.Effects[request]
	i := slices.IndexFunc(candidates, func(e keptEffect) bool { return e.At == at.Step() && e.Fact != nil })
	if i < 0 && anywhere {
		i = slices.IndexFunc(candidates, func(e keptEffect) bool { return e.Fact != nil })
	}
	if i < 0 {
		return kept, false
	}
	kept = candidates[i]
	s.Effects[request] = slices.Delete(candidates, i, i+1)
	return kept, true
}

// inherit puts the earlier try's reply, answer or time on record, if it has one for this request.
func (l *workflowLane) inherit(kind string, at engine.Address, request ...any) {
	key := key(kind, at)
	digest := l.record.noteRequest(key, kind, request)
	if l.record.Facts[key] != nil {
		return
	}
	if kept, found := l.record.Earlier.take(digest, at, kind == replyFact); found {
		l.record.Facts[key] = kept.Fact
		if kind == replyFact {
			l.record.Facts[key] = asReused(kept.Fact)
			l.Reused.Replies++
		}
	}
}

// inheritCall is [workflowLane.inherit] for a call. Nobody is asked about one that will not run.
func (l *workflowLane) inheritCall(at engine.Address, call engine.Invocation) {
	digest := l.record.noteRequest(key(resultFact, at), call.Name(), string(call.Args))
	if l.record.Facts[key(rulingFact, at)] != nil || l.record.Diverged {
		return
	}
	if kept, found := l.record.Earlier.take(digest, at, false); found {
		var ruling outcome[worker.Ruling]
		must(json.Unmarshal(kept.Ruling, &ruling))
		ruling.Value.Decision.Action, ruling.Value.Reused = policies.Allow, true
		l.record.Facts[key(rulingFact, at)], l.record.Facts[key(resultFact, at)] = encode(ruling), kept.Fact
		l.Reused.Calls++
		if followsFreshWork := l.record.Changed || len(l.paged) > 0; followsFreshWork && !ruling.Value.Repeatable && !at.InLane() {
			text := fmt.Sprintf("%.200s was not run again, though work before it was. Its result is the earlier try's.", ruling.Value.Action.Title)
			l.show(l.record, engine.Noticed{Place: engine.Place{At: at}, Text: text})
		}
	}
}

// mayRepeat reports whether a call that is about to change something may have been made by the earlier try.
func (r *record) mayRepeat(at engine.Address) bool {
	if r.Earlier.Doubt || r.Earlier.Acted[at.Step()] {
		return true
	}
	isRedone := slices.ContainsFunc(slices.Collect(at.Outward()), func(lane engine.Address) bool { return r.Earlier.Redone[lane] })
	return !isRedone && len(r.Earlier.Effects[r.Requests[key(resultFact, at)]]) > 0
}

// forgetClock keeps a wait's time from a second try, where the wait may be pacing fresh work.
func (r *record) forgetClock(at engine.Address) { delete(r.Requests, key(clockFact, at)) }

// failures are where the latest pass over a record failed. Each pass finds them anew.
type failures struct {
	steps []engine.Address
	// causes gives, for each lane that failed, the innermost step that it failed at.
	causes map[engine.Address]engine.Address
}

// laneFailed takes "" for the run.
func (f *failures) laneFailed(lane engine.Address) {
	cause := lane
	for _, step := range slices.Backward(f.steps) { // a step ends after those inside it
		if cause.Contains(step) {
			cause = step
		}
	}
	if lane == "" { // what the run did before is not done again
		lane = cause
	}
	if lane != "" {
		setIn(&f.causes, lane, cause)
	}
}

// around gives the cause of the innermost failed lane that an address lies in.
func (f *failures) around(at engine.Address) (cause engine.Address, found bool) {
	for lane := range at.Outward() {
		if cause, found := f.causes[lane]; found {
			return cause, true
		}
	}
	return "", false
}

// salvage gives what a second try may use of a record.
//
// In a lane that failed, whatever went wrong is made again, and so is the step that it
// failed at. If that step only computed, the fault lies in what it was given, so all the
// lane's replies and reads are made again. A call that changed something never is.
func (x *execution) salvage(r *record) (s stock) {
	keys := slices.Sorted(maps.Keys(r.Requests))
	hasEffects := map[engine.Address]bool{}
	for _, key := range keys {
		kind, at := splitKey(key)
		for step := range at.Outward() {
			hasEffects[step] = hasEffects[step] || kind != clockFact
		}
	}
	for _, key := range keys {
		kind, at := splitKey(key)
		e := x.effectAt(r, kind, at)
		cause, failed := r.failures.around(at)
		suspect := failed && (cause.Contains(at) || !hasEffects[cause] && kind != answerFact)
		again := failed && e.wentWrong || suspect && !e.acts
		if e.unknown || e.Fact != nil && !again {
			s.add(r.Requests[key], e.keptEffect, e.acts)
		}
	}
	for lane := range r.failures.causes {
		setIn(&s.Redone, lane, true)
	}
	s.carryOver(r)
	return s
}

// carryOver adds what this try inherited and never came to.
func (s *stock) carryOver(r *record) {
	s.Doubt = r.Earlier.Doubt
	for _, request := range slices.Sorted(maps.Keys(r.Earlier.Effects)) {
		for _, e := range r.Earlier.Effects[request] {
			s.add(request, e, r.Earlier.Acted[e.At])
		}
	}
}

func (s *stock) add(request string, e keptEffect, acts bool) {
	setIn(&s.Effects, request, append(s.Effects[request], e))
	if acts {
		setIn(&s.Acted, e.At, true)
	}
}

func splitKey(key string) (kind string, at engine.Address) {
	kind, rest, _ := strings.Cut(key, " ")
	return kind, engine.Address(rest)
}

// A pastEffect has no Fact if it never came to an end that could be used again.
type pastEffect struct {
	keptEffect
	acts, wentWrong bool
	// unknown marks a call that may have acted and left no result.
	unknown bool
}

func (x *execution) effectAt(r *record, kind string, at engine.Address) pastEffect {
	e := pastEffect{keptEffect: keptEffect{At: at.Step(), Fact: r.Facts[key(kind, at)]}}
	switch kind {
	case answerFact:
		if i, asked := recalled[int](r, key(questionFact, at)); asked && x.Questions[i].Answer != nil {
			e.Fact = encode(x.Questions[i].Answer)
		}
	case clockFact:
		e.wentWrong = r.Facts[key(waitFact, at)] != nil // so a failed lane waits anew
	case replyFact:
		o, _ := recalled[outcome[json.RawMessage]](r, key(kind, at))
		if e.wentWrong = o.Error != ""; o.Lost || o.TimedOut || o.NoAccess {
			e.Fact = nil
		}
	case resultFact:
		ruling, _ := recalled[outcome[worker.Ruling]](r, key(rulingFact, at))
		o, ended := recalled[outcome[engine.CallResult]](r, key(kind, at))
		ran, isCommand := o.Value.Command()
		e.Ruling, e.acts = r.Facts[key(rulingFact, at)], !ruling.Value.Repeatable
		e.wentWrong = o.Value.Outcome != engine.Done || isCommand && !ran.Success
		if !ended || o.Lost || o.TimedOut || o.Value.Outcome == engine.Cancelled {
			started := r.Facts[keyOf(engine.CallStarted{Place: engine.Place{At: at}})] != nil
			e.Fact, e.unknown = nil, e.acts && started
		}
	}
	return e
}

// movedTo gives the stock of an item for that item at another place in its list.
func (s stock) movedTo(from, to engine.Address) (moved stock) {
	move := func(at engine.Address) engine.Address { return to + at[len(from):] }
	for request, effects := range s.Effects {
		for _, e := range effects {
			acts := s.Acted[e.At]
			e.At = move(e.At)
			moved.add(request, e, acts)
		}
	}
	for lane := range s.Redone {
		setIn(&moved.Redone, move(lane), true)
	}
	moved.Doubt = s.Doubt
	return moved
}
