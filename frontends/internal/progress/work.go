package progress

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// A Work is a step, a lane, a tool call or a compaction.
type Work[V any] struct {
	At      engine.Address
	Started time.Time
	// At most one of these is set: the event that started the work.
	Step *engine.StepStarted
	Lane *engine.LaneStarted
	Call *engine.CallDecided
	// Lanes is set once a step, or a call of several sub-agents, has forked.
	Lanes *Lanes
	// View is the frontend's own.
	View V

	order int
}

// Lanes counts the lanes of a fork. A further attempt at the step counts afresh.
type Lanes struct {
	// At is the address of the attempt that forked.
	At                           engine.Address
	Total, Started, Done, Failed int
	// Stopped are those that were cancelled from outside.
	Stopped int
}

func (l *Lanes) count(outcome engine.Outcome) {
	switch outcome {
	case engine.Done:
		l.Done++
	case engine.Failed:
		l.Failed++
	case engine.Denied, engine.Cancelled:
		l.Stopped++
	case engine.Waiting: // it goes on in a later pass
	}
}

// IsOwn reports whether the work is a call of one of the engine's own tools, such as [engine.DispatchTool].
func (w *Work[V]) IsOwn(tool string) bool { return w.Call != nil && isOwn(w.Call.Call, tool) }

func isOwn(call tools.Call, tool string) bool {
	return call.Toolset == schemas.AgentToolset && call.Tool == tool
}

// Dispatch gives the arguments of a call that runs sub-agents.
func Dispatch(call tools.Call) (args engine.DispatchArgs, ok bool) {
	if !isOwn(call, engine.DispatchTool) {
		return args, false
	}
	err := json.Unmarshal(call.Args, &args)
	return args, err == nil
}

// Title names a call for a person.
func Title(v engine.Verdict) string { return cmp.Or(v.Action.Title, v.Call.Name()) }
