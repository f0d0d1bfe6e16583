package engine

import (
	"strconv"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/tools"
)

// ScriptGate gives the function through which a slash command's own code makes its calls, one at a time.
// Each passes the gate as a chain's does. An error ends the run.
func ScriptGate(host Host, graph *chains.Graph, features Features) func(tools.Call) (CallResult, error) {
	f := newFrame(graph, "", nil)
	f.features, f.meter = &features, features.outerMeter()
	calls := 0
	return func(call tools.Call) (CallResult, error) {
		calls++
		g, err := f.openGate(host, f.at.Part(inlinePart+strconv.Itoa(calls)), Invocation{Call: call})
		if err != nil {
			return CallResult{}, err
		}
		return g.pass(host)
	}
}
