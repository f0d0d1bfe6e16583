package chaintest

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/policies"
)

var (
	// errOffScript is a Halt, so that neither on_failure nor collect can hide it.
	errOffScript error = &engine.Halt{Err: errors.New("the run left its script")}
	errCancelled error = &engine.Halt{Err: errors.New("another lane failed")}
)

// A scriptedHost runs one case. Lanes run one after another, so it is at one place at a time.
type scriptedHost struct {
	graph    *chains.Graph
	c        *testCase
	policy   *policies.Policy // nil lets every call run
	effects  *effects.Effects // for what needs no script: the list of tools, and verdicts
	supplier supplier

	visits   []*visit // the open steps, outermost first
	limits   []limit
	byID     map[*chains.Task]map[string]*chains.Task // by the first task of each list
	judged   map[engine.Address]engine.Verdict
	computed time.Duration
	made     int // calls by models, to number them

	observed
}

// observed is what a run did.
type observed struct {
	steps         []route
	calls, denied []engine.Verdict
	taken         map[edge]bool
	output        engine.Output
	err           error
	findings      []finding
}

// A finding is a [Problem] before its place is looked up. The pointer starts at the case.
type finding struct {
	pointer string
	Problem
}

type visit struct {
	task *chains.Task
	lane string
	// agent is the chain of the sub-agents that it dispatched last, and fanOut where it ran several.
	agent  *chains.Graph
	fanOut engine.Address
}

type limit struct {
	at      engine.Address
	length  time.Duration
	ends    time.Duration // on the scale of [scriptedHost.computed]
	expired *engine.Halt
}

func runCase(graph *chains.Graph, c *testCase, policy *policies.Policy, from supplier) *scriptedHost {
	h := &scriptedHost{
		graph: graph, c: c, policy: policy, supplier: from, observed: observed{taken: map[edge]bool{}},
		byID: map[*chains.Task]map[string]*chains.Task{}, judged: map[engine.Address]engine.Verdict{},
	}
	root, _ := filepath.Abs(c.Surroundings.projectDir()) // on Windows this adds a drive
	h.effects = effects.Dry(root, cmp.Or(policy, new(policies.Policy)))
	input := engine.Input{Value: "", Features: engine.Features{Questions: true, PlacesErrors: true}}
	switch {
	case c.History != nil:
		input.Value = &engine.History{Messages: c.History}
	case c.Input != nil:
		input.Value = decode(c.Input)
	}
	input.Vars, _ = decode(c.Vars).(map[string]any)
	h.output, h.err = engine.Run(h, takingMarks(graph, input.Vars), input)
	if errors.Is(h.err, errCancelled) {
		h.err = h.leaveScript("/script", "script a failure in another lane", "a lane is cancelled, but no other lane fails")
	}
	return h
}

func (h *scriptedHost) place() route {
	place := make(route, len(h.visits))
	for i, v := range h.visits {
		place[i] = segment{v.task.ID, v.lane}
	}
	return place
}

func (h *scriptedHost) current() *visit { return h.visits[len(h.visits)-1] }

func (h *scriptedHost) report(pointer string, p Problem) {
	h.findings = append(h.findings, finding{pointer, p})
}

func (h *scriptedHost) leaveScript(pointer, hint, format string, args ...any) error {
	h.report(pointer, Problem{Message: fmt.Sprintf(format, args...), Hint: hint})
	return errOffScript
}

// take gives the entry for an effect. What says what the task does, and example is an entry that would do.
func (h *scriptedHost) take(n need, what, example string) (*entry, error) {
	e := h.supplier.next(h, n)
	switch {
	case e == nil && n.optional:
		return nil, nil
	case e == nil:
		return nil, h.unscripted(what, example)
	case !slices.Contains(n.kinds, e.kind()):
		return nil, h.leaveScript(e.pointer, "put "+example+" before it", "%q %s, but its next entry is %q", h.place(), what, e.kind())
	}
	h.checkSent(e, n.request)
	switch {
	case e.Cancelled:
		return nil, errCancelled
	case e.Timeout != nil:
		return nil, h.expire(e)
	}
	return e, nil
}

func (h *scriptedHost) unscripted(what, example string) error {
	place := h.place()
	pointer, hint := "/script", fmt.Sprintf("add %q: [%s] to the script", place, example)
	if key, found := indexKeys(slices.Sorted(maps.Keys(h.c.Script))).closest(place); found {
		pointer, hint = member(pointer, key), fmt.Sprintf("add %s to the entries of %q", example, key)
	}
	return h.leaveScript(pointer, hint, "%q %s, and the script has nothing for that", place, what)
}

func (h *scriptedHost) expire(e *entry) error {
	length, _ := e.limit()
	for _, l := range slices.Backward(h.limits) {
		if length == 0 || length == l.length {
			return l.expired
		}
	}
	return h.leaveScript(e.pointer, `give the task a "timeout" or the chain a budget of "time"`, "%q is under no such time limit", h.place())
}

func (h *scriptedHost) Begin(at engine.Address, needs chains.Needs) (engine.Setting, error) {
	h.supplier.surround(at, needs)
	given := h.c.Surroundings
	setting := engine.Setting{Tools: h.effects.Installed(), Surroundings: chains.Surroundings{
		Settings: defaultSettings(), OS: cmp.Or(given.OS, "linux"), Arch: cmp.Or(given.Arch, "amd64"),
		ProjectDir: given.projectDir(), ProjectNotes: given.ProjectNotes, ProjectSkills: given.ProjectSkills,
	}}
	maps.Copy(setting.Settings, given.Settings)
	for _, name := range []string{"model", "provider"} {
		setting.Settings["default_"+name] = cmp.Or(setting.Settings["default_"+name], setting.Settings[name])
	}
	if needs&chains.NeedClock == 0 {
		return setting, nil
	}
	// As in a real run, each visit draws other numbers.
	hash := fnv.New64a()
	hash.Write([]byte(at))
	now, seed := given.Time, given.Seed^hash.Sum64()
	if e := h.supplier.next(h, need{at: at, kinds: []kind{clockKind}, optional: true}); e != nil {
		h.checkSent(e, nil)
		now, seed = cmp.Or(e.Now, now), *cmp.Or(e.Seed, &seed)
	}
	setting.Started, _ = parseTime(given.Time) // both were checked with the file
	setting.Now, _ = parseTime(now)
	setting.Seed = seed
	return setting, nil
}

func defaultSettings() map[string]string {
	return map[string]string{"model": "test-model", "provider": "test", "think": "auto"}
}

func (s surroundings) projectDir() string { return cmp.Or(s.ProjectDir, "/project") }

func (h *scriptedHost) Within(at engine.Address, length time.Duration, step func(engine.Host) error) error {
	expired := &engine.Halt{Err: engine.TimeoutError{Limit: length}}
	h.limits = append(h.limits, limit{at, length, h.computed + length, expired})
	err := step(h)
	h.limits = h.limits[:len(h.limits)-1]
	if errors.Is(err, expired) {
		return &engine.Failure{At: at, Err: expired.Err}
	}
	return err
}

func (h *scriptedHost) Fork(at engine.Address, lanes, _ int, run func(engine.Host, int) error) (cancelled error) {
	for i := range lanes {
		switch err := h.runLane(at, i, run); {
		case errors.Is(err, errCancelled):
			cancelled = err
		case err != nil:
			return err
		}
	}
	return cancelled
}

func (h *scriptedHost) runLane(at engine.Address, i int, run func(engine.Host, int) error) error {
	v := h.current()
	switch {
	case v.task.Handler == chains.Parallel:
		v.lane = v.task.Lanes[i].Name
	case v.task.Handler == chains.Map, v.fanOut == at:
		v.lane = strconv.Itoa(i)
	default: // the read-only calls of one reply
		return run(h, i)
	}
	defer func() { v.lane = "" }()
	if _, err := h.take(need{at: at, kinds: []kind{cancelledKind}, optional: true, lane: i}, "", ""); err != nil {
		return err
	}
	return run(h, i)
}

// Stopped counts computing against the time limits. Scripted effects take no time.
func (h *scriptedHost) Stopped(engine.Address) error {
	h.computed += time.Millisecond
	for _, l := range slices.Backward(h.limits) {
		if h.computed > l.ends {
			return l.expired
		}
	}
	return nil
}

func (*scriptedHost) Format1(engine.Event) bool { return false }

func (h *scriptedHost) Emit(event engine.Event) error {
	switch e := event.(type) {
	case engine.StepStarted:
		h.visits = append(h.visits, &visit{task: h.task(e.Task)})
		h.steps = append(h.steps, h.place())
	case engine.StepEnded:
		switch task := h.current().task; {
		case e.Branch >= 0:
			h.taken[edge{task.Pos, e.Branch}] = true
		case e.Next != "":
			h.taken[edge{task.Pos, onFailure}] = true
		}
		h.visits = h.visits[:len(h.visits)-1]
	case engine.Forked:
		h.current().fanOut = e.At
	case engine.CallEnded:
		h.callEnded(e.At, e.Outcome)
	}
	return nil
}

// task finds a task of the body that is running.
func (h *scriptedHost) task(id string) *chains.Task {
	tasks := h.graph.Tasks
	if len(h.visits) > 0 && h.current().agent != nil {
		tasks = h.current().agent.Tasks
	} else if len(h.visits) > 0 {
		tasks = inside(h.current().task, h.current().lane)
	}
	if h.byID[tasks[0]] == nil {
		h.byID[tasks[0]] = make(map[string]*chains.Task, len(tasks))
		for _, task := range tasks {
			h.byID[tasks[0]][task.ID] = task
		}
	}
	return h.byID[tasks[0]][id]
}
