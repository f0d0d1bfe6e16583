package chaintest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/trace"
)

// A recorder answers the scripted Host from a real run, and writes each answer
// into a case. So the script holds just what a test will take, in that order.
type recorder struct {
	run        *trace.Trace
	c          *testCase
	withTokens bool

	effects  map[engine.Address]*trace.Effect
	finished map[laneKey]bool
	lastSent map[*chains.Task]sent
}

type laneKey struct {
	fork engine.Address
	name string
}

func newRecorder(run *trace.Trace, c *testCase, withTokens bool) *recorder {
	r := &recorder{run, c, withTokens, map[engine.Address]*trace.Effect{}, map[laneKey]bool{}, map[*chains.Task]sent{}}
	r.index(run.Steps)
	return r
}

func (r *recorder) index(steps []*trace.Step) {
	for _, step := range steps {
		step = r.run.Open(step)
		for _, effect := range step.Effects {
			r.effects[effect.At] = effect
		}
		if name, isLane := step.At.LaneName(); isLane {
			r.finished[laneKey{step.At.Parent(), name}] = step.Outcome == engine.Done
		}
		r.index(step.Steps)
	}
}

func (r *recorder) surround(at engine.Address, needs chains.Needs) {
	seen, found := r.run.Surroundings(at)
	if !found {
		return
	}
	s := &r.c.Surroundings
	if needs&chains.NeedClock != 0 {
		s.Time = seen.Started.Format(time.RFC3339Nano)
	}
	for name, value := range seen.Settings {
		if value != "" {
			s.Settings[name] = value
		}
	}
	s.OS, s.Arch = cmp.Or(seen.OS, s.OS), cmp.Or(seen.Arch, s.Arch)
	s.ProjectNotes, s.ProjectSkills = cmp.Or(seen.ProjectNotes, s.ProjectNotes), cmp.Or(seen.ProjectSkills, s.ProjectSkills)
}

func (r *recorder) next(h *scriptedHost, n need) *entry {
	e := r.recall(h, n)
	if e == nil && !n.optional {
		e = r.interruption(h)
	}
	if e == nil {
		return nil
	}
	if n.request != nil && !e.Cancelled {
		e.Sent = r.newlySent(h.current().task, n.request)
	}
	key := h.place().String()
	r.c.Script[key] = append(r.c.Script[key], e)
	return e
}

func (r *recorder) recall(h *scriptedHost, n need) *entry {
	effect := r.lastTry(n.at)
	switch n.kinds[0] {
	case clockKind:
		if seen, found := r.run.Surroundings(n.at); found {
			return &entry{Now: seen.Now.Format(time.RFC3339Nano), Seed: &seen.Seed}
		}
	case diffKind:
		if changes, _ := r.run.Changes(n.at); changes.Diff != "" {
			return &entry{Diff: &changes.Diff}
		}
	case cancelledKind:
		// An earlier lane that failed too would fail first when they run in turn.
		if failed, found := r.run.FailedLane(n.at); found && n.lane != failed && !r.finished[laneKey{n.at, h.current().lane}] {
			return &entry{Cancelled: true}
		}
	case replyKind:
		if effect.Reply != nil {
			return r.replyEntry(effect.Reply)
		} else if effect.Error != "" {
			return &entry{Error: &effect.Error}
		} else if effect.Result != nil {
			return delegatedEntry(effect.Result)
		}
	case answerKind:
		if effect.Answer != nil && effect.Answer.Approved {
			return &entry{Answer: effect.Answer.Value}
		} else if effect.Answer != nil {
			return &entry{Approve: new(false), Reason: effect.Answer.Reason}
		}
	case resultKind:
		if effect.Result != nil && (!n.optional || effect.Result.Outcome != engine.Done) {
			return resultEntry(effect.Result, n.command)
		}
	}
	return nil
}

// lastTry follows a call that was interrupted and then put to the person. It never gives nil.
func (r *recorder) lastTry(at engine.Address) *trace.Effect {
	effect := cmp.Or(r.effects[at], &trace.Effect{})
	for n := 1; effect.Verdict != nil; n++ {
		again := r.effects[at.Retry(n)]
		if again == nil {
			break
		}
		effect = again
	}
	return effect
}

// interruption says what kept an effect from finishing.
func (r *recorder) interruption(h *scriptedHost) *entry {
	for i, l := range slices.Backward(h.limits) {
		if r.run.TimedOut(l.at) && i == len(h.limits)-1 {
			return &entry{Timeout: true}
		} else if r.run.TimedOut(l.at) {
			return &entry{Timeout: l.length.String()}
		}
	}
	if slices.ContainsFunc(h.visits, func(v *visit) bool { return v.lane != "" }) {
		return &entry{Cancelled: true}
	}
	return nil
}

// newlySent leaves out what the script says already: a tool's result, and what the task sent last time too.
func (r *recorder) newlySent(task *chains.Task, req *llm.Request) sent {
	now := sentIn(req)
	before, again := r.lastSent[task]
	r.lastSent[task] = now
	if task.Handler == chains.Ask {
		return sent{Prompt: now.Prompt}
	}
	if req.Messages[len(req.Messages)-1].Role == llm.ToolRole {
		now.Prompt = nil
	}
	if again && *before.System == *now.System {
		now.System = nil
	}
	if again && slices.Equal(before.Tools, now.Tools) {
		now.Tools = nil
	}
	if again && *before.Model == *now.Model {
		now.Model = nil
	}
	return now
}

func (r *recorder) replyEntry(reply *llm.Reply) *entry {
	e := &entry{Stop: reply.Stop, Model: reply.Model, Thinking: reply.Message.Thinking}
	if r.withTokens {
		e.Tokens = reply.Paid()
	}
	if reply.Message.Content != "" || len(reply.Message.CallTools) == 0 {
		e.Reply = structured(reply.Message.Content)
	}
	for _, call := range reply.Message.CallTools {
		args := encode(call.Function.Arguments)
		value, _ := chains.DecodeJSON([]byte(call.Function.Arguments)) // what it refuses stays text
		if object, isObject := value.(map[string]any); isObject {
			args = encode(object)
		}
		e.Calls = append(e.Calls, modelCall{call.Function.Name, args})
	}
	return e
}

// structured writes a text as the object or list that it spells, if that gives the very text back.
func structured(text string) json.RawMessage {
	if (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && string(encode(decode([]byte(text)))) == text {
		return json.RawMessage(text)
	}
	return encode(text)
}

func resultEntry(result *engine.CallResult, command string) *entry {
	switch {
	case result.Outcome == engine.Failed:
		return &entry{Error: &result.Text}
	case result.Outcome == engine.Denied:
		return &entry{Denied: &result.Text}
	case result.Outcome != engine.Done:
		return nil
	case result.Format == tools.Text:
		return &entry{Result: encode(result.Text)}
	case result.Format == tools.JSON:
		return &entry{Result: json.RawMessage(result.Text)}
	}
	fields, _ := decode([]byte(result.Text)).(map[string]any)
	implied := map[string]any{"stdout": "", "stderr": "", "exit_code": 0, "command": command, "success": equal(fields["exit_code"], 0)}
	maps.DeleteFunc(fields, func(name string, value any) bool { return equal(implied[name], value) })
	return &entry{Result: encode(fields)}
}
