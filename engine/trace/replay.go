package trace

import "github.com/catena/catena/engine"

// Replay runs the chain against its record. It gives the chain's own data, whose secrets are not hidden:
// its input, its output if it finished, and to observe, each event with its values.
func (t *Trace) Replay(observe func(engine.Event)) (input any, _ engine.Output) {
	s := t.source
	replayer := s.Past.Replayer(s.Clock, func(event engine.Event) bool {
		observe(event)
		return true
	})
	output, _ := engine.Run(replayer, s.Graph, s.Input) // a run that did not finish ends with an error too
	return s.Input.Value, output
}
