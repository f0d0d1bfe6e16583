package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/llm/mockmodel/story"
)

func TestAWrongAnswerIsAskedAgainAndAutoGivesNone(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"tasks": [{"id": "each", "handler": "map", "over": "['first', 'second']", "concurrency": 1, "on_error": "collect",
		"run": [{"id": "pick", "handler": "ask", "prompt_template": "Which?", "choices": ["red", "no"]}]}]}`)
	term := onTerminal(t, s.command("run", "--chain", chain, "--auto"))
	term.expect("In each[0] first")
	term.expect("1) red")
	for _, keys := range []string{"blue\n", "1\n", "\x04"} {
		term.expect("Answer: ")
		term.press(keys)
	}
	wantIn(t, term.expectExit(4), "the choices are red, no", `"red",`, `"error": `, "declined")
}

func TestAMapShowsABarAndAnInterruptNamesTheWayOn(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("one"), mockmodel.Reply{Hold: true})
	s.Model.Answer(echoUpper)
	term := onTerminal(t, s.command("run", "--chain", s.write("batch.json", batchChain), "--input-type", "lines", "--input", numberedLines(4)))
	term.expect("█░░░░░░ 3/4 done · 75 tokens")
	term.press("\x03")
	wantIn(t, term.expectExit(130), "catena resume "+s.ids("runs", "list")[0])

	wantIn(t, onTerminal(t, s.command("resume", "--last")).expectExit(0), "4/4 done", "catena runs show")
	s.expectRequests(5)
}

func TestThousandsOfLanesLeaveAFewLines(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	cmd := s.command("run", "--chain", s.write("lanes.json", failingLanes), "--input-type", "lines")
	cmd.Stdin, cmd.Stdout = strings.NewReader(numberedLines(2000)), &bytes.Buffer{}
	screen := onTerminal(t, cmd).expectExit(4)
	wantIn(t, screen, "1800/2000 done, 200 failed", "left out")
	if strings.Count(screen, "\n") > 10 || strings.Contains(screen, "\x1b[2J") {
		t.Errorf("the screen got:\n%q", screen)
	}
}

// BenchmarkMapOfAThousand runs the built program against a model that takes 100 ms.
func BenchmarkMapOfAThousand(b *testing.B) {
	const items, lanes, latency = 1000, 64, 100 * time.Millisecond
	model := mockmodel.StartFunc(func(r mockmodel.Request) mockmodel.Reply {
		time.Sleep(latency)
		return echoUpper(r)
	})
	defer model.Close()
	dir := b.TempDir()
	env := story.UserEnv(dir, b.Cleanup)
	catena := func(args ...string) *os.ProcessState {
		cmd := exec.CommandContext(b.Context(), "catena", args...)
		cmd.Dir, cmd.Env = dir, env
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		return cmd.ProcessState
	}
	chain := filepath.Join(dir, "batch.json")
	if err := os.WriteFile(chain, []byte(strings.Replace(batchChain, `"concurrency": 3`, `"concurrency": 64`, 1)), 0o600); err != nil {
		b.Fatal(err)
	}
	catena("backend", "add", "mock", "--type", "openai", "--url", model.URL+"/v1")

	var cpu time.Duration
	var peakKiB int64
	for b.Loop() {
		state := catena("run", "--chain", chain, "-m", "mock/"+mockmodel.Model, "--input-type", "lines", "--input", numberedLines(items))
		cpu += state.UserTime() + state.SystemTime()
		peakKiB = max(peakKiB, int64(state.SysUsage().(*syscall.Rusage).Maxrss)) //nolint:unconvert // it has 32 bits on some systems
	}
	wantRequests := b.N * items
	if got := len(model.Requests()); got != wantRequests {
		b.Fatalf("the model got %d requests, want %d", got, wantRequests)
	}
	const ideal = (items + lanes - 1) / lanes * latency
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/ideal.Seconds(), "x-ideal")
	b.ReportMetric(float64(cpu.Milliseconds())/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
}
