//go:build unix

package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/cmd/internal/mockmodel"
	"github.com/catena/catena/cmd/internal/stress"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// markingLanes asks the model about each item, and then appends the item to the file "log".
const markingLanes = `{"tasks": [{"id": "each", "handler": "map", "over": "input", "concurrency": 2, "run": [
	{"id": "judge", "handler": "chat_completion", "next": "mark"},
	{"id": "mark", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'echo ' + item + ' >> log'}"}, "next": "out"},
	{"id": "out", "handler": "eval", "expr": "text(tasks.judge)"}]}]}`

// markingAgent appends the prompt to the file "log", and then answers.
func markingAgent(r mockmodel.Request) mockmodel.Reply {
	if r.Last().Role == "tool" {
		return mockmodel.Say("Reply ", fmt.Sprint(r.Number))
	}
	words := strings.Fields(r.Last().Content)
	return shell("echo " + words[len(words)-1] + " >> log")
}

func TestFaultKillsLoseNothingShownAndRepeatNothingFinished(t *testing.T) {
	t.Parallel()
	kills := stress.Size(10, 500)
	t.Run("turns", func(t *testing.T) {
		t.Parallel()
		k := newKiller(t, markingAgent, 20)
		for n := 0; k.kills < kills; n++ {
			mark := fmt.Sprint("turn", n)
			k.finish([]string{mark}, "chat", "--json", "--auto", fmt.Sprint("--new=", n%5 == 0), mark)
		}
	})
	t.Run("workflows", func(t *testing.T) {
		t.Parallel()
		k := newKiller(t, echoUpper, 45)
		chain := k.write("marking.json", markingLanes)
		for k.kills < kills {
			marks := []string{"a", "b", "c"}
			ended := k.finish(marks, "run", "--json", "--auto", "--chain", chain, "--input-type", "lines", "--input", strings.Join(marks, "\n"))
			wantEqual(t, "the result", string(ended.JSON), `["A","B","C"]`)
		}
	})
}

// A printedEvent is a line of --json.
type printedEvent struct {
	Type, Run, At, Outcome string
	Message, JSON          json.RawMessage
}

func (e printedEvent) isFinished() bool {
	return e.Type == "replied" || e.Type == "call_ended" && e.Outcome != string(engine.Cancelled) || e.Type == "run_ended" && e.Outcome == string(engine.Done)
}

func (e printedEvent) place() string { return e.Type + " " + e.Run + " " + e.At }

// A killer takes runs to their end through processes that it kills at random.
type killer struct {
	*sandbox
	random *rand.Rand
	// span is about how many events a run prints.
	span, kills int
}

func newKiller(t *testing.T, answer func(mockmodel.Request) mockmodel.Reply, span int) *killer {
	k := &killer{sandbox: newSandbox(t), random: stress.Rand(t), span: span}
	k.Model.Answer(answer)
	return k
}

// finish starts a run and resumes it until it is done. Each mark must reach the
// log once, and again only where a person approved a call of unknown outcome.
func (k *killer) finish(marks []string, start ...string) (ended printedEvent) {
	k.write("log", "")
	before, _ := k.inspect("", nil)
	approved := 0
	var shown []printedEvent
	for args := start; ended.Type == ""; {
		shown = append(shown, k.attempt(args)...)
		run, stored := k.inspect(before.ID, shown)
		if run.ID == "" {
			continue
		}
		approved += k.approveUnknown()
		args, ended = []string{"resume", "--json", run.ID}, stored["run_ended "+run.ID+" "]
	}
	log := strings.Fields(k.read("log"))
	if len(log) > len(marks)+approved || !slices.Equal(slices.Compact(slices.Sorted(slices.Values(log))), marks) {
		k.t.Fatalf("the log is %q after %d approved repeats, want %q", log, approved, marks)
	}
	return ended
}

// attempt kills the program a moment after one of its events, or as it starts, and returns all that it printed.
func (k *killer) attempt(args []string) (shown []printedEvent) {
	after, delay := k.random.IntN(k.span), time.Duration(k.random.IntN(1500))*time.Microsecond
	if k.kills == 0 || k.random.IntN(8) == 0 {
		after, delay = 0, delay*20
	}
	var stderr bytes.Buffer
	cmd := k.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	must(k.t, err)
	must(k.t, cmd.Start())
	for lines := bufio.NewReader(stdout); ; {
		if len(shown) == after {
			time.Sleep(delay)
			_ = cmd.Process.Kill() // it may have exited
		}
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var event printedEvent
		must(k.t, json.Unmarshal(line, &event))
		shown = append(shown, event)
	}
	_ = cmd.Wait()
	switch code := cmd.ProcessState.ExitCode(); {
	case code < 0 && len(shown) >= after:
		k.kills++
	case code != 0 && code != 3:
		k.t.Fatalf("%v after %d kills: %s\n%s", args, k.kills, cmd.ProcessState, &stderr)
	}
	return shown
}

// inspect returns the newest run unless that is old, and what its session has
// finished. That must include all that was shown as finished, and nothing twice.
func (k *killer) inspect(old string, shown []printedEvent) (run session.RunInfo, stored map[string]printedEvent) {
	if k.kills == 0 && len(shown) == 0 {
		return run, nil // the first process is to meet a fresh home
	}
	home := session.OpenAt(k.Home)
	defer func() { must(k.t, home.Close()) }()
	runs, err := home.Runs(session.RunQuery{Limit: 1})
	must(k.t, err)
	k.wantSoundDatabase()
	stored = map[string]printedEvent{}
	if len(runs) > 0 && runs[0].ID != old {
		run = runs[0]
		must(k.t, home.Replay(run.Session, func(record session.Record) {
			var event printedEvent
			must(k.t, json.Unmarshal([]byte(jsonOf(record)), &event))
			if _, twice := stored[event.place()]; twice {
				k.t.Fatalf("%s came again after it had finished", event.place())
			}
			if event.isFinished() {
				stored[event.place()] = event
			}
		}))
	}
	for _, event := range shown {
		if kept := stored[event.place()]; event.isFinished() && jsonOf(kept) != jsonOf(event) {
			k.t.Fatalf("shown: %s\nstored: %s", jsonOf(event), jsonOf(kept))
		}
	}
	return run, stored
}

// approveUnknown lets the calls that a kill interrupted run again, and counts them.
func (s *sandbox) approveUnknown() int {
	home := session.OpenAt(s.Home)
	open, err := home.Approvals()
	for _, approval := range open {
		wantEqual(s.t, "the question's kind", approval.Question.Kind, engine.UnknownOutcome)
		_, answerErr := home.Answer(approval.ID, engine.Answer{Approved: true})
		must(s.t, answerErr)
	}
	must(s.t, errors.Join(err, home.Close()))
	return len(open)
}

func (s *sandbox) wantSoundDatabase() {
	s.t.Helper()
	driver := "sqlite3"
	if slices.Contains(sql.Drivers(), "sqlite") {
		driver = "sqlite"
	}
	db, err := sql.Open(driver, filepath.Join(s.Home, "local.db"))
	must(s.t, err)
	defer db.Close()
	var verdict string
	must(s.t, db.QueryRow("PRAGMA integrity_check").Scan(&verdict))
	wantEqual(s.t, "the database's integrity", verdict, "ok")
}
