//go:build unix

package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/cmd/internal/stress"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
	"github.com/catena/catena/frontends/acp/acptest"
)

// markingLanes asks the model about each item, and then appends the item to the file "log".
const markingLanes = `{"tasks": [{"id": "each", "handler": "map", "over": "input", "concurrency": 2, "run": [
	{"id": "judge", "handler": "chat_completion", "next": "mark"},
	{"id": "mark", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'echo ' + input + ' >> log'}"}, "next": "out"},
	{"id": "out", "handler": "eval", "expr": "text(tasks.judge)"}]}]}`

// markingAgent appends the prompt's last word to the file "log", and then answers.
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
		k := newKiller(t, markingAgent, 16)
		for n, thread := 0, ""; k.kills < kills; n++ {
			if n%5 == 0 {
				thread = ""
			}
			mark := fmt.Sprint("turn", n)
			k.finish([]string{mark}, func() []printedEvent { return k.attemptTurn(&thread, mark) })
		}
	})
	t.Run("workflows", func(t *testing.T) {
		t.Parallel()
		k := newKiller(t, echoUpper, 50)
		chain := k.write("marking.json", markingLanes)
		for n := 0; k.kills < kills; n++ {
			marks := []string{fmt.Sprint("a", n), fmt.Sprint("b", n), fmt.Sprint("c", n)}
			ended := k.finish(marks, func() []printedEvent {
				return k.attempt("run", "--json", "--auto", "--chain", chain, "--input-type", "lines", "--input", strings.Join(marks, "\n"))
			})
			wantEqual(t, "the result", string(ended.JSON), strings.ToUpper(jsonOf(marks)))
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
	span, kills, runs, approved int
	// spareAt is the count of kills at which the current run is left to finish.
	spareAt int
}

func newKiller(t *testing.T, answer func(mockmodel.Request) mockmodel.Reply, span int) *killer {
	k := &killer{sandbox: newSandbox(t), random: stress.Rand(t), span: span}
	k.Model.Answer(answer)
	t.Cleanup(func() { t.Logf("%d kills in %d runs left %d calls of unknown outcome", k.kills, k.runs, k.approved) })
	return k
}

// finish starts a run and resumes it until it is done. Each mark must reach the
// log once, and again only where a person approved a call of unknown outcome.
func (k *killer) finish(marks []string, start func() []printedEvent) (ended printedEvent) {
	var before trace.RunInfo
	if k.runs++; k.runs > 1 { // the first process is to meet a fresh home
		before, _ = k.inspect("", nil)
	}
	k.spareAt = k.kills + 5
	approved := 0
	var shown []printedEvent
	for attempt := start; ended.Type == ""; {
		shown = append(shown, attempt()...)
		run, stored := k.inspect(before.ID, shown)
		if run.ID == "" {
			continue
		}
		approved += k.approveUnknown()
		attempt = func() []printedEvent { return k.attempt("resume", "--json", run.ID) }
		ended = stored[printedEvent{Type: "run_ended", Run: run.ID}.place()]
	}
	k.approved += approved
	log := slices.DeleteFunc(strings.Fields(k.read("log")), func(mark string) bool { return !slices.Contains(marks, mark) })
	if len(log) > len(marks)+approved || !slices.Equal(slices.Compact(slices.Sorted(slices.Values(log))), marks) {
		k.t.Fatalf("the log is %q after %d approved repeats, want %q", log, approved, marks)
	}
	return ended
}

// moment picks a time shortly after one of the program's events, or as it starts.
func (k *killer) moment() (after int, delay time.Duration) {
	after, delay = k.random.IntN(k.span), time.Duration(k.random.IntN(1500))*time.Microsecond
	if k.kills == 0 || k.random.IntN(8) == 0 {
		return 0, delay * 20
	}
	return after, delay
}

// attempt runs the program until it is killed or ends, and returns all that it printed.
func (k *killer) attempt(args ...string) (shown []printedEvent) {
	after, delay := k.moment()
	if k.kills >= k.spareAt {
		after = math.MaxInt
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

// attemptTurn kills an editor's agent in a turn of a thread, which is new if its id is "".
// It returns the calls that were shown as finished. An answer must be there for the next agent to load.
func (k *killer) attemptTurn(id *string, prompt string) (shown []printedEvent) {
	e := k.openEditor(acptest.OffersNothing, "--auto")
	th := acptest.Thread{Editor: e, ID: *id}
	if *id == "" {
		th = e.NewThread()
	} else {
		e.Succeed("session/resume", e.Reopening(*id))
	}
	from, turn := len(e.Seen()), jsonOf(th.Start(prompt))
	isResponse := func(f acptest.Frame) bool { return f.Method == "" && string(f.ID) == turn }
	after, delay := k.moment()
	if after > 0 {
		e.Await("the moment to kill", func(f acptest.Frame) bool { return f.Index >= from+after/2 || isResponse(f) })
	}
	time.Sleep(delay)
	e.Kill()
	wantEqual(k.t, "the exit code", e.ExitCode(), -1)
	k.kills++

	live := th.View()
	for _, card := range live.Cards {
		if run, at, _ := strings.Cut(card.ID, "/"); card.Status == "completed" {
			*id, shown = th.ID, append(shown, printedEvent{Type: "call_ended", Run: run, At: at, Outcome: string(engine.Done)})
		}
	}
	if slices.ContainsFunc(e.Seen(), isResponse) {
		wantIn(k.t, live.Answer, "Reply ")
		next := k.openEditor(acptest.OffersNothing)
		_, loaded := next.Load(th.ID)
		wantIn(k.t, loaded.Answer, live.Answer)
		next.HangUp()
	}
	return shown
}

// inspect returns the newest run unless that is old, and what its session has
// finished. That must include all that was shown as finished, and nothing twice.
func (k *killer) inspect(old string, shown []printedEvent) (run trace.RunInfo, stored map[string]printedEvent) {
	home := session.OpenAt(k.Home)
	defer func() { must(k.t, home.Close()) }()
	runs, err := home.Archive().Runs(archive.RunQuery{Limit: 1})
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
