package lua

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"

	glua "github.com/yuin/gopher-lua"
)

const (
	loadTime    = 2 * time.Second
	handlerTime = 10 * time.Second

	maxString = 16 << 20
	maxMemory = 128 << 20
	maxDepth  = 200

	// These hold for a command together with those that it runs.
	maxCalls = 1000
	maxTurns = 50
	maxSaid  = 1 << 20
)

// A guard holds one entry into Lua to its limits: a load, a handler or an option's validate.
//
// It is the context of the VM, which asks for Done before each instruction. That is the only
// hook that gopher-lua has, so Done is where the clock and the heap are looked at. Once a guard has
// halted, every further instruction fails, and so no pcall can go on from there.
type guard struct {
	context.Context
	program *Program
	loading bool
	// host is nil outside a handler.
	host Host
	used *usage
	jobs []*glua.LTable

	limit time.Duration
	spent time.Duration
	// looked is when spent was last added to. It moves on by the time spent waiting for the host.
	looked time.Time
	steps  uint
	depth  int
	memory heapWatch

	halted error
	closed chan struct{}
}

// usage counts what a command has asked of its host.
type usage struct{ calls, turns, said int }

func (u *usage) excess() error {
	switch {
	case u.calls > maxCalls:
		return limitf("it passed the limit of %d reads, writes and processes", maxCalls)
	case u.turns > maxTurns:
		return limitf("it passed the limit of %d prompts and commands", maxTurns)
	case u.said > maxSaid:
		return limitf("it said more than the limit of %d MiB", maxSaid>>20)
	}
	return nil
}

// A limitError is why a guard has halted, unless its host or its context ended the work.
type limitError string

func (e limitError) Error() string { return string(e) }

func limitf(format string, args ...any) error {
	return limitError("stopped: " + fmt.Sprintf(format, args...))
}

func newGuard(ctx context.Context, p *Program, limit time.Duration) *guard {
	g := &guard{Context: ctx, program: p, limit: limit, used: &usage{}, closed: make(chan struct{})}
	close(g.closed)
	return g
}

func guardOf(L *glua.LState) *guard { return L.Context().(*guard) }

func (g *guard) Done() <-chan struct{} {
	if g.step(); g.halted != nil {
		return g.closed
	}
	return nil
}

func (g *guard) Err() error { return g.halted }

func (g *guard) step() {
	const stepsPerLook = 8 // few, since each may build a string of the largest size
	if g.steps++; g.steps%stepsPerLook != 0 || g.halted != nil {
		return
	}
	passed := time.Since(g.looked)
	if passed < time.Millisecond {
		return
	}
	const longestStep = 250 * time.Millisecond // in a longer one the process was stopped, or starved
	switch g.looked, g.spent = g.looked.Add(passed), g.spent+min(passed, longestStep); {
	case g.Context.Err() != nil:
		g.halted = g.Context.Err()
	case g.memory.isOver():
		g.program.overgrown.Store(true)
		g.halted = limitf("it holds more than the limit of %d MiB of memory", maxMemory>>20)
	case g.spent > g.limit:
		g.halted = limitf("it computed for longer than the limit of %v", g.limit)
	}
}

// tick is for the loops of Go functions, in which no instruction runs.
func (g *guard) tick(L *glua.LState) {
	if g.step(); g.halted != nil {
		g.halt(L, g.halted)
	}
}

func (g *guard) halt(L *glua.LState, why error) {
	g.halted = why
	L.RaiseError("%s", why)
}

// passOnHalt throws again what a protected call has caught, if that is a halt.
func (g *guard) passOnHalt(L *glua.LState, thrown glua.LValue) {
	switch {
	case g.halted == nil || thrown == nil:
	case strings.HasPrefix(thrown.String(), g.program.code.Dir): // it names its line
		L.Error(thrown, 0)
	default:
		g.halt(L, g.halted)
	}
}

// enter runs work under the limits.
func (g *guard) enter(work func(*glua.LState)) error {
	g.program.computing.Lock()
	defer g.program.computing.Unlock()
	g.looked, g.memory = time.Now(), watchHeap()
	thrown := g.protect(work)
	switch _, isLimit := errors.AsType[limitError](g.halted); {
	case g.halted != nil && (!isLimit || thrown == nil):
		return g.halted
	case thrown != nil:
		return errorOf(thrown)
	}
	return nil
}

// protect runs work on a Lua thread of its own, and gives what it throws, or nil. The library's
// own PCall will not do: an error there parts the callers' locals from the closures that share
// them, and it builds a traceback with a line for every tail call.
func (g *guard) protect(work func(*glua.LState)) (thrown glua.LValue) {
	if g.depth >= maxDepth {
		return glua.LString("stack overflow")
	}
	L, _ := g.program.root.NewThread() // the root has no context, so there is nothing to cancel
	L.SetContext(g)
	L.Panic = func(L *glua.LState) { panic(&glua.ApiError{Object: L.Get(-1)}) }
	g.depth++
	defer func() {
		g.depth--
		switch cause := recover().(type) {
		case nil:
		case *glua.ApiError:
			thrown = cause.Object
			if _, hasCaller := L.GetStack(1); !hasCaller && thrown.Type() == glua.LTString { // the space follows a place that is not there
				thrown = glua.LString(strings.TrimPrefix(thrown.String(), " "))
			}
		default: // the library leaves some bad arguments to Go's own checks
			thrown = glua.LString(fmt.Sprint(L.Where(1), " ", cause))
		}
	}()
	work(L)
	return nil
}

func errorOf(thrown glua.LValue) error {
	if !glua.LVCanConvToString(thrown) {
		return fmt.Errorf("it raised a %s in place of a message", thrown.Type())
	}
	return errors.New(strings.ToValidUTF8(strings.TrimSpace(fmt.Sprintf("%.4000s", thrown.String())), "\uFFFD"))
}

// wait stops the clock, and lets other Lua code run, while the host works.
func (g *guard) wait(work func()) {
	g.memory.count()
	g.program.computing.Unlock()
	paused := time.Now()
	defer func() {
		g.program.computing.Lock()
		g.looked = g.looked.Add(time.Since(paused))
		g.memory.skip()
	}()
	work()
}

// A heapWatch tells when Lua code holds too much memory. Go measures only the whole process, in
// which other sessions work too. So it takes two signs: the process has allocated that much while
// this code was running, and that much more is alive after a collection than when it began.
type heapWatch struct {
	base      int64
	allocated int64
	counter   int64
	// collectAt spaces out the collections of code that stays just under the limit.
	collectAt int64
}

const allocatedBytes, liveBytes, heapBytes = "/gc/heap/allocs:bytes", "/gc/heap/live:bytes", "/memory/classes/heap/objects:bytes"

func measure(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func watchHeap() heapWatch {
	return heapWatch{base: measure(liveBytes), counter: measure(allocatedBytes), collectAt: maxMemory}
}

func (w *heapWatch) count() {
	now := measure(allocatedBytes)
	w.allocated, w.counter = w.allocated+now-w.counter, now
}

func (w *heapWatch) skip() { w.counter = measure(allocatedBytes) }

func (w *heapWatch) isOver() bool {
	if w.count(); w.allocated < w.collectAt || measure(heapBytes)-w.base < maxMemory {
		return false
	}
	runtime.GC()
	w.collectAt = w.allocated + maxMemory/4
	return measure(liveBytes)-w.base >= maxMemory
}

// A builder makes a string for Lua, and halts before that grows too long.
type builder struct {
	L    *glua.LState
	text strings.Builder
}

func (b *builder) add(text string) {
	checkLength(b.L, float64(b.text.Len()+len(text)))
	b.text.WriteString(text)
}

func (b *builder) value() glua.LString { return glua.LString(b.text.String()) }

func checkLength(L *glua.LState, length float64) {
	g := guardOf(L)
	if g.tick(L); length > maxString {
		g.halt(L, limitf("it built a string longer than the limit of %d MiB", maxString>>20))
	}
}
