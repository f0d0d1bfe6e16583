//go:build unix

package main

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/catena/catena/cmd/internal/mockmodel"
	"github.com/catena/catena/cmd/internal/stress"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func TestFaultCrowdOfProcessesSharesAFreshHome(t *testing.T) {
	t.Parallel()
	const processes = 16
	for range stress.Size(1, 8) {
		s := newEmptySandbox(t)
		s.Model.Answer(echoUpper)
		chain := s.write("two.json", twoSteps)
		atOnce := func(args func(name string) []string) {
			var crowd sync.WaitGroup
			for i := range processes {
				cmd := s.command(args(fmt.Sprint("p", i))...)
				crowd.Go(func() {
					if out, err := cmd.CombinedOutput(); err != nil {
						t.Errorf("%v: %v\n%s", cmd.Args, err, out)
					}
				})
			}
			crowd.Wait()
		}
		atOnce(func(name string) []string {
			return []string{"backend", "add", name, "--type", "openai", "--url", s.Model.URL + "/v1"}
		})
		// Each process needs the backend that one other added.
		atOnce(func(name string) []string {
			return []string{"run", "--chain", chain, "-m", name + "/" + mockmodel.Model, name}
		})

		results := s.storedResults()
		slices.Sort(results)
		wantEqual(t, "the number of distinct results stored", len(slices.Compact(results)), processes)
		s.wantSoundDatabase()
	}
}

// storedResults returns the text that each finished run ended with.
func (s *sandbox) storedResults() (texts []string) {
	home := session.OpenAt(s.Home)
	defer func() { must(s.t, home.Close()) }()
	runs, err := home.Runs(session.RunQuery{})
	must(s.t, err)
	for _, run := range runs {
		must(s.t, home.Replay(run.Session, func(record session.Record) {
			if ended, ok := record.Event.(engine.RunEnded); ok && ended.Outcome == engine.Done {
				texts = append(texts, ended.Text)
			}
		}))
	}
	return texts
}
