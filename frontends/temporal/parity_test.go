package temporal

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// A sight is all that a person can tell of a run.
type sight struct {
	Outcome             engine.Outcome
	Text, Error, Events string
	Marks               string
	Requests            int32
}

var loopbackPort = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// events lists what happened outside the lanes of pages, in an order that does not depend on timing.
type events []string

func (e *events) take(r session.Record) {
	switch event := r.Event.(type) {
	case engine.Printed:
		*e = append(*e, event.Text)
	case engine.StepEnded:
		if !strings.Contains(string(event.At), "[") {
			*e = append(*e, string(event.At)+" "+string(event.Outcome))
		}
	}
}

func (r *rig) sight(outcome engine.Outcome, text, failure string, seen events) sight {
	slices.Sort(seen)
	anyPort := func(s string) string { return loopbackPort.ReplaceAllString(s, "") }
	return sight{outcome, anyPort(text), anyPort(failure), strings.Join(seen, "\n"), r.marks(), r.requests.Load()}
}

func (r *rig) seeLocally(path string) sight {
	var seen events
	opts := r.opts
	opts.Chain, opts.Show = path, seen.take
	s, err := r.home.NewSession(opts)
	r.check(err)
	var failure string
	result, err := s.Run(r.Context(), "")
	if err != nil {
		failure = err.Error()
	}
	return r.sight(result.Outcome, result.Text, failure, seen)
}

func (r *rig) seeOnTemporal(path string) sight {
	var seen events
	ended := r.run(Submission{Graph: r.load(path), Input: ""})
	r.check(newReader(&Run{}, seen.take).read(ended.Feed))
	return r.sight(ended.Outcome, ended.Text, ended.Error, seen)
}

// Each chain's description is a part of its output or its error.
func TestBothHostsGiveTheSame(t *testing.T) {
	paths, _ := filepath.Glob("testdata/chains/*.json")
	if len(paths) == 0 {
		t.Fatal("no chains")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			path, _ := filepath.Abs(path)
			local := newRig(t)
			want := local.seeLocally(path)
			if part := local.load(path).Description; !strings.Contains(want.Text+want.Error, part) {
				t.Fatalf("the local run lacks %s:\n%+v", part, want)
			}
			if got := newRig(t).seeOnTemporal(path); got != want {
				t.Errorf("on Temporal\n%+v\nlocally\n%+v", got, want)
			}
			if strings.HasPrefix(filepath.Base(path), "batch") {
				return // pages that outlive a workflow need a real server
			}
			cramped := newRig(t)
			cramped.cramped = true
			if got := cramped.seeOnTemporal(path); got != want || cramped.continued == 0 {
				t.Errorf("after continuing as new %d times\n%+v\nlocally\n%+v", cramped.continued, got, want)
			}
		})
	}
}
