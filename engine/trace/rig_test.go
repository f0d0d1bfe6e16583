package trace_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/trace"
)

// A rig is a home whose chains have the tool work, which answers its text so many times over.
type rig struct {
	*testing.T
	dir   string
	home  *session.Home
	calls atomic.Int64
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, dir: t.TempDir()}
	r.home = session.OpenAt(filepath.Join(r.dir, "home"))
	t.Cleanup(func() { r.check(r.home.Close()) })
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// work is a task that calls the rig's tool.
func work(id, text string, times int) string {
	return fmt.Sprintf(`{"id": %q, "handler": "tools", "tools": {"name": "rig", "tool_name": "work", "args_expr": "{text: %s, times: %d}"}}`, id, text, times)
}

// options takes what connects a frontend.
func (r *rig) options(opts session.Options) session.Options {
	type arguments struct {
		Text  string `json:"text"`
		Times int    `json:"times"`
	}
	opts.Tools = []tools.Tool{tools.Func(tools.Spec{Toolset: "rig", Name: "work", Description: "Repeat a text.", ReadOnly: true},
		func(_ context.Context, in arguments) (string, error) {
			r.calls.Add(1)
			return strings.Repeat(in.Text, in.Times), nil
		})}
	opts.Purpose, opts.Dir, opts.Chain, opts.Policy, opts.Auto = config.ForRun, r.dir, "chain.json", "builtin:default", true
	return opts
}

func (r *rig) run(chain string, input any, want engine.Outcome, opts session.Options) session.Result {
	r.Helper()
	r.check(os.WriteFile(filepath.Join(r.dir, "chain.json"), []byte(chain), 0o600))
	s, err := r.home.NewSession(r.options(opts))
	r.check(err)
	defer func() { r.check(s.Close()) }()
	result, err := s.Run(r.Context(), input)
	if result.Outcome != want {
		r.Fatalf("the run is %s, want %s: %v", result.Outcome, want, err)
	}
	return result
}

// resume answers each question with "yes", after it has called asked.
func (r *rig) resume(run string, asked func()) (session.Result, error) {
	var opts session.Options
	opts.Ask = func(context.Context, string, engine.Question) (engine.Answer, error) {
		asked()
		return engine.Answer{Approved: true, Value: []byte(`"yes"`)}, nil
	}
	s, err := r.home.OpenSession(r.Context(), r.sessionOf(run), r.options(opts))
	r.check(err)
	defer func() { r.check(s.Close()) }()
	return s.Resume(r.Context())
}

func (r *rig) trace(run string) *trace.Trace {
	r.Helper()
	tree, err := r.home.Trace(run)
	r.check(err)
	return tree
}

// A gauge finds how far the memory in use rose, at the moments when it is read.
type gauge struct {
	*testing.T
	base, peak int64
}

func newGauge(t *testing.T) *gauge { return &gauge{T: t, base: liveBytes()} }

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only sets aside what pools hold
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func (g *gauge) read() { g.peak = max(g.peak, liveBytes()) }

func (g *gauge) wantBelow(mib int64, what string) {
	g.Helper()
	if g.peak == 0 {
		g.Fatalf("%s was not measured", what)
	}
	if held := (g.peak - g.base) >> 20; held >= mib {
		g.Errorf("%s held %d MiB, want under %d", what, held, mib)
	}
}

func (r *rig) sessionOf(run string) string {
	runs, err := r.home.Archive().Runs(archive.RunQuery{Limit: 1})
	if err != nil || len(runs) == 0 || runs[0].ID != run {
		r.Fatalf("the latest run is %v, want %s: %v", runs, run, err)
	}
	return runs[0].Session
}
