package host

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// A change is a call of an earlier run that started, and whose tool may change something.
type change struct {
	source *Source
	at     engine.Address // of its last attempt
	tool   string
	call   digest // zero if the arguments are unknown
	ofHook bool
	// made is the run that made it, which is older than the source if that took it over.
	made generation
	// repeated says that a person let it run as a possible repeat, and failed that it did not succeed.
	repeated, failed bool
	// replaces says that an older run made the call at this address with other arguments.
	replaces bool
	// matched says that the new run has come to the same call at the same address, and reused that it took its result.
	matched, reused bool
}

func (c *change) isCopyOf(older *change) bool {
	return c.call == older.call && c.failed == older.failed && !c.repeated
}

func toolOf(call tools.Call) string {
	toolset, tool := schemas.CanonicalTool(call.Toolset, call.Tool)
	return toolset + "." + tool
}

func digestOfCall(call tools.Call) digest {
	return sha256.Sum256(append([]byte(toolOf(call)+" "), call.Args...))
}

// A changeShelf holds the newest change at each address, since that is the one that stands.
type changeShelf struct {
	at map[engine.Address]*change
	// These count the changes that are not matched, any of which the new run may be about to make elsewhere.
	byCall map[digest]int
	byTool map[string]int
}

func (s *changeShelf) fill(sources []*Source) {
	s.at, s.byCall, s.byTool = map[engine.Address]*change{}, map[digest]int{}, map[string]int{}
	for i, source := range sources {
		for at, c := range source.changes {
			c.made = generation(len(sources) - i)
			newer := s.at[at]
			switch {
			case newer == nil:
				s.at[at] = c
				s.count(c, 1)
			case newer.isCopyOf(c):
				newer.made, newer.repeated = c.made, c.repeated
			case c.call != newer.call:
				newer.replaces = newer.replaces || newer.repeated
				if _, known := s.byCall[c.call]; !known {
					s.count(c, 1) // it was made all the same
				}
			}
		}
		source.changes = nil
	}
}

func (s *changeShelf) count(c *change, n int) {
	if !c.ofHook {
		s.byCall[c.call] += n
		s.byTool[c.tool] += n
	}
}

// match gives the change at an address if it is the same call, and otherwise nil.
func (s *changeShelf) match(at engine.Address, call tools.Call) *change {
	c := s.at[at]
	if c == nil || c.call != digestOfCall(call) {
		return nil
	}
	if !c.matched {
		c.matched = true
		s.count(c, -1)
	}
	return c
}

// noteCall takes a call into account that the new run has decided in an earlier pass.
func (s *Stock) noteCall(at engine.Address, call tools.Call, reused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.changes.match(at, call); c != nil {
		c.reused = reused
	}
}

// judge says what becomes of a call that may change something. It is reused, with the verdict
// that it had; or it is put to the person, for the reason given; or, with neither, it is just made.
func (s *Stock) judge(at engine.Address, call tools.Call) (reused *engine.Verdict, repeats string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.changes.match(at, call)
	if call.Configured && (c == nil || !s.inReusedCall(at)) { // a hook goes with its call
		return nil, ""
	}
	if c == nil {
		return nil, s.mayRepeat(at, call)
	}
	ended, _, _ := recalled[engine.CallEnded](c.source.past, c.at)
	switch {
	case !isFinal(ended.Outcome):
		return nil, "An earlier run was interrupted in this call, which may already have acted."
	case c.failedForRetry():
		return nil, ""
	case !call.Configured && s.replaced.newestBefore(at) > c.made:
		return nil, "An earlier run made this very call, but a change before it has since been made with other arguments."
	}
	decided, _, _ := recalled[engine.CallDecided](c.source.past, c.at)
	c.reused = true
	return &decided.Verdict, ""
}

func (s *Stock) inReusedCall(hook engine.Address) bool {
	for at := range hook.Parent().Outward() {
		if c := s.changes.at[at]; c != nil && c.reused {
			return true
		}
	}
	return false
}

// mayRepeat says why a call that matches no change may repeat one even so, or gives "".
func (s *Stock) mayRepeat(at engine.Address, call tools.Call) string {
	unmatched, made := s.changes.byCall[digestOfCall(call)]
	unreached := s.isUnreached(at)
	switch c := s.changes.at[at]; {
	case c != nil && (!unreached || !c.failedForRetry()):
		return "An earlier run made a call at this step, with other arguments."
	case c != nil:
		return ""
	case made && !unreached && (unmatched > 0 || !at.InLane()):
		return "An earlier run made this very call, at another step or for an item in another place."
	case s.changes.byTool[toolOf(call)] > 0 && !unreached:
		return "An earlier run used this tool at another step, and this call may repeat what it did."
	case s.Incomplete:
		return "An earlier run, which has been deleted, may have made this call."
	}
	return ""
}

func (c *change) failedForRetry() bool {
	ended, _, _ := recalled[engine.CallEnded](c.source.past, c.at)
	return hasFailed(ended.CallResult) && c.source.retries(c.at)
}

// isUnreached reports whether an address lies in an item that the earlier runs had, and did not finish.
func (s *Stock) isUnreached(inner engine.Address) bool {
	if s.isReordered(inner) {
		return false
	}
	for at := range inner.Outward() {
		if !isLane(at) {
			continue
		}
		var forked, done bool
		for _, source := range s.sources {
			forked = forked || source.past.holds(engine.Forked{Place: engine.Place{At: at.Parent()}})
			done = done || outcome[engine.LaneEnded](source.past, at) == engine.Done
		}
		if forked && !done {
			return true
		}
	}
	return false
}

// resultOf gives the result of the change that is reused at an address.
func (s *Stock) resultOf(at engine.Address) (engine.CallResult, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.changes.at[at]
	if c == nil || !c.reused {
		return engine.CallResult{}, false
	}
	ended, _, _ := recalled[engine.CallEnded](c.source.past, c.at)
	return ended.CallResult, isFinal(ended.Outcome)
}

func hasFailed(result engine.CallResult) bool {
	var command tools.CommandResult
	if result.Format == tools.CommandJSON && json.Unmarshal([]byte(result.Text), &command) == nil {
		return !command.Success && !command.Running
	}
	return result.Outcome == engine.Failed || result.Outcome == engine.Denied
}

// retries reports whether a failed call is what the person has asked to try again: it failed the run, or an item.
func (s *Source) retries(call engine.Address) bool {
	for at := range call.Outward() {
		if s.RetryFailed && s.past.laneFailed(at) {
			return s.past.stepFailed(call)
		}
		if ended := outcome[engine.StepEnded](s.past, at); ended != "" && ended != engine.Failed {
			return false
		}
	}
	return s.runFailed
}
