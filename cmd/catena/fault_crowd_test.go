//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/cmd/internal/stress"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/acp/acptest"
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
	runs, err := home.Archive().Runs(archive.RunQuery{})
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

func TestFaultCrowdOfSessionsSharesAProcess(t *testing.T) {
	t.Parallel()
	const sessions = 100
	s, turns := newSandbox(t).watchingLeaks(), stress.Size(1, 3)
	var arrived atomic.Int32
	together := make(chan struct{})
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if arrived.Add(1) == sessions {
			close(together)
		}
		select { // no turn goes on until all are running
		case <-together:
		case <-t.Context().Done():
		}
		if r.Last().Role == "tool" {
			return mockmodel.Say("Wrote it.")
		}
		return writing(r.Last().Content, "text")
	})
	e := s.openEditor(acptest.OffersNothing, "--auto")
	atOnce := func(e *acptest.Editor, send func(i int) (request int)) (responses []acptest.Frame) {
		var requests []int
		for i := range sessions {
			requests = append(requests, send(i))
		}
		for _, request := range requests {
			responses = append(responses, e.Response(request))
			if failure := responses[len(responses)-1].Error; failure != nil {
				t.Fatal(failure.Message)
			}
		}
		return responses
	}
	opened := atOnce(e, func(int) int { return e.Send("session/new", object{"cwd": s.Project, "mcpServers": []any{}}) })
	file := func(i, turn int) string { return fmt.Sprintf("%d-%d.txt", i, turn) }
	for turn := range turns {
		atOnce(e, func(i int) int { return acptest.Thread{Editor: e, ID: opened[i].Result.SessionID}.Start(file(i, turn)) })
	}
	e.HangUp()

	next := s.openEditor(acptest.OffersNothing)
	atOnce(next, func(i int) int { return next.Send("session/load", next.Reopening(opened[i].Result.SessionID)) })
	next.HangUp()
	for i, f := range opened {
		loaded := acptest.Thread{Editor: next, ID: f.Result.SessionID}.View()
		if strings.Count(loaded.Answer, "Wrote it.") != turns || len(loaded.Cards) != turns {
			t.Fatalf("session %d holds %+v after %d turns", i, loaded, turns)
		}
		for turn, card := range loaded.Cards {
			wantEqual(t, "a card's file", card.Path, filepath.Join(s.Project, file(i, turn)))
			wantEqual(t, card.Path, s.read(file(i, turn)), "text")
		}
	}
	s.wantSoundDatabase()
}
