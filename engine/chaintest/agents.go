package chaintest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/trace"
)

// agentChain finds the chain that a sub-agent runs: the one under test, or a
// built-in one. No other is looked for, so that a test means the same on every machine.
func agentChain(tested *chains.Graph, name string) (*chains.Graph, bool) {
	if strings.TrimSuffix(filepath.Base(tested.Source.Name), ".json") == name {
		return tested, true
	}
	return chains.CompileBuiltin(name)
}

func (h *scriptedHost) Load(name string) (*chains.Graph, error) {
	graph, ok := agentChain(h.graph, name)
	if !ok {
		return nil, h.leaveScript("/script", "dispatch a built-in chain, or the one under test",
			"%q gives a sub-agent the chain %q, and a test has only its own chain and the built-in ones", h.place(), name)
	}
	h.current().agent = graph
	return graph, nil
}

var builtinTasks = sync.OnceValue(func() (tasks []*chains.Task) {
	for _, name := range chains.BuiltinNames() {
		if graph, ok := chains.CompileBuiltin(name); ok {
			tasks = append(tasks, graph.Tasks...)
		}
	}
	return tasks
})

// agentTasks lists the tasks that a task's sub-agents may run in a lane. Which chain they get is known only then.
func agentTasks(tested *chains.Graph, task *chains.Task, lane string) []*chains.Task {
	n, err := strconv.Atoi(lane)
	if !task.Handler.CallsTools() || lane != "" && (err != nil || n < 0) {
		return nil
	}
	return slices.Concat(tested.Tasks, builtinTasks())
}

// unrepeatable explains a failed export by what the session added around the chain, which a test leaves out.
func unrepeatable(run *trace.Trace, err error) error {
	if added := serviceIn(run); added != "" {
		err = fmt.Errorf("it ran with %s, and a test runs the chain alone (%w)", added, err)
	}
	return fmt.Errorf("run %s cannot be repeated as a test: %w", run.ID, err)
}

func serviceIn(run *trace.Trace) string {
	switch {
	case compacts(run, run.Steps):
		return "a compaction"
	case run.HasHooks():
		return "hooks"
	}
	return ""
}

func compacts(run *trace.Trace, steps []*trace.Step) bool {
	return slices.ContainsFunc(steps, func(step *trace.Step) bool { return step.At.InCompaction() || compacts(run, run.Open(step).Steps) })
}
