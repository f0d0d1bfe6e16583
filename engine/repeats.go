package engine

import (
	"fmt"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

const (
	// maxRepeats is how often a model may make one failing call with nothing changed in between.
	maxRepeats = 5
	// nudgeAfter is how many rounds may repeat earlier ones before the model is told.
	nudgeAfter = 2
	// maxNudges is how often in a row it is told, before it is stopped.
	maxNudges = 10
)

const repeatNudge = "You are repeating tool calls that you have already made, and they tell you nothing new. " +
	"Use the results that you have, try something different, or give your answer and say what is left. " +
	"If you are waiting for something, sleep between checks. If you go on repeating, you will be stopped."

// A repeatGuard nudges, and then stops, a model that goes in circles.
//
// A nudge goes with one request, outside its messages, so no fingerprint holds it. And a model is
// stopped for a lack of progress only by replies whose record says that they were nudged. So a
// run that was recorded with no nudges replays as it ran, however long it circled.
type repeatGuard struct {
	failures map[llm.Function]int
	progress progress
	// failing says that the last round had a call which keeps failing.
	failing bool
	// nudged is about the latest reply, and ignored counts such replies since the last progress.
	nudged  bool
	ignored int
}

// nudge gives what the model is told after the results that end a history, or "".
func (g *repeatGuard) nudge(history *History) string {
	afterResults := history.Messages[len(history.Messages)-1].Role == llm.ToolRole
	if afterResults && (g.failing || g.progress.stale >= nudgeAfter) {
		return repeatNudge
	}
	return ""
}

func (g *repeatGuard) noteReply(reply llm.Reply) {
	g.nudged, g.failing = reply.Nudged, false
	if len(reply.Message.CallTools) == 0 { // the loop has ended
		g.progress, g.ignored = progress{}, 0
	}
}

func (g *repeatGuard) noteCall(at Address, call llm.Function, spec tools.Spec, res CallResult) error {
	if args, err := chains.DecodeJSON([]byte(call.Arguments)); err == nil {
		call.Arguments = chains.Text(args) // spacing and the order of keys make no new call
	}
	changes := succeeded(res) && spec.Name != "" && !spec.ReadOnly
	waiting := waits(spec, res)
	g.progress.noteCall(call, res, changes, waiting)
	if changes {
		clear(g.failures)
	}
	if succeeded(res) {
		return nil
	}
	if g.failures == nil {
		g.failures = map[llm.Function]int{}
	}
	g.failures[call]++
	g.failing = g.failing || g.failures[call] > nudgeAfter
	if g.failures[call] < maxRepeats || g.nudged && waiting {
		return nil
	}
	return fatal(at, fmt.Errorf("%w: the model repeated the same failing call to %.100s %d times: %s",
		ErrStuck, call.Name, g.failures[call], head(res.Text, 300)))
}

// endRound follows the calls of one reply, of which last is one.
func (g *repeatGuard) endRound(at Address, last llm.Function) error {
	g.progress.endRound()
	switch {
	case g.progress.stale == 0:
		g.ignored = 0
	case g.nudged:
		g.ignored++
	}
	if g.ignored < maxNudges {
		return nil
	}
	return fatal(at, fmt.Errorf("%w: the model repeated its calls for %d rounds with the same results, though it was told so; the last was %.100s %s",
		ErrStuck, g.progress.stale, last.Name, head(last.Arguments, 300)))
}

func succeeded(res CallResult) bool {
	if res.Outcome != Done || res.Format != tools.CommandJSON {
		return res.Outcome == Done
	}
	ran, isCommand := res.Command()
	return isCommand && ran.Success
}
